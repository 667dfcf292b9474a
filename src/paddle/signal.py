"""Signals as overlapping frames, and their short-time Fourier transforms."""

from __future__ import annotations

from paddle._arguments import SizeLike, as_axis, as_extent
from paddlewheel.ops.signal import framing
from paddlewheel.ops.signal import stft as stft_ops
from paddlewheel.tensor.tensor import Tensor

__all__ = ["frame", "istft", "overlap_add", "stft"]


def frame(x: Tensor, frame_length: int, hop_length: int, axis: int = -1, name: str | None = None) -> Tensor:
    """`[..., time]` as `[..., sample, frame]`, or with `axis=0`, `[time, ...]` as `[frame, sample, ...]`."""
    return framing.frame(x, as_extent(frame_length), as_axis(hop_length), as_axis(axis))


def overlap_add(x: Tensor, hop_length: int, axis: int = -1, name: str | None = None) -> Tensor:
    """The sum of frames that are laid out as `frame` gives them, each `hop_length` after the one before."""
    return framing.overlap_add(x, as_axis(hop_length), as_axis(axis))


def frame_sizes(n_fft: int, hop_length: int | None, win_length: int | None) -> tuple[int, int, int]:
    """By default a hop is a quarter of a frame, and the window is all of it."""
    n_fft = as_axis(n_fft)
    hop_length = n_fft // 4 if hop_length is None else as_axis(hop_length)
    return n_fft, hop_length, n_fft if win_length is None else as_axis(win_length)


def stft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The spectra of windowed frames: `[time]` or `[batch, time]` to `[..., frequency, frame]`.

    With `center`, the signal is first padded by half a frame at both ends. A real signal gives only the
    frequencies that are not negative, unless `onesided` is False.
    """
    sizes = frame_sizes(n_fft, hop_length, win_length)
    return stft_ops.short_time_transform(x, window, *sizes, center, pad_mode, normalized, onesided)


def istft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool = True,
    length: SizeLike | None = None,
    return_complex: bool = False,
    name: str | None = None,
) -> Tensor:
    """The signal whose `stft` is nearest to `x`, cut off at `length`."""
    sizes, samples = frame_sizes(n_fft, hop_length, win_length), None if length is None else as_extent(length)
    return stft_ops.inverse_short_time_transform(
        x, window, *sizes, center, normalized, onesided, samples, return_complex
    )
