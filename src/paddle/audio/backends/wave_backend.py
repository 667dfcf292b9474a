"""Sound files as tensors."""

from __future__ import annotations

import operator

from paddle._arguments import require_tensors
from paddlewheel.formats import sound
from paddlewheel.formats.files import File
from paddlewheel.formats.sound import AudioInfo
from paddlewheel.support.errors import FailedAssertion
from paddlewheel.tensor.tensor import Tensor, from_array, read

__all__ = ["info", "load", "save"]


def info(filepath: File) -> AudioInfo:
    """The rate, length, channels and encoding of the sound in a file."""
    return sound.describe(filepath)


def load(
    filepath: File,
    frame_offset: int = 0,
    num_frames: int = -1,
    normalize: bool = True,
    channels_first: bool = True,
) -> tuple[Tensor, int]:
    """The float32 samples as `[channel, time]` or `[time, channel]`, and their rate.

    Full scale is 1, or without `normalize` 32768, as in a 16-bit file. `num_frames=-1` reads to the end.
    """
    samples, rate = sound.read(filepath, operator.index(frame_offset), operator.index(num_frames), normalize)
    return from_array(samples.T.copy() if channels_first else samples), rate


def save(
    filepath: File,
    src: Tensor,
    sample_rate: int,
    channels_first: bool = True,
    encoding: str | None = None,
    bits_per_sample: int | None = 16,
) -> None:
    """Write `[channel, time]` or `[time, channel]` in the format that the suffix names, by default WAV.

    Full scale is 1 for floats and 32768 for integers.
    `encoding` is "PCM_S", "PCM_U", "PCM_F", "ULAW" or "ALAW".
    """
    require_tensors("save", src=src)
    if src.ndim != 2:
        raise FailedAssertion(f"`src` has shape {list(src.dims)}, but must have 2 axes", "save")
    samples = read(src)
    sound.write(filepath, samples.T if channels_first else samples, sample_rate, encoding, bits_per_sample)
