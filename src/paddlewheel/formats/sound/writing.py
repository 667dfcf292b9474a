"""Encoding sound files."""

from __future__ import annotations

import io
import os

import numpy as np

from paddlewheel.formats.files import File, replacing
from paddlewheel.formats.sound.encodings import ENCODINGS, FULL_SCALE
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument, InvalidType

_BLOCK = 2**14  # frames to write at once; the Vorbis encoder overflows its stack on millions
_VORBIS_RATE, _VORBIS_CHANNELS = 200_000, 255  # past these its encoder crashes, where the others refuse

_CONTAINERS = {".aif": "AIFF", ".aiff": "AIFF", ".flac": "FLAC", ".mp3": "MP3", ".oga": "OGG", ".ogg": "OGG"}
_LOSSY = {"MP3": "MPEG_LAYER_III", "OGG": "VORBIS"}


def _subtype(container: str, encoding: str | None, bits: int | None) -> str:
    import soundfile

    if container in _LOSSY:
        if encoding in (None, _LOSSY[container]) and bits in (None, 0, 16):
            return _LOSSY[container]
    else:
        for subtype, (name, size) in ENCODINGS.items():
            is_named = encoding in (name, subtype) or (encoding is None and name.startswith("PCM"))
            is_sized = size == bits or (bits is None and (size >= 16 or encoding not in (None, "PCM_S")))
            if is_named and is_sized and soundfile.check_format(container, subtype):
                return subtype
    raise InvalidArgument(
        f"{container} cannot hold `encoding` {encoding} with {bits} bits per sample", "save"
    )


def _normalized(samples: Array) -> Array:
    """The samples as float64, with a full scale of 1."""
    if samples.dtype.kind in "bc":
        raise InvalidType(f"samples must be floats or integers, but are {samples.dtype}", "save")
    if samples.dtype.kind in "iu":
        if samples.size and not -FULL_SCALE <= samples.min() <= samples.max() < FULL_SCALE:
            raise InvalidArgument("integer samples must fit in 16 bits; give finer ones as floats", "save")
        return samples / FULL_SCALE
    samples = samples.astype(np.float64)
    if not np.isfinite(samples).all():
        raise InvalidArgument("the samples hold NaN or infinity", "save")
    return samples


def _quantized(samples: Array, subtype: str) -> Array:
    """The samples, clipped and rounded for the encoding.

    libsndfile itself would round down, and its µ-law and A-law encoders read past their tables for a sample
    beyond full scale.
    """
    encoding, bits = ENCODINGS.get(subtype, (subtype, 0))
    if encoding == "PCM_F":
        if bits == 32 and np.abs(samples).max() > np.finfo(np.float32).max:
            raise InvalidArgument("the samples are too large for 32-bit floats", "save")
        return samples
    samples, steps = samples.clip(-1, 1), 2.0 ** (bits - 1)
    whole = np.trunc if subtype == "PCM_16" else np.rint  # Paddle, which writes only 16 bits, truncates
    return whole(samples * steps) / steps if encoding.startswith("PCM") else samples


def write(file: File, samples: Array, rate: int, encoding: str | None, bits: int | None) -> None:
    """Write a sound file.

    It is encoded in memory first, so a failure leaves the file as it was, and the file need not be seekable.
    """
    import soundfile

    if not (isinstance(file, str | os.PathLike) or hasattr(file, "write")) or isinstance(file, io.TextIOBase):
        raise InvalidType(f"needs a path or a binary file object, but got {type(file).__name__}", "save")
    name = os.fspath(file) if isinstance(file, os.PathLike) else getattr(file, "name", file)
    container = _CONTAINERS.get(os.path.splitext(name)[1].lower(), "WAV") if isinstance(name, str) else "WAV"
    subtype, (frames, channels), encoded = _subtype(container, encoding, bits), samples.shape, io.BytesIO()
    failure = f"{container} cannot hold {channels} channels at {rate} Hz"
    is_past_vorbis = container == "OGG" and (rate > _VORBIS_RATE or channels > _VORBIS_CHANNELS)
    if is_past_vorbis or not 0 < rate < 2**31 or rate != int(rate):
        raise InvalidArgument(failure, "save")
    try:
        with soundfile.SoundFile(encoded, "w", int(rate), channels, subtype, format=container) as sound:
            for start in range(0, frames, _BLOCK):
                sound.write(_quantized(_normalized(samples[start : start + _BLOCK]), subtype))
    except soundfile.LibsndfileError as error:
        raise InvalidArgument(f"{failure} ({error.error_string})", "save") from None
    if not encoded.getbuffer():
        raise InvalidArgument(f"{container} cannot hold a sound without samples", "save")
    if isinstance(file, str | os.PathLike):
        with replacing(file) as stream:
            stream.write(encoded.getbuffer())
    else:
        file.write(encoded.getbuffer())
