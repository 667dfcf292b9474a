"""Sound files, through soundfile. Samples are arrays of `[time, channel]`."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from paddlewheel.core.errors import InvalidArgument, InvalidType
from paddlewheel.core.ir import Array
from paddlewheel.formats.files import decoding, replacing

File: TypeAlias = str | os.PathLike[str] | BinaryIO

_FULL_SCALE = 2**15  # of samples that are given as whole numbers
_BLOCK = 2**14  # frames to write at once; the Vorbis encoder overflows its stack on millions
_VORBIS_RATE, _VORBIS_CHANNELS = 200_000, 255  # past these its encoder crashes, where the others refuse

_ENCODINGS = {
    "PCM_S8": ("PCM_S", 8),
    "PCM_16": ("PCM_S", 16),
    "PCM_24": ("PCM_S", 24),
    "PCM_32": ("PCM_S", 32),
    "PCM_U8": ("PCM_U", 8),
    "FLOAT": ("PCM_F", 32),
    "DOUBLE": ("PCM_F", 64),
    "ULAW": ("ULAW", 8),
    "ALAW": ("ALAW", 8),
}
"""By libsndfile's subtype: Paddle's name for the encoding, and the bits per sample."""

_CONTAINERS = {".aif": "AIFF", ".aiff": "AIFF", ".flac": "FLAC", ".mp3": "MP3", ".oga": "OGG", ".ogg": "OGG"}
_LOSSY = {"MP3": "MPEG_LAYER_III", "OGG": "VORBIS"}


@dataclass
class AudioInfo:
    """What a sound file holds. A lossy encoding has 0 bits per sample."""

    sample_rate: int
    num_samples: int
    num_channels: int
    bits_per_sample: int
    encoding: str


def _stream(file: File) -> BinaryIO:
    """One that can seek and has no name: given a name, soundfile trusts some suffixes over the content."""
    if isinstance(file, str | os.PathLike):
        raw = io.FileIO(file)
        del raw.name
        return io.BufferedReader(raw)
    if not hasattr(file, "read"):
        raise InvalidType(f"needs a path or a binary file object, but got {type(file).__name__}")
    return io.BytesIO(file.read())


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    import soundfile

    with _stream(file) as stream, decoding(file), soundfile.SoundFile(stream) as sound:
        yield sound


def describe(file: File) -> AudioInfo:
    with _opened(file) as sound:
        encoding, bits = _ENCODINGS.get(sound.subtype, (sound.subtype, 0))
        return AudioInfo(sound.samplerate, sound.frames, sound.channels, bits, encoding)


def read(file: File, start: int, count: int, normalize: bool) -> tuple[Array, int]:
    """Up to `count` float32 frames, or all if that is -1, and the sample rate."""
    if start < 0 or count < -1:
        raise InvalidArgument(f"cannot read {count} frames from frame {start} on", "load")
    with _opened(file) as sound:
        left = max(sound.frames - start, 0)
        if start and left:
            sound.seek(start)
        samples = sound.read(left if count == -1 else min(count, left), "float32", always_2d=True)
        return samples if normalize else samples * _FULL_SCALE, sound.samplerate


def _subtype(container: str, encoding: str | None, bits: int | None) -> str:
    import soundfile

    if container in _LOSSY:
        if encoding in (None, _LOSSY[container]) and bits in (None, 0, 16):
            return _LOSSY[container]
    else:
        for subtype, (name, size) in _ENCODINGS.items():
            is_named = encoding in (name, subtype) or (encoding is None and name.startswith("PCM"))
            is_sized = size == bits or (bits is None and (size >= 16 or encoding not in (None, "PCM_S")))
            if is_named and is_sized and soundfile.check_format(container, subtype):
                return subtype
    raise InvalidArgument(
        f"{container} cannot hold `encoding` {encoding} with {bits} bits per sample", "save"
    )


def _at_full_scale_one(samples: Array) -> Array:
    if samples.dtype.kind in "bc":
        raise InvalidType(f"samples must be floats or integers, but are {samples.dtype}", "save")
    if samples.dtype.kind in "iu":
        if samples.size and not -_FULL_SCALE <= samples.min() <= samples.max() < _FULL_SCALE:
            raise InvalidArgument("integer samples must fit in 16 bits; give finer ones as floats", "save")
        return samples / _FULL_SCALE
    samples = samples.astype(np.float64)
    if not np.isfinite(samples).all():
        raise InvalidArgument("the samples hold NaN or infinity", "save")
    return samples


def write(file: File, samples: Array, rate: int, encoding: str | None, bits: int | None) -> None:
    """Encode in memory first: a failure then leaves the file as it was, and the file need not seek."""
    import soundfile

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
                sound.write(_at_full_scale_one(samples[start : start + _BLOCK]))
    except soundfile.LibsndfileError as error:
        raise InvalidArgument(f"{failure} ({error.error_string})", "save") from None
    if not encoded.getbuffer():
        raise InvalidArgument(f"{container} cannot hold a sound without samples", "save")
    if isinstance(file, str | os.PathLike):
        with replacing(file) as stream:
            stream.write(encoded.getbuffer())
    else:
        file.write(encoded.getbuffer())
