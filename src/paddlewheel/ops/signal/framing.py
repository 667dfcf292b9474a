"""Cutting a signal into overlapping frames, and adding such frames together again."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paddlewheel.ir.dims import Extent, below, differ, larger, smaller
from paddlewheel.ir.dtypes import Kind
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.layout import Layout
from paddlewheel.ops.casting import as_precise
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import conjugate
from paddlewheel.ops.math.complex_numbers import squared_magnitude
from paddlewheel.ops.math.logic import checked
from paddlewheel.ops.rules import NUMERIC, require_choice, require_kind
from paddlewheel.ops.shape.padding import pad
from paddlewheel.ops.shape.views import broadcast_to, concat, move_axis, narrow, reshape_to
from paddlewheel.ops.signal.fft import fft_c2c, fft_c2r, fft_r2c, pad_or_truncate
from paddlewheel.support.errors import FailedAssertion, InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor

_LEAST_COVERAGE = 1e-11
"""The least sum of squared windows at a sample that the inverse transform may divide by."""


def _require_framing(frame_length: Extent, hop_length: int, axis: int) -> None:
    require_choice(axis, (0, -1), "axis")
    if below(frame_length, 1) or hop_length < 1:
        raise InvalidArgument(
            f"the frame length is {frame_length} and `hop_length` is {hop_length}, but both must be positive"
        )


def _framed(layout: Layout, frame_length: int, hop_length: int, axis: int) -> Layout:
    shape, strides, step = layout.shape, layout.strides, layout.strides[axis]
    count = (shape[axis] - frame_length) // hop_length + 1
    hop = step * min(hop_length, shape[axis])  # a huge hop would overflow as a stride
    if axis == 0:
        return layout._replace(shape=(count, frame_length, *shape[1:]), strides=(hop, *strides))
    return layout._replace(shape=(*shape[:-1], frame_length, count), strides=(*strides, hop))


@primitive(restride=_framed)
def frame(x: Tensor, frame_length: Extent, hop_length: int, axis: int = -1) -> TensorType:
    """`[..., time]` as `[..., sample, frame]`, or with `axis` 0, `[time, ...]` as `[frame, sample, ...]`.

    The frames overlap in memory, so a fused loop reads them straight from the signal.
    """
    _require_framing(frame_length, hop_length, axis)
    if not x.ndim or below(x.dims[axis], frame_length):
        raise InvalidArgument(
            f"axis {axis} of shape {list(x.dims)} is shorter than a frame of {frame_length}"
        )
    count = (x.dims[axis] - frame_length) // hop_length + 1
    dims = (count, frame_length, *x.dims[1:]) if axis == 0 else (*x.dims[:-1], frame_length, count)
    return TensorType(dims, x.dtype)


@frame.kernel
def _frames(x: Array, frame_length: int, hop_length: int, axis: int, writeable: bool = False) -> Array:
    raw = x.view(f"V{x.itemsize}")  # NumPy's function knows only its own dtypes
    windows = sliding_window_view(raw, frame_length, axis, writeable=writeable).view(x.dtype)
    if axis == 0:
        return np.moveaxis(windows[::hop_length], -1, 1)
    return windows[..., ::hop_length, :].swapaxes(-1, -2)


@frame.gradient
def _(g: Tensor, out: Tensor, x: Tensor, frame_length: Extent, hop_length: int, axis: int) -> Tensor:
    return pad_or_truncate(overlap_add(g, hop_length, axis), axis, x.dims[axis])


def _frame_and_sample_axes(axis: int) -> tuple[int, int]:
    return (0, 1) if axis == 0 else (-1, -2)


@primitive(widens=True)
def overlap_add(x: Tensor, hop_length: int, axis: int = -1) -> TensorType:
    """The sum of frames that lie as `frame` gives them, each moved to its place in time."""
    require_kind(x, NUMERIC)
    if x.ndim < 2 or below(x.dims[_frame_and_sample_axes(axis)[0]], 1):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but needs 2 axes and at least one frame")
    count, frame_length = (x.dims[index] for index in _frame_and_sample_axes(axis))
    _require_framing(frame_length, hop_length, axis)
    length = (count - 1) * hop_length + frame_length
    return TensorType((length, *x.dims[2:]) if axis == 0 else (*x.dims[:-2], length), x.dtype)


@overlap_add.kernel
def _(x: Array, hop_length: int, axis: int) -> Array:
    axes = _frame_and_sample_axes(axis)
    count, frame_length = (x.shape[index] for index in axes)
    length = (count - 1) * hop_length + frame_length
    out = np.zeros((length, *x.shape[2:]) if axis == 0 else (*x.shape[:-2], length), x.dtype)
    places = _frames(out, frame_length, hop_length, axis, writeable=True)
    places, frames = (np.moveaxis(array, axes, (0, 1)) for array in (places, x))
    # Places are distinct within one frame, and within one hop of all frames: take the way with fewer steps.
    if count * hop_length < frame_length:
        for place, samples in zip(places, frames):
            place += samples
    else:
        for start in range(0, frame_length, hop_length):
            places[:, start : start + hop_length] += frames[:, start : start + hop_length]
    return out


@overlap_add.gradient
def _(g: Tensor, out: Tensor, x: Tensor, hop_length: int, axis: int) -> Tensor:
    return frame(g, x.dims[_frame_and_sample_axes(axis)[1]], hop_length, axis)


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise FailedAssertion(reason)


def _is_complex(*tensors: Tensor | None) -> bool:
    return any(x is not None and x.dtype.kind is Kind.COMPLEX for x in tensors)


def _norm(normalized: bool) -> str:
    return "ortho" if normalized else "backward"


@composite()
def stft(x: Tensor, window: Tensor, n_fft: int, hop_length: int, normalized: bool, onesided: bool) -> Tensor:
    """`[..., time]` to `[..., frequency, frame]`. In memory, each frame's spectrum is one run."""
    _require(hop_length > 0, f"`hop_length` is {hop_length}, but must be positive")
    _require(not below(x.dims[-1], n_fft), f"`n_fft` is {n_fft}, but the signal has {x.dims[-1]} samples")
    frames = move_axis(frame(as_precise(x), n_fft, hop_length), -1, -2) * window
    if _is_complex(frames):
        _require(not onesided, "the spectrum of a complex signal or window cannot be `onesided`")
        return move_axis(fft_c2c(frames, (-1,), _norm(normalized), True), -1, -2)
    return move_axis(fft_r2c(frames, (-1,), _norm(normalized), True, onesided), -1, -2)


def _frame_window(window: Tensor | None, win_length: int, n_fft: int, x: Tensor) -> Tensor:
    """The window, by default a rectangle, in the middle of `n_fft` samples."""
    _require(0 < win_length <= n_fft, f"`win_length` is {win_length}, but must be in (0, n_fft = {n_fft}]")
    if window is None:
        window = full((win_length,), 1, as_precise(x).dtype.real)
    _require(
        window.ndim == 1 and not differ(window.dims[0], win_length),
        f"`window` has shape {list(window.dims)}, but must have shape [{win_length}], the `win_length`",
    )
    window, spare = as_precise(reshape_to(window, (win_length,))), n_fft - win_length
    return pad(window, (spare // 2, spare - spare // 2)) if spare else window


def _with_margins(x: Tensor, margin: int, mode: str) -> Tensor:
    _require(mode in ("reflect", "constant"), f"`pad_mode` is {mode!r}, but must be 'reflect' or 'constant'")
    time, length = x.ndim - 1, x.dims[-1]
    if mode == "constant":
        before = after = full((*x.dims[:-1], margin), 0, x.dtype)
    else:
        _require(not below(length, margin + 1), f"{length} samples are too few to reflect {margin} of them")
        before, after = narrow(x, time, margin, margin, -1), narrow(x, time, length - 2, margin, -1)
    return concat([before, x, after], time)


@composite(internal=True, inline=True)
def short_time_transform(
    x: Tensor,
    window: Tensor | None,
    n_fft: int,
    hop_length: int,
    win_length: int,
    center: bool,
    pad_mode: str,
    normalized: bool,
    onesided: bool | None,
) -> Tensor:
    """`paddle.signal.stft`: the op `stft`, after padding the window and centring the signal."""
    _require(x.ndim in (1, 2), f"`x` has shape {list(x.dims)}, but must be [time] or [batch, time]")
    window = _frame_window(window, win_length, n_fft, x)
    if center:
        x = _with_margins(x, n_fft // 2, pad_mode)
    onesided = not _is_complex(x, window) if onesided is None else onesided
    return stft(x, window, n_fft, hop_length, normalized, onesided)


@composite(internal=True, inline=True)
def inverse_short_time_transform(
    x: Tensor,
    window: Tensor | None,
    n_fft: int,
    hop_length: int,
    win_length: int,
    center: bool,
    normalized: bool,
    onesided: bool,
    length: Extent | None,
    return_complex: bool,
) -> Tensor:
    """`paddle.signal.istft`: `overlap_add(frames * conj(window)) / overlap_add(abs(window)**2)`."""
    window, bins = _frame_window(window, win_length, n_fft, x), n_fft // 2 + 1 if onesided else n_fft
    _require(
        x.ndim in (2, 3) and not differ(x.dims[-2], bins),
        f"`x` has shape {list(x.dims)}, but must be [{bins}, frame] or [batch, {bins}, frame]",
    )
    _require(0 < hop_length <= win_length, f"`hop_length` is {hop_length}, but must be in (0, {win_length}]")
    _require(length is None or not below(length, 0), f"`length` is {length}, but must not be negative")
    spectra = move_axis(x, -1, -2)
    if return_complex:
        _require(not onesided, "a `onesided` spectrum gives a real signal, so `return_complex` must be False")
        frames = fft_c2c(spectra, (-1,), _norm(normalized), False)
    else:
        _require(not _is_complex(window), "a complex `window` needs `return_complex`")
        frames = fft_c2r(spectra, (-1,), _norm(normalized), False, n_fft)
    total = overlap_add(move_axis(frames * conjugate(window), -1, -2), hop_length)
    weights = broadcast_to(squared_magnitude(window), (x.dims[-1], n_fft))
    coverage = overlap_add(weights, hop_length, 0)

    margin = n_fft // 2 if center else 0
    length = larger(total.dims[-1] - 2 * margin, 0) if length is None else length
    kept = smaller(length, total.dims[-1] - margin)
    total, coverage = narrow(total, total.ndim - 1, margin, kept), narrow(coverage, 0, margin, kept)
    reason = "the windows leave out some samples: the nonzero overlap-add (NOLA) condition fails"
    return total / checked(coverage, coverage >= _LEAST_COVERAGE, reason)
