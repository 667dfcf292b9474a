"""Paddle's ops that read elements at positions held in tensors."""

from __future__ import annotations

import numpy as np

from paddlewheel.ir.dims import Extent, below, differ, larger
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import elementwise, where
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math import reduction
from paddlewheel.ops.rules import INTEGER, require_kind, require_rank, wrap_axis
from paddlewheel.ops.shape.manipulation import existing_axis, unbind, unsqueeze
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument, OutOfRange
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor, item_of


def _checked_index(index: Array, bound: Array) -> Array:
    outside = (index < 0) | (index >= bound)
    if outside.any():
        index, bound = (each[outside][0] for each in np.broadcast_arrays(index, bound))
        raise OutOfRange(f"index {index} is out of range: it must be in [0, {bound})")
    return index + outside  # a new array, of the broadcast shape


checked_index = elementwise(
    "checked_index",
    2,
    _checked_index,
    lambda m, index, bound: m.require((index >= 0) & (index < bound), index),
    internal=True,
    input_kinds=INTEGER,
)


def as_index(index: Tensor, name: str = "index") -> Tensor:
    """An integer tensor as int64, which holds every size."""
    require_kind(index, INTEGER, name)
    return as_type(index, DType.INT64)


def index_list(index: Tensor) -> Tensor:
    """An index of shape `[]`, `[n]` or `[n, 1]`, without the axis of size 1."""
    if index.ndim > 2 or (index.ndim == 2 and differ(index.dims[1], 1)):
        raise InvalidArgument(f"`index` has shape {list(index.dims)}, but must have shape [], [n] or [n, 1]")
    return reshape_to(index, index.dims[:1])


@composite()
def gather(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    return take(x, [index_list(index)], existing_axis(x, axis))


@composite()
def index_select(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    if not index.ndim:
        require_rank(index, 1, "index")
    return gather(x, index, axis)


def coordinate_operands(x: Tensor, index: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
    """The operands of `take` or `put` for an index whose last axis holds coordinates.

    If that axis is empty, each entry selects all of `x`.
    """
    if not index.ndim or below(x.ndim, index.dims[-1]):
        raise InvalidArgument(
            f"`index` has shape {list(index.dims)}, but its last axis must hold at most {x.ndim} coordinates"
        )
    if index.dims[-1] == 0:
        return unsqueeze(x, (0,)), (full(index.dims[:-1], 0, index.dtype),)
    return x, unbind(index, -1)


@composite()
def gather_nd(x: Tensor, index: Tensor) -> Tensor:
    return take(*coordinate_operands(x, index), 0)


def along_axis_indices(arr: Tensor, indices: Tensor, axis: int) -> list[Tensor]:
    """An index for every axis: `indices` on `axis`, and each element's own position on the others."""
    require_rank(indices, arr.ndim, "indices")
    axis = wrap_axis(axis, arr.ndim)
    if any(
        below(size, used) and other != axis for other, (size, used) in enumerate(zip(arr.dims, indices.dims))
    ):
        raise InvalidArgument(
            f"`indices` of shape {list(indices.dims)} may exceed shape {list(arr.dims)} on axis {axis} only"
        )
    return [indices if other == axis else positions(indices.dims, other) for other in range(max(arr.ndim, 1))]


@composite()
def take_along_axis(arr: Tensor, indices: Tensor, axis: int) -> Tensor:
    return take(reshape_to(arr, arr.dims or (1,)), along_axis_indices(arr, indices, axis), 0)


@composite()
def index_sample(x: Tensor, index: Tensor) -> Tensor:
    """`out[i, j] = x[i, index[i, j]]`."""
    require_rank(x, 2)
    if index.ndim != 2 or differ(index.dims[0], x.dims[0]):
        raise InvalidArgument(f"`index` has shape {list(index.dims)}, but must have shape [{x.dims[0]}, n]")
    return take_along_axis(x, checked_index(as_index(index), x.dims[1]), 1)


@composite()
def sequence_mask(x: Tensor, max_len: Extent, out_dtype: DType) -> Tensor:
    """`out[..., j] = j < x[...]`, for lengths `x`. A `max_len` of -1 stands for the largest length."""
    lengths = as_type(x, DType.INT64)
    if max_len == -1:
        max_len = 0 if 0 in x.dims else larger(item_of(reduction.max(lengths)), 0)
    return as_type(iota(max_len) < unsqueeze(lengths, (-1,)), out_dtype)


@composite()
def shard_index(input: Tensor, index_num: int, nshards: int, shard_id: int, ignore_value: int = -1) -> Tensor:
    """Each id's offset within shard `shard_id`, or `ignore_value` if it belongs to another shard."""
    if not 0 <= shard_id < nshards:
        raise InvalidArgument(f"`shard_id` is {shard_id}, but must be in [0, {nshards})")
    ids, size = checked_index(as_index(input, "input"), index_num), -(-index_num // nshards)
    return as_type(where(ids // size == shard_id, ids % size, ignore_value), input.dtype)
