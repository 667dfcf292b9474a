"""Adding, removing, merging, moving and expanding axes, and the views `view_shape` and `view_dtype`."""

from __future__ import annotations

from collections.abc import Sequence

from paddlewheel.ir.dims import Dims, broadcast, differ, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.layout import Layout
from paddlewheel.ops.indexing.slicing import without_axes
from paddlewheel.ops.rules import wrap_axis
from paddlewheel.ops.shape.views import broadcast_to, reshape, reshape_to, transpose
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


def existing_axis(x: Tensor, axis: int) -> int:
    """As `wrap_axis`, for ops that have no meaning on a 0-D tensor."""
    if not x.ndim:
        raise InvalidArgument("needs a tensor with at least one axis, but got a 0-D one")
    return wrap_axis(axis, x.ndim)


def order_after_moving(rank: int, sources: Sequence[int], destinations: Sequence[int]) -> tuple[int, ...]:
    """The permutation that takes some axes to new places, and keeps the others in order."""
    order = [axis for axis in range(rank) if axis not in sources]
    for destination, source in sorted(zip(destinations, sources)):
        order.insert(destination, source)
    return tuple(order)


def move_axes(x: Tensor, sources: Sequence[int], destinations: Sequence[int]) -> Tensor:
    """`x` with some axes in other places."""
    order = order_after_moving(x.ndim, sources, destinations)
    return x if order == tuple(range(x.ndim)) else transpose(x, order)


@composite(aliases=True)
def flatten(x: Tensor, start_axis: int = 1, stop_axis: int = 1) -> Tensor:
    start, stop = wrap_axis(start_axis, x.ndim), wrap_axis(stop_axis, x.ndim)
    if start > stop:
        raise InvalidArgument(f"`start_axis` ({start_axis}) must not come after `stop_axis` ({stop_axis})")
    return reshape_to(x, (*x.dims[:start], product(x.dims[start : stop + 1]), *x.dims[stop + 1 :]))


def squeezed_axes(x: Tensor, axes: Sequence[int]) -> tuple[int, ...]:
    """The axes that `squeeze` removes. An unknown size counts as 1 only if its axis is named."""
    named = {wrap_axis(axis, x.ndim) for axis in axes}
    return tuple(
        axis
        for axis, size in enumerate(x.dims)
        if (axis in named and not differ(size, 1)) or (not named and size == 1)
    )


@composite(aliases=True)
def squeeze(x: Tensor, axis: tuple[int, ...] = ()) -> Tensor:
    return reshape_to(x, without_axes(x.dims, squeezed_axes(x, axis)))


@composite(aliases=True)
def unsqueeze(x: Tensor, axis: tuple[int, ...] = ()) -> Tensor:
    """Insert axes of size 1 in turn, so that each position counts the axes inserted before it."""
    dims = list(x.dims)
    for place in axis:
        dims.insert(wrap_axis(place, len(dims) + 1), 1)
    return reshape_to(x, tuple(dims))


def require_view(out: Tensor) -> Tensor:
    """The result of an op that gives a view where it can, for callers who rely on one."""
    if out._view is None and 0 not in out.dims:
        raise InvalidArgument("the elements do not lie in memory as this view needs; call contiguous() first")
    return out


@composite(aliases=True)
def view_shape(input: Tensor, dims: Dims = ()) -> Tensor:
    """A `reshape` that refuses to copy."""
    return require_view(reshape(input, dims))


def _restride_bytes(layout: Layout, dtype: DType) -> Layout | None:
    if dtype.itemsize == layout.itemsize:
        return layout
    if layout.shape[-1] != 1 and layout.strides[-1] != layout.itemsize:
        return None
    shape = (*layout.shape[:-1], layout.shape[-1] * layout.itemsize // dtype.itemsize)
    return Layout(shape, (*layout.strides[:-1], dtype.itemsize), dtype.itemsize, layout.offset)


@primitive(
    aliases=True, restride=_restride_bytes, scatter=lambda base, view, dtype: view_dtype(view, base.dtype)
)
def view_dtype(input: Tensor, dtype: DType) -> TensorType:
    """The same bytes as elements of another type. The last axis makes up for a difference in size."""
    if dtype.itemsize == input.dtype.itemsize:
        return TensorType(input.dims, dtype)
    row = input.dims[existing_axis(input, -1)] * input.dtype.itemsize
    if differ(row % dtype.itemsize, 0):
        raise InvalidArgument(
            f"the last axis holds {row} bytes, which do not make whole {dtype.label} elements"
        )
    return TensorType((*input.dims[:-1], row // dtype.itemsize), dtype)


@view_dtype.kernel
def _(x: Array, dtype: DType) -> Array:
    adjacent = _restride_bytes(Layout(x.shape, x.strides, x.itemsize), dtype) is not None
    return (x if adjacent else x.copy()).view(dtype.numpy)


@composite()
def expand(x: Tensor, shape: Dims = ()) -> Tensor:
    """-1 keeps the size of an axis that `x` has."""
    added = len(shape) - x.ndim
    kept = (
        x.dims[axis - added] if size == -1 and 0 <= added <= axis else size for axis, size in enumerate(shape)
    )
    return broadcast_to(x, tuple(kept))


@composite()
def expand_as(x: Tensor, y: Tensor | None, target_shape: Dims = ()) -> Tensor:
    return broadcast_to(x, target_shape if y is None else y.dims)


@composite()
def broadcast_tensors(input: Sequence[Tensor]) -> tuple[Tensor, ...]:
    if not input:
        raise InvalidArgument("needs at least one tensor")
    shape = broadcast(*(x.dims for x in input))
    return tuple(broadcast_to(x, shape) for x in input)
