"""Making boolean masks, and choosing elements by them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Dims, broadcast, product, shapes_differ
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.scatter import scatter_nd_add
from paddlewheel.ops.indexing.slicing import assignable
from paddlewheel.ops.indexing.take_put import index_dims, put, take
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.math.logic import checked
from paddlewheel.ops.rules import require_kind
from paddlewheel.ops.search.sorting import nonzero
from paddlewheel.ops.shape.manipulation import unbind
from paddlewheel.ops.shape.views import broadcast_to, concat, reshape_to
from paddlewheel.support.errors import InvalidArgument, OutOfRange
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


@composite()
def masked_fill(x: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    return where(as_type(mask, DType.BOOL), as_type(value, x.dtype), x)


@primitive()
def masked_select(x: Tensor, mask: Tensor) -> TensorType:
    require_kind(mask, {Kind.BOOL}, "mask")
    broadcast(x.dims, mask.dims)
    return TensorType((UNKNOWN,), x.dtype)


@masked_select.kernel
def _(x: Array, mask: Array) -> Array:
    x, mask = np.broadcast_arrays(x, mask)
    return x[mask]


@masked_select.gradient
def _(g: Tensor, out: Tensor, x: Tensor, mask: Tensor) -> Tensor:
    dims = broadcast(x.dims, mask.dims)
    return scatter_nd_add(full(dims, 0, g.dtype), nonzero(broadcast_to(mask, dims)), g)


@composite(internal=True, inline=True)
def masked_scatter(x: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    """A copy of `x` that has the elements of `value`, one after another, where `mask` is true."""
    require_kind(mask, {Kind.BOOL}, "mask")
    dims, available = broadcast(x.dims, mask.dims), product(value.dims)
    used = cumsum(as_type(broadcast_to(mask, dims), DType.INT64), 0, True)
    used = checked(used, used <= available, "`value` has fewer elements than `mask` has true ones")
    supply = concat([full((1,), 0, x.dtype), reshape_to(as_type(value, x.dtype), (available,))])
    return where(mask, take(supply, [reshape_to(used, dims)], 0), x)


@primitive(internal=True, array_kernel=lambda mask, *_: mask.view(), restride=lambda layout, *_: layout)
def checked_mask(mask: Tensor, dims: Dims, axis: int) -> TensorType:
    """A mask that indexes the axes of `dims` from `axis` on, and so must have their sizes."""
    covered = dims[axis : axis + mask.ndim]
    if shapes_differ(mask.dims, covered):
        raise OutOfRange(
            f"a mask of shape {list(mask.dims)} does not match shape {list(dims)} at axis {axis}"
        )
    return TensorType(covered, mask.dtype)


def mask_for(mask: Tensor, dims: Dims, axis: int) -> Tensor:
    """`checked_mask`, unless the sizes are known to match."""
    return mask if mask.dims == dims[axis : axis + mask.ndim] else checked_mask(mask, dims, axis)


def _integer_indices(x: Tensor, indices: Sequence[Tensor]) -> list[Tensor]:
    """One integer tensor for each axis that `indices` name."""
    if not indices:
        raise InvalidArgument("needs at least one index")
    places: list[Tensor] = []
    for index in indices:
        is_mask = index.dtype is DType.BOOL and index.ndim
        places += unbind(nonzero(mask_for(index, x.dims, len(places))), 1) if is_mask else [index]
    return places


@composite()
def index_put(x: Tensor, indices: Sequence[Tensor], value: Tensor, accumulate: bool = False) -> Tensor:
    """`x[indices] = value`, for integer tensors and masks."""
    places = _integer_indices(x, indices)
    value = assignable(value, index_dims(places) + x.dims[len(places) :])
    return put(x, places, as_type(value, x.dtype), 0, "add" if accumulate else "assign")


@composite(internal=True, inline=True)
def index_assign(x: Tensor, indices: Sequence[Tensor], value: Tensor) -> Tensor:
    """`paddle.index_put`. Unlike in `x[indices] = value`, a value that is overwritten gets a gradient too."""
    return index_put(x, indices, value)


@index_assign.gradient
def _(g: Tensor, out: Tensor, x: Tensor, indices: Sequence[Tensor], value: Tensor) -> tuple[Any, ...]:
    places = _integer_indices(x, indices)
    by_value = take(g, places, 0)
    by_value = reshape_to(by_value, (1,) * (value.ndim - by_value.ndim) + by_value.dims)
    return put(g, places, full((), 0, g.dtype), 0, "assign"), None, by_value
