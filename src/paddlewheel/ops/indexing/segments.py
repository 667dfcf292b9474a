"""Reductions over groups of rows, as graph networks and sequence models use them."""

from __future__ import annotations

from collections.abc import Sequence

from paddlewheel.ir.dims import Extent, differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import as_index, checked_index, integer_vector
from paddlewheel.ops.indexing.propagation import EDGE, propagate
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import maximum
from paddlewheel.ops.math.rounding import trunc_divide
from paddlewheel.ops.rules import REAL, require_choice, require_kind
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor, item_of, on_device_of

_COMBINERS = {"SUM": "add", "MEAN": "add", "MAX": "maximum", "MIN": "minimum"}


def per_row(values: Tensor, x: Tensor) -> Tensor:
    """A vector, shaped to broadcast along the first axis of a tensor with the rank of `x`."""
    return reshape_to(values, (*values.dims, *(1,) * (x.ndim - 1)))


def least_size(indices: Tensor) -> Extent:
    """The least size of an axis that has all of a vector of indices."""
    with on_device_of(indices):
        return item_of(reduction.max(concat([indices, full((1,), -1, indices.dtype)], 0))) + 1


def require_rows(x: Tensor, name: str = "x") -> None:
    require_kind(x, REAL, name)
    if not x.ndim:
        raise InvalidArgument(f"`{name}` has no axes, but must have rows")


def reduce_messages(
    operands: Sequence[Tensor],
    places: str,
    sources: Tensor,
    targets: Tensor,
    count: Extent,
    how: str,
    operation: str = "add",
) -> tuple[Tensor, Tensor]:
    """The reduction of the messages to each of `count` rows, which is 0 for none, and how many they are."""
    require_choice(how, _COMBINERS, "the reduction")
    out = propagate(operands, places, sources, targets, count, _COMBINERS[how], len(operands), operation)
    sizes = propagate([full(targets.dims, 1, DType.INT64)], EDGE, targets, targets, count, "add", 1)
    if how == "MEAN":
        divisors = per_row(as_type(maximum(sizes, 1), out.dtype), out)
        return out / divisors if out.dtype.is_inexact else trunc_divide(out, divisors), sizes
    return out if how == "SUM" else where(per_row(sizes, out) > 0, out, 0), sizes


def reduce_segments(x: Tensor, ids: Tensor, count: Extent, how: str) -> tuple[Tensor, Tensor]:
    """The reduction of the rows that have each of `count` ids, which is 0 for none, and how many they are."""
    require_rows(x)
    ids = checked_index(as_index(ids, "ids"), count)
    return reduce_messages([x], EDGE, ids, ids, count, how)


@composite(widens=True)
def segment_pool(x: Tensor, segment_ids: Tensor, pooltype: str = "SUM") -> tuple[Tensor, Tensor]:
    """A row for each id up to the largest, and as a column the number of rows that went into it."""
    ids = as_index(integer_vector(segment_ids, "segment_ids"))
    require_rows(x)
    if differ(x.dims[0], ids.dims[0]):
        raise InvalidArgument(f"there are {x.dims[0]} rows, but {ids.dims[0]} segment ids")
    count = least_size(ids)
    out, sizes = reduce_segments(x, ids, count, pooltype)
    return out, reshape_to(as_type(sizes, x.dtype), (count, 1))
