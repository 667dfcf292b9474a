"""Views with freely chosen strides, in which an element may appear more than once."""

from __future__ import annotations

import operator

import numpy as np

from paddlewheel.ir.dims import Dims, Extent, are_known, below, differ, larger, product, smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.layout import Layout
from paddlewheel.ops.creation.constants import full, positions, zeros_like
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.rules import require_shape, wrap_axis
from paddlewheel.ops.shape.manipulation import view_dtype
from paddlewheel.ops.shape.views import move_axis, raveled, reshape_to
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


def _base_indices(sizes: Dims, steps: Dims, start: Extent) -> Tensor:
    """The index that each element of a `strided` view has on the last axis of its base."""
    terms = (positions(sizes, axis) * step for axis, step in enumerate(steps))
    return sum(terms, full((), start, DType.INT64))


def strided_copy(x: Tensor, sizes: Dims, steps: Dims, start: Extent) -> Tensor:
    """The elements of `strided`, for formats that have no such view."""
    return take(x, [_base_indices(sizes, steps, start)], x.ndim - 1)


def _restride(layout: Layout, sizes: tuple[int, ...], steps: tuple[int, ...], start: int) -> Layout:
    *outer, unit = layout.strides
    if 0 in sizes:
        return Layout.dense((*layout.shape[:-1], *sizes), layout.itemsize)
    strides = [step * unit if size > 1 else 0 for size, step in zip(sizes, steps)]  # unused ones may be huge
    shape = (*layout.shape[:-1], *sizes)
    return Layout(shape, (*outer, *strides), layout.itemsize, layout.offset + start * unit)


def _may_overlap(sizes: Dims, steps: Dims) -> bool:
    """Whether two elements may coincide. They cannot if each step exceeds the reach of the shorter ones."""
    if not are_known(steps):
        return True
    reach: Extent = 0
    moving = [(abs(operator.index(step)), size) for step, size in zip(steps, sizes) if size not in (0, 1)]
    for step, size in sorted(moving, key=operator.itemgetter(0)):
        if not isinstance(reach, int) or step <= reach:
            return True
        reach += step * (size - 1)
    return False


def _scatter_to_base(base: Tensor, view: Tensor, sizes: Dims, steps: Dims, start: Extent) -> Tensor:
    if _may_overlap(sizes, steps):
        raise Unimplemented(
            "a write to a view whose elements may overlap cannot be recorded or differentiated; "
            "write to its base, or to a clone"
        )
    return put(base, [_base_indices(sizes, steps, start)], view, base.ndim - 1, "assign")


@primitive(internal=True, aliases=True, restride=_restride, scatter=_scatter_to_base)
def strided(x: Tensor, sizes: Dims, steps: Dims, start: Extent) -> TensorType:
    """The last axis becomes several, each of which walks along it with a step of its own."""
    require_shape((*x.dims[:-1], *sizes))
    if len(sizes) != len(steps):
        raise InvalidArgument(f"shape {list(sizes)} needs one stride for each axis, but got {list(steps)}")
    spans = [(size - 1) * step for size, step in zip(sizes, steps)]
    first = start + sum(smaller(span, 0) for span in spans)
    last = start + sum(larger(span, 0) for span in spans)
    if below(0, product(sizes)) and (below(first, 0) or below(x.dims[-1] - 1, last)):
        raise InvalidArgument(
            f"shape {list(sizes)} with strides {list(steps)} reaches from element {first} to {last}, "
            f"but there are only {x.dims[-1]}"
        )
    return TensorType((*x.dims[:-1], *sizes), x.dtype)


@strided.kernel
def _(x: Array, sizes: tuple[int, ...], steps: tuple[int, ...], start: int) -> Array:
    layout = _restride(Layout(x.shape, x.strides, x.itemsize), sizes, steps, start)
    # NumPy's function loses dtypes that are not its own, such as bfloat16.
    raw = x[..., start:].view(f"V{x.itemsize}")
    return np.lib.stride_tricks.as_strided(raw, layout.shape, layout.strides).view(x.dtype)


@strided.gradient
def _(g: Tensor, out: Tensor, x: Tensor, sizes: Dims, steps: Dims, start: Extent) -> Tensor:
    return put(zeros_like(x), [_base_indices(sizes, steps, start)], g, x.ndim - 1, "add")


def flat_view_as(x: Tensor, dtype: DType) -> Tensor:
    """The bytes of `x` as one axis of `dtype`."""
    row = raveled(x)
    return row if x.dtype is dtype else view_dtype(row, dtype)


@composite(aliases=True)
def as_strided(input: Tensor, dims: Dims = (), stride: Dims = (), offset: Extent = 0) -> Tensor:
    """`input` is the whole storage. Strides count elements, but `offset` counts bytes."""
    itemsize = input.dtype.itemsize
    if differ(offset % itemsize, 0):
        raise InvalidArgument(f"`offset` is {offset} bytes, but must be a multiple of {itemsize}")
    return strided(flat_view_as(input, input.dtype), dims, stride, offset // itemsize)


@composite(aliases=True)
def tensor_unfold(input: Tensor, axis: int, size: Extent, step: Extent) -> Tensor:
    """Sliding windows as a view: `axis` counts the windows, and a new last axis runs through each."""
    axis, x = wrap_axis(axis, input.ndim), reshape_to(input, input.dims or (1,))
    if below(step, 1) or below(size, 0) or below(x.dims[axis], size):
        raise InvalidArgument(
            f"`size` is {size} and `step` is {step}, but the size must be from 0 to {x.dims[axis]}, "
            "and the step positive"
        )
    windows = strided(move_axis(x, axis, -1), ((x.dims[axis] - size) // step + 1, size), (step, 1), 0)
    return move_axis(windows, -2, axis) if input.ndim else strided(x, (size,), (1,), 0)
