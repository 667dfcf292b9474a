"""Adding, removing, merging, moving and expanding axes, and the views `view_shape` and `view_dtype`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from paddlewheel.ir.dims import Dims, below, broadcast, differ, larger, product, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.layout import Layout
from paddlewheel.ops.creation.constants import or_zeros
from paddlewheel.ops.indexing.slicing import without_axes
from paddlewheel.ops.rules import with_size, wrap_axes, wrap_axis
from paddlewheel.ops.shape.views import broadcast_to, concat, narrow, raveled, reshape, reshape_to, transpose
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor

Gradients = tuple[Tensor | None, ...]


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


def moved(x: Tensor, sources: Sequence[int], destinations: Sequence[int]) -> Tensor:
    """`x` with some axes in other places."""
    order = order_after_moving(x.ndim, sources, destinations)
    return x if order == tuple(range(x.ndim)) else transpose(x, order)


@composite(aliases=True)
def flatten(x: Tensor, start_axis: int = 1, stop_axis: int = 1) -> Tensor:
    start, stop = wrap_axis(start_axis, x.ndim), wrap_axis(stop_axis, x.ndim)
    if start > stop:
        raise InvalidArgument(f"`start_axis` ({start_axis}) must not come after `stop_axis` ({stop_axis})")
    return reshape_to(x, (*x.dims[:start], product(x.dims[start : stop + 1]), *x.dims[stop + 1 :]))


def unit_axes(x: Tensor, axes: Sequence[int]) -> tuple[int, ...]:
    """The axes that `squeeze` removes. An unknown size counts as 1 only if its axis is named."""
    named = {wrap_axis(axis, x.ndim) for axis in axes}
    return tuple(
        axis
        for axis, size in enumerate(x.dims)
        if (axis in named and not differ(size, 1)) or (not named and size == 1)
    )


@composite(aliases=True)
def squeeze(x: Tensor, axis: tuple[int, ...] = ()) -> Tensor:
    return reshape_to(x, without_axes(x.dims, unit_axes(x, axis)))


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


@composite()
def tile(x: Tensor, repeat_times: Dims = ()) -> Tensor:
    if any(below(count, 0) for count in repeat_times):
        raise InvalidArgument(f"`repeat_times` is {list(repeat_times)}, but must not be negative")
    rank = max(x.ndim, len(repeat_times))
    counts, sizes = ((1,) * (rank - len(dims)) + dims for dims in (repeat_times, x.dims))
    once: Dims = ()
    often: Dims = ()
    for count, size in zip(counts, sizes):
        once += (size,) if count == 1 else (1, size)
        often += (size,) if count == 1 else (count, size)
    repeated = broadcast_to(reshape_to(x, once), often)
    return reshape_to(repeated, tuple(count * size for count, size in zip(counts, sizes)))


@composite()
def stack(x: Sequence[Tensor], axis: int = 0) -> Tensor:
    if any(shapes_differ(part.dims, x[0].dims) for part in x):
        raise InvalidArgument(f"shapes {', '.join(str(list(part.dims)) for part in x)} must be equal")
    return concat([unsqueeze(part, (axis,)) for part in x], axis)


def split_into_views(x: Tensor, sections: Dims, axis: int) -> tuple[Tensor, ...]:
    """Consecutive slices of `x` on `axis`, as views. One of `sections` may be -1, for what remains."""
    axis = existing_axis(x, axis)
    rest = x.dims[axis] - sum(size for size in sections if size != -1)
    sizes = tuple(rest if size == -1 else size for size in sections)
    if sections.count(-1) > 1 or any(below(size, 0) for size in sizes) or differ(sum(sizes), x.dims[axis]):
        raise InvalidArgument(
            f"sections {list(sections)} must add up to size {x.dims[axis]} of axis {axis}; one may be -1"
        )
    return tuple(narrow(x, axis, start, size) for start, size in zip(accumulate(sizes, initial=0), sizes))


@composite()
def split(x: Tensor, sections: Dims, axis: int) -> tuple[Tensor, ...]:
    return split_into_views(x, sections, axis)


@composite()
def split_with_num(x: Tensor, num: int, axis: int) -> tuple[Tensor, ...]:
    size = x.dims[existing_axis(x, axis)]
    if num < 1 or differ(size % num, 0):
        raise InvalidArgument(f"size {size} of axis {axis} is not evenly divisible into {num} parts")
    return split(x, (size // num,) * num, axis)


@split.gradient
def _(g: Gradients, out: Sequence[Tensor], x: Tensor, sections: Dims, axis: int) -> Tensor:
    """One concatenation. The slices' own gradients would each fill the whole shape, and then be added."""
    return concat(list(map(or_zeros, g, out)), axis)


@composite(aliases=True)
def unbind(input: Tensor, axis: int = 0) -> tuple[Tensor, ...]:
    axis = existing_axis(input, axis)
    dims = without_axes(input.dims, (axis,))
    return tuple(reshape_to(narrow(input, axis, index, 1), dims) for index in range(input.dims[axis]))


@unbind.gradient
def _(g: Gradients, out: Sequence[Tensor], input: Tensor, axis: int) -> Tensor:
    return stack(list(map(or_zeros, g, out)), axis)


@composite()
def unstack(x: Tensor, axis: int = 0, num: int = 0) -> tuple[Tensor, ...]:
    """`unbind` into copies. `num`, unless it is 0, gives the size of the axis."""
    axis = existing_axis(x, axis)
    if num and differ(num, x.dims[axis]):
        raise InvalidArgument(f"`num` is {num}, but axis {axis} has size {x.dims[axis]}")
    return unbind(narrow(x, axis, 0, num) if num else x, axis)


@unstack.gradient
def _(g: Gradients, out: Sequence[Tensor], x: Tensor, axis: int, num: int) -> Tensor:
    return stack(list(map(or_zeros, g, out)), axis)


@composite()
def meshgrid(inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
    if not inputs or any(x.ndim > 1 for x in inputs):
        raise InvalidArgument(f"needs vectors or numbers, but got shapes {[list(x.dims) for x in inputs]}")
    dims = tuple(product(x.dims) for x in inputs)
    return tuple(
        broadcast_to(reshape_to(x, with_size((1,) * len(dims), axis, dims[axis])), dims)
        for axis, x in enumerate(inputs)
    )


@composite()
def flip(x: Tensor, axis: tuple[int, ...]) -> Tensor:
    for index in wrap_axes(axis, x.ndim):
        x = narrow(x, index, x.dims[index] - 1, x.dims[index], -1)
    return x


@composite()
def roll(x: Tensor, shifts: Dims = (), axis: tuple[int, ...] = ()) -> Tensor:
    """Shift the elements cyclically. Without axes, the flattened tensor is shifted."""
    if len(shifts) != max(len(axis), 1):
        raise InvalidArgument(f"got shifts {list(shifts)} for axes {list(axis)}; each axis needs one shift")
    out = x if axis and x.ndim else raveled(x)
    for shift, index in zip(shifts, axis or (0,)):
        index = wrap_axis(index, out.ndim)
        size = out.dims[index]
        tail = shift % larger(size, 1)
        out = concat([narrow(out, index, size - tail, tail), narrow(out, index, 0, size - tail)], index)
    return reshape_to(out, x.dims)
