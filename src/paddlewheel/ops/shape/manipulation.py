"""Adding, removing, merging, moving and expanding axes, and the views `view_shape` and `view_dtype`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ParamSpec

from paddlewheel.ir.dims import Dims, broadcast, differ, product, without_ones
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.op import Op
from paddlewheel.ops.rules import wrap_axis
from paddlewheel.ops.shape.views import broadcast_to, reshape, reshape_back, reshape_to, reshaped, transpose
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.direct_views import view_op
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor

P = ParamSpec("P")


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


def _reshaping(new_dims: Callable[..., Dims]) -> Callable[[Callable[P, Tensor]], Op[P, Tensor]]:
    """Decorator for a composite that only reshapes its operand, to `new_dims(dims, *attributes)`."""
    return view_op(
        lambda x, *attributes: reshaped(x, new_dims(x.shape, *attributes)), reshape_back, is_composite=True
    )


def _flattened(dims: Dims, start_axis: int, stop_axis: int) -> Dims:
    start, stop = wrap_axis(start_axis, len(dims)), wrap_axis(stop_axis, len(dims))
    if start > stop:
        raise InvalidArgument(f"`start_axis` ({start_axis}) must not come after `stop_axis` ({stop_axis})")
    return (*dims[:start], product(dims[start : stop + 1]), *dims[stop + 1 :])


@_reshaping(_flattened)
def flatten(x: Tensor, start_axis: int = 1, stop_axis: int = 1) -> Tensor:
    return reshape_to(x, _flattened(x.dims, start_axis, stop_axis))


def squeezed(dims: Dims, axes: Sequence[int]) -> Dims:
    """The shape that `squeeze` gives. An unknown size counts as 1 only if its axis is named."""
    if not axes:
        return without_ones(dims)
    named = [wrap_axis(axis, len(dims)) for axis in axes]
    return tuple([size for axis, size in enumerate(dims) if axis not in named or differ(size, 1)])


@_reshaping(squeezed)
def squeeze(x: Tensor, axis: tuple[int, ...] = ()) -> Tensor:
    return reshape_to(x, squeezed(x.dims, axis))


def _unsqueezed(dims: Dims, axes: Sequence[int]) -> Dims:
    for axis in axes:
        place = axis if 0 <= axis <= len(dims) else wrap_axis(axis, len(dims) + 1)
        dims = dims[:place] + (1,) + dims[place:]
    return dims


@_reshaping(_unsqueezed)
def unsqueeze(x: Tensor, axis: tuple[int, ...] = ()) -> Tensor:
    """Insert axes of size 1 in turn, so that each position counts the axes inserted before it."""
    return reshape_to(x, _unsqueezed(x.dims, axis))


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
