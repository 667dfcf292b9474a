"""Decoding sound files. The length in a header may be missing or wrong, so no array is allocated from it."""

from __future__ import annotations

import io
import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, BinaryIO

import numpy as np

from paddlewheel.formats.files import File, decoding
from paddlewheel.formats.sound.encodings import ENCODINGS, FULL_SCALE
from paddlewheel.formats.sound.joins import after_tag, split
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument, InvalidType

_BLOCK = 2**18  # samples to decode at once
_UNKNOWN_LENGTH = 2**63 - 1


@dataclass
class AudioInfo:
    """What a sound file holds. A lossy encoding has 0 bits per sample."""

    sample_rate: int
    num_samples: int
    num_channels: int
    bits_per_sample: int
    encoding: str


class _SizelessStream(io.BytesIO):
    """A stream that hides its size, so that the MP3 decoder counts the frames.

    Given a size, the decoder estimates a missing length from it, and stops there.
    """

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return super().seek(0) if whence == os.SEEK_END else super().seek(offset, whence)


@cache
def _decoder() -> Any:
    import soundfile  # slow to import

    class Decoder(soundfile.SoundFile):
        def seekable(self) -> bool:
            """Keeps soundfile from seeking after each read.

            That garbles MP3, and fails at the end of a streamed FLAC.
            """
            return False

    return Decoder


def _stream(file: File) -> BinaryIO:
    """`file` as a seekable stream without a name.

    Given a name, soundfile trusts some suffixes over the content.
    """
    if isinstance(file, str | os.PathLike):
        raw = io.FileIO(file)
        if not raw.seekable():
            with raw:
                return io.BytesIO(raw.readall())
        del raw.name
        return io.BufferedReader(raw)
    if not hasattr(file, "read") or isinstance(file, io.TextIOBase):
        raise InvalidType(f"needs a path or a binary file object, but got {type(file).__name__}")
    return io.BytesIO(file.read())


def _without_tag(stream: BinaryIO) -> BinaryIO:
    """`stream` without its leading ID3 tag, for which libsndfile would cut as many bytes off a WAV file."""
    head = stream.read(10)
    if head.startswith(b"ID3"):
        stream.seek(after_tag(head))
        return io.BytesIO(stream.read())
    stream.seek(0)
    return stream


def _repaired(stream: BinaryIO, sound: Any) -> BinaryIO | None:
    """A repaired copy of the file if libsndfile may take it for shorter than it is, or else None."""
    if sound.format != "MP3" and sound.frames:
        return None
    position = stream.tell()
    stream.seek(0)
    data = stream.read()
    stream.seek(position)
    if sound.format == "MP3":
        return _SizelessStream(data)
    # A recorder that cannot seek, or that is cut off, leaves the sizes in a WAV header as they were at first.
    is_unfinished = data.startswith(b"RIFF") and 8 + int.from_bytes(data[4:8], "little") < len(data)
    return io.BytesIO(data.replace(b"data\0\0\0\0", b"data\xff\xff\xff\xff", 1)) if is_unfinished else None


@contextmanager
def _opened(stream: BinaryIO) -> Iterator[Any]:
    decoder = _decoder()
    with ExitStack() as decoders:
        sound = decoders.enter_context(decoder(stream))
        repaired = _repaired(stream, sound)
        if repaired and (whole_sound := decoders.enter_context(decoder(repaired))).frames != sound.frames:
            sound = whole_sound
        yield sound


def _parts(stream: BinaryIO) -> Generator[Any, None, None]:
    """A decoder for each of the files that were joined to make this one."""
    kinds = set()
    for part in split(stream):
        with _opened(part) as sound:
            kinds.add(f"{sound.channels}-channel sound at {sound.samplerate} Hz")
            if len(kinds) > 1:
                raise ValueError("it joins " + " and ".join(sorted(kinds)))
            yield sound


@contextmanager
def _sounds(file: File) -> Iterator[Iterator[Any]]:
    with _stream(file) as whole, decoding(file), closing(_parts(_without_tag(whole))) as parts:
        yield parts


def _blocks(sound: Any, count: int) -> Iterator[Array]:
    """The next `count` frames, or as many as there are."""
    step = _BLOCK // sound.channels
    while count and len(block := sound.read(min(count, step), "float32", always_2d=True)):
        count -= len(block)
        yield block


def describe(file: File) -> AudioInfo:
    frames = 0
    with _sounds(file) as sounds:
        for sound in sounds:
            is_known = sound.frames != _UNKNOWN_LENGTH
            frames += sound.frames if is_known else sum(map(len, _blocks(sound, sound.frames)))
    encoding, bits = ENCODINGS.get(sound.subtype, (sound.subtype, 0))
    return AudioInfo(sound.samplerate, frames, sound.channels, bits, encoding)


def read(file: File, start: int, count: int, normalize: bool) -> tuple[Array, int]:
    """Up to `count` float32 frames, or all if that is -1, and the sample rate."""
    if start < 0 or count < -1:
        raise InvalidArgument(f"cannot read {count} frames from frame {start} on", "load")
    blocks, wanted = [], _UNKNOWN_LENGTH if count == -1 else count
    with _sounds(file) as sounds:
        for sound in sounds:
            skipped = _skip(sound, start) if start < sound.frames else sound.frames
            start -= skipped
            for block in _blocks(sound, min(wanted, sound.frames - skipped)):
                blocks.append(block)
                wanted -= len(block)
            if not wanted:
                break
    samples = np.concatenate([np.empty((0, sound.channels), np.float32), *blocks])
    return samples if normalize else samples * FULL_SCALE, sound.samplerate


def _skip(sound: Any, count: int) -> int:
    """Skip up to `count` frames, and return how many that was.

    Lossy encodings are decoded instead of seeking: after a seek, Vorbis and MP3 give wrong samples, and some
    others cannot seek at all.
    """
    if count and sound.subtype in ENCODINGS and sound.frames != _UNKNOWN_LENGTH:
        return sound.seek(count)
    return sum(map(len, _blocks(sound, count)))
