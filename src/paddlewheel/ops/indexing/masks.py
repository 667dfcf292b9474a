"""Making boolean masks, and choosing elements by them."""

from __future__ import annotations

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Dims, Extent, broadcast, larger, product, shapes_differ
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.scatter import scatter_nd_add
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.rules import require_kind
from paddlewheel.ops.search.searching import nonzero
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.manipulation import unsqueeze
from paddlewheel.ops.shape.views import broadcast_to, raveled, reshape_to
from paddlewheel.support.errors import OutOfRange
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor, item_of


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
    if x.shape != mask.shape:
        x, mask = np.broadcast_arrays(x, mask)
    return x.ravel().take(mask.ravel().nonzero()[0])  # `x[mask]` branches on each element


@masked_select.gradient
def _(g: Tensor, out: Tensor, x: Tensor, mask: Tensor) -> Tensor:
    dims = broadcast(x.dims, mask.dims)
    places = nonzero(raveled(broadcast_to(mask, dims)))
    return reshape_to(scatter_nd_add(full((product(dims),), 0, g.dtype), places, g), dims)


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


@composite()
def sequence_mask(x: Tensor, max_len: Extent, out_dtype: DType) -> Tensor:
    """`out[..., j] = j < x[...]`, for lengths `x`. A `max_len` of -1 stands for the largest length."""
    lengths = as_type(x, DType.INT64)
    if max_len == -1:
        max_len = 0 if 0 in x.dims else larger(item_of(reduction.max(lengths)), 0)
    return as_type(iota(max_len) < unsqueeze(lengths, (-1,)), out_dtype)
