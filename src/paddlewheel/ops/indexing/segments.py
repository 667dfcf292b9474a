"""Reductions over groups of rows, as graph networks and sequence models use them."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, Extent, if_negative
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import as_index, checked_index, index_list
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import maximum
from paddlewheel.ops.rules import REAL, require_choice, require_kind, require_rank
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor, item_of

_EXTREMES = {"MAX": "maximum", "MIN": "minimum"}


def per_row(values: Tensor, x: Tensor) -> Tensor:
    """A vector, shaped to broadcast along the first axis of a tensor with the rank of `x`."""
    return reshape_to(values, (*values.dims, *(1,) * (x.ndim - 1)))


def reduce_segments(x: Tensor, ids: Tensor, count: Extent, how: str) -> tuple[Tensor, Tensor]:
    """The reduction of the rows that have each of `count` ids, which is 0 for none, and how many they are."""
    require_kind(x, REAL)
    require_choice(how, ("SUM", "MEAN", *_EXTREMES), "the reduction")
    require_rank(ids, 1, "ids")
    if not x.ndim:
        raise InvalidArgument("`x` must have rows")
    places, dims = [checked_index(as_index(ids, "ids"), count)], (count, *x.dims[1:])
    sizes = put(full((count,), 0, DType.INT64), places, full((), 1, DType.INT64), 0, "add")
    if how in _EXTREMES:
        limits = x.dtype.limits
        worst = full(dims, limits.min if how == "MAX" else limits.max, x.dtype)
        return where(per_row(sizes, x) > 0, put(worst, places, x, 0, _EXTREMES[how]), 0), sizes
    totals = put(full(dims, 0, x.dtype), places, x, 0, "add")
    return totals if how == "SUM" else totals / per_row(as_type(maximum(sizes, 1), x.dtype), x), sizes


@composite(widens=True)
def segment_pool(x: Tensor, segment_ids: Tensor, pooltype: str = "SUM") -> tuple[Tensor, Tensor]:
    """A row for each id up to the largest, and as a column the number of rows that went into it."""
    ids = index_list(as_index(segment_ids, "segment_ids"))
    count = item_of(reduction.max(concat([ids, full((1,), -1, DType.INT64)], 0))) + 1
    out, sizes = reduce_segments(x, ids, count, pooltype)
    return out, reshape_to(as_type(sizes, x.dtype), (count, 1))


@composite(widens=True)
def send_u_recv(
    x: Tensor, src_index: Tensor, dst_index: Tensor, out_size: Dims = (0,), reduce_op: str = "SUM"
) -> tuple[Tensor, Tensor]:
    """What each node of a graph receives along the edges, and from how many.

    There are `out_size` nodes, or as many as `x` has rows if that is not positive.
    """
    sources = checked_index(index_list(as_index(src_index, "src_index")), x.dims[0])
    count = if_negative(out_size[0] - 1, x.dims[0], out_size[0])
    out, sizes = reduce_segments(take(x, [sources], 0), index_list(dst_index), count, reduce_op)
    return out, as_type(sizes, DType.INT32)
