"""The primitive views (reshape, transpose, broadcast, slice, detach), and the write to a slice."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from operator import methodcaller

import numpy as np

from paddlewheel.ir.dims import Dims, Extent, below, differ, product
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.layout import Layout
from paddlewheel.ops.rules import MAX_RANK, require_shape, with_size, wrap_axes
from paddlewheel.support.errors import InvalidArgument, OutOfRange
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.direct_views import view_op
from paddlewheel.tensor.dispatch import primitive
from paddlewheel.tensor.tensor import Tensor
from paddlewheel.tensor.views import ViewStep


def reshaped(x: Array, shape: Dims) -> Array | None:
    """The array in a shape with at most one -1. NumPy alone would take any negative size for that."""
    out = x.reshape(shape)
    return out if (-1 in shape or out.shape == shape) and out.size and len(shape) <= MAX_RANK else None


def reshape_back(dims: Dims, *attributes: object) -> ViewStep:
    """What undoes any change of shape from `dims`."""
    return reshape_to, (dims,)


@view_op(
    lambda x, shape: None if -1 in shape else reshaped(x, shape),
    reshape_back,
    internal=True,
    array_kernel=lambda x, shape: x.reshape(shape),
    restride=Layout.reshaped,
    gradient_rule=lambda g, out, x, shape: reshape_to(g, x.dims),
)
def reshape_to(x: Tensor, shape: Dims) -> TensorType:
    """`reshape` to sizes that are taken literally: 0 is zero."""
    require_shape(shape)
    if differ(product(shape), product(x.dims)):
        raise InvalidArgument(
            f"shape {list(x.dims)} has {product(x.dims)} elements, but {list(shape)} has {product(shape)}"
        )
    return TensorType(shape, x.dtype)


def raveled(x: Tensor) -> Tensor:
    """All the elements on one axis."""
    return reshape_to(x, (product(x.dims),))


def _with_copied_sizes(dims: Dims, shape: Dims) -> Dims:
    if 0 in dims:
        return shape
    if 0 in shape[len(dims) :]:
        raise InvalidArgument(f"shape {list(shape)} copies an axis that shape {list(dims)} lacks")
    return tuple([dims[axis] if size == 0 else size for axis, size in enumerate(shape)])


@view_op(
    lambda x, shape: reshaped(x, _with_copied_sizes(x.shape, shape) if 0 in shape else shape),
    reshape_back,
    is_composite=True,
)
def reshape(x: Tensor, shape: Dims) -> Tensor:
    """One size may be -1, for what remains. 0 copies the size of that axis of `x`, unless `x` is empty."""
    return reshape_to(x, resolved_shape(x.dims, shape))


def resolved_shape(dims: Dims, shape: Dims) -> Dims:
    """The shape that `reshape` gives a tensor of shape `dims`, without the -1 and the copying zeros."""
    shape = _with_copied_sizes(dims, shape)
    if -1 not in shape:
        return shape
    if shape.count(-1) > 1:
        raise InvalidArgument(f"only one size may be -1, but got shape {list(shape)}")
    shape = tuple(dims[axis] if size == 0 and axis < len(dims) else size for axis, size in enumerate(shape))
    count, given = product(dims), product(size for size in shape if size != -1)
    if given == 0:
        given, count = (
            product(size for size in shape if size not in (0, -1)),
            product(size for size in dims if size != 0),
        )
    if differ(count % given, 0):
        raise InvalidArgument(f"the {count} elements of shape {list(dims)} do not fill shape {list(shape)}")
    return with_size(shape, shape.index(-1), count // given)


def _inverse(permutation: Sequence[int]) -> tuple[int, ...]:
    inverse = [0] * len(permutation)
    for position, axis in enumerate(permutation):
        inverse[axis] = position
    return tuple(inverse)


@view_op(
    lambda x, perm: x.transpose(perm),
    lambda dims, perm: (transpose, (_inverse(perm),)),
    array_kernel=lambda x, perm: x.transpose(perm),
    restride=Layout.transposed,
    gradient_rule=lambda g, out, x, perm: transpose(g, _inverse(perm)),
)
def transpose(x: Tensor, perm: tuple[int, ...]) -> TensorType:
    if len(perm) != x.ndim:
        raise InvalidArgument(
            f"`perm` is {list(perm)}, but must order all {x.ndim} axes of shape {list(x.dims)}"
        )
    return TensorType(tuple(x.dims[axis] for axis in wrap_axes(perm, x.ndim)), x.dtype)


def move_axis(x: Tensor, source: int, destination: int) -> Tensor:
    """`x` with one axis in another place."""
    order = [axis for axis in range(x.ndim) if axis != source % x.ndim]
    order.insert(destination % x.ndim, source % x.ndim)
    return x if order == sorted(order) else transpose(x, tuple(order))


@view_op(
    methodcaller("view"),
    internal=True,
    array_kernel=lambda x: x.view(),
    restride=lambda layout: layout,
    scatter=lambda base, view: view,
)
def detach(x: Tensor) -> TensorType:
    """The same elements, with no gradient."""
    return x.tensor_type


def _broadcast(x: Array, shape: tuple[int, ...]) -> Array:
    """The constructor takes a tenth of the time of `np.broadcast_to`, but needs contiguous memory."""
    if not (x.size and x.flags.c_contiguous):
        return np.broadcast_to(x, shape)
    return np.ndarray(shape, x.dtype, x, 0, _stretched_strides(x.shape, x.itemsize, len(shape)))


@lru_cache(maxsize=256)
def _stretched_strides(shape: tuple[int, ...], itemsize: int, rank: int) -> tuple[int, ...]:
    return Layout.dense(shape, itemsize).stretched((1,) * rank).strides


@primitive(
    internal=True,
    array_kernel=_broadcast,
    restride=Layout.stretched,
    gradient_rule=lambda g, out, x, shape: g,
)
def broadcast_to(x: Tensor, shape: Dims) -> TensorType:
    require_shape(shape)
    trailing = zip(reversed(x.dims), reversed(shape))
    if len(shape) < x.ndim or any(size != 1 and differ(size, to) for size, to in trailing):
        raise InvalidArgument(f"shape {list(x.dims)} does not broadcast to {list(shape)}")
    return TensorType(shape, x.dtype)


def _slices(starts: Sequence[int], sizes: Sequence[int], steps: Sequence[int]) -> tuple[object, ...]:
    def one(start: int, size: int, step: int) -> slice:
        stop = start + size * step
        return slice(start, stop if stop >= 0 else None, step) if size else slice(0, 0)

    return (*map(one, starts, sizes, steps), ...)


def _check_bounds(dims: Dims, starts: Dims, sizes: Dims, steps: Dims) -> None:
    require_shape(sizes)
    if not len(dims) == len(starts) == len(sizes) == len(steps) or 0 in steps:
        raise InvalidArgument(f"each of the {len(dims)} axes needs a start, a size and a step other than 0")
    for axis, (extent, start, size, step) in enumerate(zip(dims, starts, sizes, steps)):
        for index in (start, start + (size - 1) * step) if below(0, size) else ():
            if below(index, 0) or below(extent - 1, index):
                raise OutOfRange(f"index {index} is out of range for axis {axis} of shape {list(dims)}")


def _checked_slice(
    x: Array, starts: tuple[int, ...], sizes: tuple[int, ...], steps: tuple[int, ...]
) -> Array:
    """NumPy clips a slice that reaches too far. Going forward, the shape of the result shows that."""
    out: Array = x[_slices(starts, sizes, steps)]  # type: ignore[index]
    is_forward = len(starts) == len(steps) == len(sizes) and min((0, *starts, *steps)) == 0 and 0 not in steps
    if not is_forward or out.shape != sizes:
        _check_bounds(x.shape, starts, sizes, steps)
    return out


@view_op(
    _checked_slice,
    internal=True,
    array_kernel=lambda x, *bounds: x[_slices(*bounds)],
    restride=Layout.sliced,
    calls=2,
    scatter=lambda base, view, starts, sizes, steps: insert_slice(base, view, starts, steps),
)
def extract_slice(x: Tensor, starts: Dims, sizes: Dims, steps: Dims) -> TensorType:
    """On every axis, `size` elements that are `step` apart. All forms of slicing come down to this."""
    _check_bounds(x.dims, starts, sizes, steps)
    return TensorType(sizes, x.dtype)


@extract_slice.gradient
def _(g: Tensor, out: Tensor, x: Tensor, starts: Dims, sizes: Dims, steps: Dims) -> Tensor:
    return insert_slice(core_ops.full(x.dims, 0, x.dtype), g, starts, steps)


def narrow(x: Tensor, axis: int, start: Extent, size: Extent, step: Extent = 1) -> Tensor:
    """`extract_slice` on one axis."""
    starts, steps = with_size((0,) * x.ndim, axis, start), with_size((1,) * x.ndim, axis, step)
    return extract_slice(x, starts, with_size(x.dims, axis, size), steps)


@primitive(internal=True, calls=3)
def insert_slice(x: Tensor, part: Tensor, starts: Dims, steps: Dims) -> TensorType:
    """A copy of `x` with `part` in place of the slice that has these `starts` and `steps`."""
    _check_bounds(x.dims, starts, part.dims, steps)
    if part.dtype is not x.dtype:
        raise InvalidArgument(f"cannot put {part.dtype.label} elements into a {x.dtype.label} tensor")
    return x.tensor_type


@insert_slice.kernel
def _(x: Array, part: Array, starts: Sequence[int], steps: Sequence[int]) -> Array:
    out = x.copy()
    out[_slices(starts, part.shape, steps)] = part  # type: ignore[index]
    return out


@insert_slice.gradient
def _(g: Tensor, out: Tensor, x: Tensor, part: Tensor, starts: Dims, steps: Dims) -> tuple[Tensor, Tensor]:
    return insert_slice(g, core_ops.full(part.dims, 0, g.dtype), starts, steps), extract_slice(
        g, starts, part.dims, steps
    )
