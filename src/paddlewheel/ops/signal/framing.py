"""Cutting a signal into overlapping frames, and adding such frames together again."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paddlewheel.ir.dims import Extent, below
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.layout import Layout
from paddlewheel.ops.rules import NUMERIC, require_choice, require_kind
from paddlewheel.ops.signal.fft import pad_or_truncate
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import primitive
from paddlewheel.tensor.tensor import Tensor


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
