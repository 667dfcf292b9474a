"""Counting elements into bins. A bin holds its lower edge, and the last one its upper edge too."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Dims, Extent, below, product, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_inexact, as_type
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.creation.ranges import linspace
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import put
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import minimum
from paddlewheel.ops.math.logic import isfinite
from paddlewheel.ops.rules import INTEGER, REAL, require_kind, require_rank, require_shape
from paddlewheel.ops.search.searching import searchsorted
from paddlewheel.ops.shape.concat_split import concat, unbind
from paddlewheel.ops.shape.views import detach, narrow, raveled, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor

Range = tuple[float, float] | None


def _largest(x: Tensor, at_least: float) -> Tensor:
    return reduction.max(concat([raveled(x), full((1,), at_least, x.dtype)]))


def _bin_totals(places: Tensor, weights: Tensor | None, length: Extent) -> Tensor:
    """How often each place occurs, or the sum of its weights in double precision."""
    if weights is None:
        amounts = full((), 1, DType.INT64)
    elif shapes_differ(weights.dims, places.dims):
        raise InvalidArgument(f"the weights have shape {list(weights.dims)}, but need {list(places.dims)}")
    else:
        require_kind(weights, REAL, "weights")
        amounts = as_type(weights, DType.FLOAT64)
    return put(full((length,), 0, amounts.dtype), [places], amounts, 0, "add")


def _outer_edges(x: Tensor, bins: int, given: Range, margin: float = 0.5) -> tuple[Tensor, Tensor]:
    """The outer edges in float64: those given, or the data's. If they are equal, `margin` parts them."""
    require_kind(x, REAL, "input")
    if bins < 1:
        raise InvalidArgument(f"`bins` is {bins}, but must be at least 1")
    if given is None:
        data = as_type(detach(x), DType.FLOAT64)
        low, high = -_largest(-data, -math.inf), _largest(data, -math.inf)
        low, high = where(low > high, 0, low), where(low > high, 1, high)
    elif given[0] > given[1]:
        raise InvalidArgument(f"the range starts at {given[0]}, so it cannot end at {given[1]}")
    else:  # rounded as the data are, so that an element equal to an end is inside
        precision = x.dtype if x.dtype.is_inexact else DType.FLOAT64
        low, high = (as_type(full((), end, precision), DType.FLOAT64) for end in given)
    is_point = checked(as_type(low == high, DType.FLOAT64), isfinite(high - low), "the range must be finite")
    return low - is_point * margin, high + is_point * margin


@primitive(internal=True)
def occurrences(x: Tensor, minlength: Extent) -> TensorType:
    """How often each natural number occurs in a vector of int64."""
    return TensorType((UNKNOWN,), DType.INT64)


@occurrences.kernel
def _(x: Array, minlength: int) -> Array:
    largest = int(x.view(np.uint64).max()) if x.size else 0
    if largest >= 2**63:
        raise InvalidArgument("`x` must not be negative", "bincount")
    require_shape((max(largest + 1, minlength),))
    return np.bincount(x, None, minlength).astype(np.int64, copy=False)


@composite()
def bincount(x: Tensor, weights: Tensor | None, minlength: Extent = 0) -> Tensor:
    require_kind(x, INTEGER)
    require_rank(x, 1)
    if below(minlength, 0):
        raise InvalidArgument(f"`minlength` is {minlength}, but must not be negative")
    places = as_type(x, DType.INT64)
    counts = occurrences(places, minlength)
    if weights is None:
        return counts
    totals = _bin_totals(places, weights, counts.dims[0])
    return as_type(totals, weights.dtype) if weights.dtype.is_inexact else totals


@composite()
def histogram(
    input: Tensor,
    weight: Tensor | None,
    bins: int = 100,
    min: float = 0.0,
    max: float = 0.0,
    density: bool = False,
) -> Tensor:
    """Counts in `bins` equal bins from `min` to `max`, or over the data's range if those are equal.

    As in Paddle, the ends are rounded to float32, or truncated for integers, and float32 data is binned in
    float32. That decides the bin of an element at an edge.
    """
    ends = [float(np.float32(end) if input.dtype.is_inexact else np.trunc(end)) for end in (min, max)]
    span = _outer_edges(input, bins, None if ends[0] == ends[1] else (ends[0], ends[1]), margin=1)
    precision = DType.FLOAT32 if input.dtype is DType.FLOAT32 else DType.FLOAT64
    x, low, high = (as_type(each, precision) for each in (detach(input), *span))
    places = where((x >= low) & (x <= high), minimum((x - low) * bins / (high - low), bins - 1), bins)
    totals = narrow(_bin_totals(as_type(places, DType.INT64), weight, bins + 1), 0, 0, bins)
    if density:
        total = where(full((), product(x.dims), DType.INT64) == 0, 1, reduction.sum(totals))
        totals = totals * (bins / (high - low)) / total
    return totals if weight is None and not density else as_type(totals, DType.FLOAT32)


@composite(internal=True, inline=True)
def bin_edges(x: Tensor, bins: int, given: Range, dtype: DType) -> Tensor:
    return linspace(*_outer_edges(x, bins, given), bins + 1, dtype)


def _given_edges(edges: Tensor, dtype: DType) -> Tensor:
    if edges.ndim != 1 or below(edges.dims[0], 2):
        raise InvalidArgument(f"bin edges have shape {list(edges.dims)}, but must be a vector of at least 2")
    return checked(as_type(edges, dtype), _widths(edges) > 0, "bin edges must increase")


def _widths(edges: Tensor) -> Tensor:
    count = edges.dims[0] - 1
    return narrow(edges, 0, 1, count) - narrow(edges, 0, 0, count)


@composite(internal=True, inline=True, widens=True)
def histogramdd(
    x: Tensor, bins: tuple[int | Tensor, ...], ranges: Sequence[Range], density: bool, weights: Tensor | None
) -> tuple[Tensor, ...]:
    """The histogram, then the edges on each axis. `bins` and `ranges` have an entry for each coordinate."""
    require_kind(x, REAL)
    x, all_edges = as_inexact(detach(x)), []
    counts: Dims = ()
    places, inside, volumes = full((), 0, DType.INT64), full((), True, DType.BOOL), full((), 1, x.dtype)
    for values, wanted, given in zip(unbind(x, -1), bins, ranges):
        if isinstance(wanted, Tensor):
            edges = _given_edges(wanted, x.dtype)
        else:
            edges = bin_edges(values, wanted, given, x.dtype)
        count = edges.dims[0] - 1
        passed = searchsorted(narrow(edges, 0, 0, count), values, False, True)
        last = reshape_to(narrow(edges, 0, count, 1), ())
        places, inside = places * count + passed - 1, inside & (passed > 0) & (values <= last)
        volumes = reshape_to(volumes, (*counts, 1)) * _widths(edges)
        counts += (count,)
        all_edges.append(edges)
    size = product(counts)
    totals = _bin_totals(where(inside, places, full((), size, DType.INT64)), weights, size + 1)
    totals = reshape_to(as_type(narrow(totals, 0, 0, size), x.dtype), counts)
    return totals / reduction.sum(totals) / volumes if density else totals, *all_edges
