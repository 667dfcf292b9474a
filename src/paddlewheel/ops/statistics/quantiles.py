"""Medians and quantiles. Each sorts the elements on the reduced axes as one row, and picks from it."""

from __future__ import annotations

import math
from typing import NamedTuple

from paddlewheel.ir.dims import Dims, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_inexact, as_precise, as_type
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.gather import take_along_axis
from paddlewheel.ops.indexing.slicing import without_axes
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import lerp, maximum
from paddlewheel.ops.math.logic import isfinite, isnan
from paddlewheel.ops.math.reduction import Axes, reduce_max, reduced_axes
from paddlewheel.ops.math.rounding import ceil, floor, rint
from paddlewheel.ops.rules import REAL, require_choice, require_kind
from paddlewheel.ops.search.sorting import ranking
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import reshape_to, transpose
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_ROUNDINGS = {"lower": floor, "higher": ceil, "nearest": rint}


class _SortedRows(NamedTuple):
    """The elements as one row for each result, with the order that sorts each row."""

    elements: Tensor
    """A matrix. Floats have one more column, of NaN, so that even a row without numbers has an answer."""
    order: Tensor
    valid_count: Tensor
    """How many elements of each row are not NaN, as a column."""
    answers_nan: Tensor
    result_dims: Dims

    def place(self, rank: Tensor) -> Tensor:
        """Where the elements with these ranks are; where the answer is NaN, the place of the first NaN."""
        return take_along_axis(self.order, where(self.answers_nan, self.valid_count, rank), 1)

    def pick(self, rank: Tensor) -> Tensor:
        return take_along_axis(self.elements, self.place(as_type(rank, DType.INT64)), 1)


def _sorted_rows(x: Tensor, axis: Axes, keepdim: bool, skips_nan: bool) -> _SortedRows:
    require_kind(x, REAL)
    axes = reduced_axes(x, axis)
    kept = without_axes(x.dims, axes)
    count, length = product(kept), product(x.dims[index] for index in axes)
    moved = transpose(x, (*(index for index in range(x.ndim) if index not in axes), *axes))
    elements = reshape_to(moved, (count, length))
    valid_count = reduction.sum(~isnan(elements), (1,), None, True)
    if x.dtype.is_inexact:
        elements = concat([elements, full((count, 1), math.nan, x.dtype)], 1)
    return _SortedRows(
        elements,
        ranking(elements, elements.dims[1], False),
        valid_count,
        valid_count < maximum(full((), 1 if skips_nan else length, DType.INT64), 1),
        tuple(1 if index in axes else size for index, size in enumerate(x.dims)) if keepdim else kept,
    )


def _shared_among_equals(elements: Tensor, middle: Tensor) -> Tensor:
    """The same value, whose gradient goes evenly to the elements that equal it, if there are any."""
    equal = elements == middle
    return where(
        reduction.any_(equal, (1,), True), reduce_max(where(equal, elements, -math.inf), (1,)), middle
    )


def _median(x: Tensor, axis: Axes, keepdim: bool, mode: str, skips_nan: bool) -> tuple[Tensor, Tensor]:
    require_choice(mode, ("avg", "min"), "mode")
    rows = _sorted_rows(as_inexact(x) if mode == "avg" else x, axis, keepdim, skips_nan)
    lower, upper = (rows.valid_count - 1) // 2, rows.valid_count // 2
    ranks = concat([lower, upper], 1) if mode == "avg" else lower
    middle = rows.pick(lower)
    if mode == "avg":
        middle = middle * 0.5 + rows.pick(upper) * 0.5
    if (mode == "avg" or not axis or len(axis) == x.ndim > 1) and middle.dtype.is_inexact:
        middle = _shared_among_equals(rows.elements, middle)
    places = where(rows.answers_nan, -1, rows.place(ranks)) if skips_nan else rows.place(ranks)
    return reshape_to(middle, rows.result_dims), reshape_to(places, rows.result_dims + (2,) * (mode == "avg"))


@composite(widens=True)
def median(x: Tensor, axis: Axes = (), keepdim: bool = True, mode: str = "avg") -> tuple[Tensor, Tensor]:
    """The median and its position; with "avg", the positions of both middle elements on a further axis."""
    return _median(x, axis, keepdim, mode, skips_nan=False)


@composite(widens=True)
def nanmedian(x: Tensor, axis: Axes = (), keepdim: bool = True, mode: str = "avg") -> tuple[Tensor, Tensor]:
    """As `median`. Where all elements are NaN, the position is -1."""
    return _median(x, axis, keepdim, mode, skips_nan=True)


def _interpolate(low: Tensor, high: Tensor, weight: Tensor) -> Tensor:
    """As `lerp`, but an infinite end gives an infinity where that gives NaN."""
    mixed = where(weight == 0, low, low * (1 - weight) + high * weight)
    return where(isfinite(high - low), lerp(low, high, weight), mixed)


@composite(internal=True, inline=True)
def quantile(x: Tensor, q: Tensor, axis: Axes, keepdim: bool, interpolation: str, skips_nan: bool) -> Tensor:
    """The elements at rank `q * (count - 1)`, interpolated. The axis of `q`, if it has one, comes first."""
    require_choice(interpolation, ("linear", "midpoint", *_ROUNDINGS), "interpolation")
    if q.ndim > 1 or q.dims == (0,):
        raise InvalidArgument(f"`q` has shape {list(q.dims)}, but must be a number or a list of some")
    x = as_inexact(x)
    rows = _sorted_rows(as_precise(x), axis, keepdim, skips_nan)
    share = checked(as_type(q, DType.FLOAT64), (q >= 0) & (q <= 1), "`q` must be in the range [0, 1]")
    rank = reshape_to(share, (1, product(q.dims))) * (rows.valid_count - 1)
    if interpolation in _ROUNDINGS:
        out = rows.pick(_ROUNDINGS[interpolation](rank))
    else:
        low, high = rows.pick(floor(rank)), rows.pick(ceil(rank))
        weight = rank - floor(rank) if interpolation == "linear" else full((), 0.5, low.dtype)
        out = _interpolate(low, high, as_type(weight, low.dtype))
    out = where(full((), product(x.dims), DType.INT64) == 0, 0, out)  # Paddle's quantile of nothing
    return reshape_to(transpose(as_type(out, x.dtype), (1, 0)), q.dims + rows.result_dims)
