"""Looking at a tensor's memory with any shape and strides."""

from __future__ import annotations

from paddle._arguments import (
    ShapeLike,
    SizeLike,
    as_axis,
    as_dims,
    as_extent,
    require_tensor,
)
from paddle._keywords import also_named
from paddlewheel.ir.dims import Dims, larger, product, smaller
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.rules import require_shape
from paddlewheel.ops.shape import strided as ops
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import detach, narrow, raveled, reshape_to
from paddlewheel.support.errors import InvalidType, Unimplemented
from paddlewheel.tensor.mutation import transform
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor
from paddlewheel.tensor.views import is_contiguous, owner_of

__all__ = ["as_strided", "resize_", "set_", "unfold"]


def as_strided(
    x: Tensor, shape: ShapeLike, stride: ShapeLike, offset: SizeLike = 0, name: str | None = None
) -> Tensor:
    """A view of the whole storage under `x`. Strides count elements, but `offset` counts bytes."""
    require_tensor("as_strided", x)
    storage = owner_of(x)
    if (
        is_contiguous(x)
        and product(x.dims) * x.dtype.itemsize == product(storage.dims) * storage.dtype.itemsize
    ):
        storage = x
    elif storage.dtype is not x.dtype:
        storage = ops.flat_view_as(storage, x.dtype)
    if x.stop_gradient and not storage.stop_gradient:
        storage = detach(storage)
    elif storage.stop_gradient and not x.stop_gradient:
        raise Unimplemented(
            "`x` needs a gradient, but the rest of its storage has none; clone it", "as_strided"
        )
    return ops.as_strided(storage, as_dims(shape), as_dims(stride), as_extent(offset))


@also_named(dimension="axis")
def unfold(x: Tensor, axis: int, size: SizeLike, step: SizeLike, name: str | None = None) -> Tensor:
    """A view of the windows of `size` that are `step` apart on an axis. A new last axis runs through each."""
    return ops.tensor_unfold(x, as_axis(axis), as_extent(size), as_extent(step))


def row_major_strides(dims: Dims) -> Dims:
    return tuple(product(dims[axis + 1 :]) for axis in range(len(dims)))


@on_operands_device
def set_(
    x: Tensor,
    source: Tensor | None = None,
    shape: ShapeLike | None = None,
    stride: ShapeLike | None = None,
    offset: SizeLike = 0,
    name: str | None = None,
) -> Tensor:
    """Make `x` share the elements of `source`, or those that `as_strided` gives. No gradient flows back."""
    source = full((0,), 0, x.dtype) if source is None else source
    require_tensor("set_", source, "source")
    if source.dtype is not x.dtype:
        raise InvalidType(f"`source` is {source.dtype.label}, but must be {x.dtype.label}", "set_")
    shared = detach(source)
    if shape is not None or stride is not None or offset != 0:
        dims = source.dims if shape is None else as_dims(shape)
        shared = as_strided(shared, dims, row_major_strides(dims) if stride is None else stride, offset)
    return transform(lambda _: shared, x)


@on_operands_device
def _resized(x: Tensor, shape: ShapeLike) -> Tensor:
    dims, row = as_dims(shape), raveled(x)
    require_shape(dims)
    wanted, held = product(dims), row.dims[0]
    kept = narrow(row, 0, 0, smaller(wanted, held))
    missing = larger(wanted - held, 0)
    return reshape_to(kept if missing == 0 else concat([kept, full((missing,), 0, x.dtype)]), dims)


def resize_(x: Tensor, shape: ShapeLike, fill_zero: bool = False, name: str | None = None) -> Tensor:
    """Give `x` another shape, dropping its last elements or adding some. Those added are always zeros."""
    return transform(_resized, x, shape)
