"""Checking and converting tensors of indices."""

from __future__ import annotations

import numpy as np

from paddlewheel.ir.dims import differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import elementwise, where
from paddlewheel.ops.rules import INTEGER, require_kind
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import Fault, InvalidArgument, OutOfRange
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_OUTSIDE = Fault(OutOfRange, "index {} is out of range: it must be in [0, {})")


def _checked_index(index: Array, bound: Array) -> Array:
    outside = (index < 0) | (index >= bound)
    if outside.any():
        index, bound = (each[outside][0] for each in np.broadcast_arrays(index, bound))
        raise _OUTSIDE.error(index, bound)
    return index + outside  # a new array, of the broadcast shape


checked_index = elementwise(
    "checked_index",
    2,
    _checked_index,
    lambda m, index, bound: m.require((index >= 0) & (index < bound), index, _OUTSIDE, index, bound),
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


def integer_vector(ids: Tensor, name: str) -> Tensor:
    """Integers of shape `[n]` or `[n, 1]`, as a vector of their own dtype."""
    require_kind(ids, INTEGER, name)
    if ids.ndim not in (1, 2) or (ids.ndim == 2 and differ(ids.dims[1], 1)):
        raise InvalidArgument(f"`{name}` has shape {list(ids.dims)}, but must have shape [n] or [n, 1]")
    return reshape_to(ids, ids.dims[:1])


@composite()
def shard_index(input: Tensor, index_num: int, nshards: int, shard_id: int, ignore_value: int = -1) -> Tensor:
    """Each id's offset within shard `shard_id`, or `ignore_value` if it belongs to another shard."""
    if not 0 <= shard_id < nshards:
        raise InvalidArgument(f"`shard_id` is {shard_id}, but must be in [0, {nshards})")
    ids, size = checked_index(as_index(input, "input"), index_num), -(-index_num // nshards)
    return as_type(where(ids // size == shard_id, ids % size, ignore_value), input.dtype)
