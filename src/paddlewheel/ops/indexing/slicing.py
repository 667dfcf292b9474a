"""Reading and replacing evenly spaced parts of a tensor."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import numpy as np

from paddlewheel.ir.dims import Dims, Extent, below, differ, if_negative, larger, smaller
from paddlewheel.ir.dtypes import Number
from paddlewheel.ir.graph import Literal
from paddlewheel.ops.casting import as_type, assign
from paddlewheel.ops.creation.constants import constant
from paddlewheel.ops.rules import wrap_axes
from paddlewheel.ops.shape.views import broadcast_to, extract_slice, insert_slice, reshape_to
from paddlewheel.support.errors import InvalidArgument, OutOfRange
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

END = sys.maxsize
"""A bound past the end of every axis; `-END` lies before the beginning."""


def clamped(bound: Extent, extent: Extent, step: Extent) -> Extent:
    """A bound as Python's slices take it: counted from the end if negative, and at most one step outside."""
    lowest = if_negative(step, -1, 0)
    highest = extent + lowest
    if bound in (END, -END):
        return highest if bound == END else lowest
    if bound == 0 and lowest == 0:
        return 0
    return if_negative(bound, larger(bound + extent, lowest), smaller(bound, highest))


def _span(extent: Extent, start: Extent, end: Extent, step: Extent) -> tuple[Extent, Extent]:
    """The first position of a slice, and how many there are."""
    if step == 0:
        raise InvalidArgument("the step of a slice must not be 0")
    if (start, end, step) in ((0, END, 1), (END, -END, -1)):  # an unknown size stays recognisable
        return clamped(start, extent, step), extent
    start, end = clamped(start, extent, step), clamped(end, extent, step)
    return start, larger(-((start - end) // step), 0)


def _position(dims: Dims, axis: int, index: Extent) -> Extent:
    if below(index, -dims[axis]) or below(dims[axis] - 1, index):
        raise OutOfRange(f"index {index} is out of range for axis {axis} of shape {list(dims)}")
    return if_negative(index, index + dims[axis], index)


def _slice_arguments(
    dims: Dims, axes: Sequence[int], starts: Dims, ends: Dims, steps: Dims, dropped: Sequence[int] = ()
) -> tuple[Dims, Dims, Dims]:
    """Slices of some axes as the arguments of `extract_slice`. On a dropped axis, `start` is an index."""
    if not len(axes) == len(starts) == len(ends) == len(steps):
        raise InvalidArgument(
            f"got {len(axes)} axes, {len(starts)} starts and {len(ends)} ends; each axis needs one of each, "
            "and one step"
        )
    if axes and not dims:
        raise InvalidArgument("a 0-D tensor has no axis to slice")
    firsts: list[Extent] = [0] * len(dims)
    strides: list[Extent] = [1] * len(dims)
    sizes = list(dims)
    for axis, start, end, step in zip(wrap_axes(axes, len(dims)), starts, ends, steps):
        if axis in dropped:
            firsts[axis], sizes[axis] = _position(dims, axis, start), 1
        else:
            firsts[axis], sizes[axis] = _span(dims[axis], start, end, step)
            strides[axis] = 1 if sizes[axis] in (0, 1) else step  # a huge step would overflow as a stride
    return tuple(firsts), tuple(sizes), tuple(strides)


def without_axes(dims: Dims, axes: Sequence[int]) -> Dims:
    return tuple(size for axis, size in enumerate(dims) if axis not in axes)


@composite(name="slice", aliases=True)
def slice_(
    input: Tensor,
    axes: tuple[int, ...],
    starts: Dims,
    ends: Dims,
    infer_flags: tuple[int, ...] = (),
    decrease_axis: tuple[int, ...] = (),
) -> Tensor:
    """`infer_flags` is unused: it marks the bounds that are unknown, and here those are `Dim`s."""
    dropped = wrap_axes(decrease_axis, input.ndim)
    part = extract_slice(input, *_slice_arguments(input.dims, axes, starts, ends, (1,) * len(axes), dropped))
    return reshape_to(part, without_axes(part.dims, dropped)) if dropped else part


@composite(aliases=True)
def strided_slice(x: Tensor, axes: tuple[int, ...], starts: Dims, ends: Dims, strides: Dims) -> Tensor:
    return extract_slice(x, *_slice_arguments(x.dims, axes, starts, ends, strides))


@composite()
def crop(x: Tensor, shape: Dims, offsets: Dims) -> Tensor:
    """A size of -1 reaches to the end of its axis."""
    if not len(shape) == len(offsets) == x.ndim:
        raise InvalidArgument(
            f"`shape` {list(shape)} and `offsets` {list(offsets)} need {x.ndim} entries each"
        )
    sizes = (if_negative(size, extent - start, size) for size, extent, start in zip(shape, x.dims, offsets))
    return assign(extract_slice(x, offsets, tuple(sizes), (1,) * x.ndim))


def require_assignable(value: Dims, target: Dims) -> None:
    """A value broadcasts to its target, and may have more axes if those lead and have size 1."""
    padded = (1,) * (len(value) - len(target)) + target
    if any(differ(size, 1) and differ(size, to) for size, to in zip(reversed(value), reversed(padded))):
        raise InvalidArgument(f"a value of shape {list(value)} does not broadcast to shape {list(target)}")


def assignable(value: Tensor, target: Dims) -> Tensor:
    """`value` without the leading axes that `target` lacks."""
    require_assignable(value.dims, target)
    return reshape_to(value, value.dims[value.ndim - len(target) :]) if value.ndim > len(target) else value


@composite()
def set_value_with_tensor(
    x: Tensor,
    values: Tensor,
    starts: Dims,
    ends: Dims,
    steps: Dims,
    axes: tuple[int, ...],
    decrease_axes: tuple[int, ...] = (),
    none_axes: tuple[int, ...] = (),
) -> Tensor:
    """A copy of `x` with `values` in place of a slice.

    They broadcast to its shape without `decrease_axes`, and with a new axis before each of `none_axes`.
    """
    dropped = wrap_axes(decrease_axes, x.ndim)
    firsts, sizes, strides = _slice_arguments(x.dims, axes, starts, ends, steps, dropped)
    seen: Dims = ()
    for axis in range(x.ndim + 1):
        seen += (1,) * none_axes.count(axis) + (() if axis in dropped else sizes[axis : axis + 1])
    part = broadcast_to(as_type(assignable(values, seen), x.dtype), seen)
    return insert_slice(x, reshape_to(part, sizes), firsts, strides)


@composite()
def set_value(
    x: Tensor,
    starts: Dims,
    ends: Dims,
    steps: Dims,
    axes: tuple[int, ...],
    decrease_axes: tuple[int, ...],
    none_axes: tuple[int, ...],
    shape: tuple[int, ...],
    values: tuple[Number, ...],
) -> Tensor:
    part = reshape_to(constant(Literal(np.array(values))), shape)
    return set_value_with_tensor(x, part, starts, ends, steps, axes, decrease_axes, none_axes)
