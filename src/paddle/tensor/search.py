"""Finding, ordering and choosing elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from paddle._arguments import DTypeLike, SizeLike, as_axis, as_count, require_tensor
from paddle._keywords import also_named
from paddle.tensor._elementwise import have_one_dtype
from paddle.tensor.inplace import into, skips_write
from paddlewheel.ir.dtypes import DType, Kind, as_dtype, default_float, promote
from paddlewheel.ops import elementwise
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.indexing.gather import take_along_axis
from paddlewheel.ops.random.top_p import nucleus_draw
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.ops.search import searching
from paddlewheel.ops.search import sorting as ops
from paddlewheel.ops.shape.concat_split import unstack
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.mutation import in_place
from paddlewheel.tensor.tensor import Operand, Tensor

__all__ = [
    "argmax",
    "argmin",
    "argsort",
    "argwhere",
    "bucketize",
    "kthvalue",
    "mode",
    "msort",
    "nonzero",
    "searchsorted",
    "sort",
    "top_p_sampling",
    "topk",
    "where",
    "where_",
]


class TopKRetType(NamedTuple):
    values: Tensor
    indices: Tensor


@also_named(input="x", dim="axis")
def argmax(
    x: Tensor,
    axis: SizeLike | None = None,
    keepdim: bool = False,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor:
    """The position of the first maximum on an axis or in the flattened tensor. NaN is passed over."""
    return searching.argmax(x, 0 if axis is None else as_axis(axis), keepdim, axis is None, as_dtype(dtype))


@also_named(input="x", dim="axis")
def argmin(
    x: Tensor,
    axis: SizeLike | None = None,
    keepdim: bool = False,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor:
    """The position of the first minimum on an axis or in the flattened tensor. NaN is passed over."""
    return searching.argmin(x, 0 if axis is None else as_axis(axis), keepdim, axis is None, as_dtype(dtype))


def sort(
    x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False, name: str | None = None
) -> Tensor:
    """The elements in order along an axis. NaN is the largest."""
    return ops.argsort(x, as_axis(axis), descending, stable)[0]


def msort(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`sort` along the first axis."""
    return into(out, sort(input, 0))


@also_named(input="x", dim="axis")
def argsort(
    x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False, name: str | None = None
) -> Tensor:
    """The positions that `sort` reads. Equal elements always keep their order."""
    return ops.argsort(x, as_axis(axis), descending, stable)[1]


@also_named(input="x", dim="axis")
def topk(
    x: Tensor,
    k: SizeLike,
    axis: int | None = None,
    largest: bool = True,
    sorted: bool = True,
    name: str | None = None,
    *,
    out: tuple[Tensor, Tensor] | None = None,
) -> TopKRetType:
    """The `k` largest or smallest elements along an axis, by default the last, and their positions."""
    found = ops.topk(x, as_count(k), -1 if axis is None else as_axis(axis), largest, sorted)
    return TopKRetType._make(map(into, out, found) if out else found)


def kthvalue(
    x: Tensor, k: SizeLike, axis: int | None = None, keepdim: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The `k`-th smallest element along an axis, by default the last, and its position."""
    return ops.kthvalue(x, as_count(k), -1 if axis is None else as_axis(axis), bool(keepdim))


def mode(x: Tensor, axis: int = -1, keepdim: bool = False, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The commonest element along an axis, or the smallest of those, and its last position."""
    return ops.mode(x, as_axis(axis), bool(keepdim))


@also_named(input="values")
def searchsorted(
    sorted_sequence: Tensor,
    values: Tensor,
    out_int32: bool = False,
    right: bool = False,
    name: str | None = None,
    *,
    side: str | None = None,
    out: Tensor | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Where each value fits into a sorted last axis: before its equals, or with `right` after them.

    As in Paddle, a value that is not finite goes last, even -inf.
    `sorter` holds the positions that sort a sequence which is not sorted yet.
    """
    require_choice(side, (None, "right") if right else (None, "left", "right"), "side")
    if sorter is not None:
        sorted_sequence = take_along_axis(sorted_sequence, sorter, -1)
    places = searching.insertion_points(
        sorted_sequence, values, bool(out_int32), bool(right) or side == "right"
    )
    return into(out, places)


@also_named(input="x", boundaries="sorted_sequence")
def bucketize(
    x: Tensor,
    sorted_sequence: Tensor,
    out_int32: bool = False,
    right: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """`searchsorted` in one sequence, with the values first."""
    require_tensor("bucketize", sorted_sequence, "sorted_sequence")
    require_rank(sorted_sequence, 1, "sorted_sequence")
    return searchsorted(sorted_sequence, x, out_int32, right, out=out)


def top_p_sampling(
    x: Tensor,
    ps: Tensor,
    threshold: Tensor | None = None,
    topp_seed: Tensor | None = None,
    seed: int = -1,
    k: int = 0,
    mode: str = "truncated",
    return_top: bool = False,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """For each row of probabilities, one drawn from the likeliest that add up to `ps`, and its position.

    Those below `threshold` are left out, except the likeliest. `topp_seed` has a seed for each row.
    With `return_top`, the results of `topk(x, k)` follow.
    """
    require_choice(mode, ("truncated", "non-truncated"), "mode")
    ids = nucleus_draw(x, ps, threshold, topp_seed, max(as_axis(seed) + 1, 0), mode == "truncated")
    return take_along_axis(x, ids, 1), ids, *(topk(x, k) if return_top else ())


def argwhere(input: Tensor) -> Tensor:
    """One row of coordinates for each element that is not zero."""
    return searching.nonzero(input)


@also_named(input="x")
def nonzero(x: Tensor, as_tuple: bool = False, *, out: Tensor | None = None) -> Any:
    """The coordinates of the elements that are not zero: one row each, or one tensor for each axis."""
    rows = into(out, searching.nonzero(x))
    return unstack(rows, 1) if as_tuple else rows


@also_named(input="x", other="y")
def where(
    condition: Tensor,
    x: Operand | None = None,
    y: Operand | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Any:
    """`x` where `condition` is true and `y` elsewhere; without them, `nonzero(condition, as_tuple=True)`."""
    if x is None and y is None:
        return nonzero(condition, as_tuple=True, out=out)
    if x is None or y is None:
        raise InvalidArgument("needs both `x` and `y`, or neither", "where")
    return into(out, elementwise.where(condition, *_in_widest_float(x, y)))


def _in_widest_float(*choices: Operand) -> Sequence[Operand]:
    """As in Paddle, and unlike in arithmetic, a 0-D tensor or a Python float widens the other choice."""
    if have_one_dtype(choices):
        return choices
    first, second = map(_float_dtype, choices)
    if first is None or second is None or first is second:
        return choices
    widest = promote(first, second)
    return [as_type(x, widest) if isinstance(x, Tensor) else x for x in choices]


def _float_dtype(choice: Operand) -> DType | None:
    if isinstance(choice, Tensor) and choice.dtype.kind is Kind.FLOAT:
        return default_float() if choice._is_number else choice.dtype
    return default_float() if isinstance(choice, float) else None


def where_(
    condition: Tensor, x: Tensor | None = None, y: Operand | None = None, name: str | None = None
) -> Tensor:
    """`where`, written into `x`."""
    if not isinstance(x, Tensor) or y is None:
        raise InvalidArgument("needs a Tensor `x` to write into, and `y`", "where_")
    if skips_write("where_"):
        return elementwise.where(condition, x, y)
    return in_place(lambda kept, other: elementwise.where(condition, kept, other), x, y)
