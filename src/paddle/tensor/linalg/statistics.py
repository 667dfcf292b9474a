"""Covariances and histograms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle._arguments import SizeLike, as_axis, as_extent, require_tensor
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.statistics import covariance, histograms
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


def cov(
    x: Tensor,
    rowvar: bool = True,
    ddof: bool = True,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The covariances of the rows, or without `rowvar` of the columns. With `ddof` they are unbiased.

    `fweights` says how often each observation occurs, and `aweights` how much it matters.
    """
    return covariance.cov(x, bool(rowvar), int(ddof), fweights, aweights)


def corrcoef(x: Tensor, rowvar: bool = True, name: str | None = None) -> Tensor:
    """Pearson's correlations of the rows, or without `rowvar` of the columns."""
    return covariance.corrcoef(x, bool(rowvar))


def bincount(
    x: Tensor, weights: Tensor | None = None, minlength: SizeLike = 0, name: str | None = None
) -> Tensor:
    """How often each integer from 0 up occurs in a vector, or the sum of its weights."""
    return histograms.bincount(x, weights, as_extent(minlength))


def histogram(
    input: Tensor,
    bins: int = 100,
    min: float = 0.0,
    max: float = 0.0,
    weight: Tensor | None = None,
    density: bool = False,
    name: str | None = None,
) -> Tensor:
    """Counts in equal bins from `min` to `max`, or over the data's range if they are equal.

    With `weight` or `density` the result is float32.
    """
    return histograms.histogram(input, weight, as_axis(bins), float(min), float(max), bool(density))


def histogram_bin_edges(
    input: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0, name: str | None = None
) -> Tensor:
    """The edges of the bins of `histogram`, in float32."""
    given = None if min == max == 0 else (float(min), float(max))
    return histograms.bin_edges(input, as_axis(bins), given, DType.FLOAT32)


def histogramdd(
    x: Tensor,
    bins: int | Sequence[int] | Sequence[Tensor] = 10,
    ranges: Sequence[float] | None = None,
    density: bool = False,
    weights: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, list[Tensor]]:
    """The histogram of points whose coordinates are on the last axis, and its edges on each axis.

    `bins` gives numbers of equal bins, or their edges. `ranges` lists the two ends of each axis in turn.
    """
    require_tensor("histogramdd", x)
    if x.ndim < 2 or not isinstance(rank := x.dims[-1], int) or not rank:
        raise InvalidArgument(
            f"`x` has shape {list(x.dims)}, but must hold rows of known length", "histogramdd"
        )
    per_axis: list[Any] = list(bins) if isinstance(bins, Sequence) else [as_axis(bins)] * rank
    ends = None if ranges is None else [float(end) for end in ranges]
    if len(per_axis) != rank or (ends is not None and len(ends) != 2 * rank):
        raise InvalidArgument(f"{rank} coordinates need {rank} `bins` and {2 * rank} `ranges`", "histogramdd")
    spans = [None] * rank if ends is None else list(zip(ends[::2], ends[1::2]))
    wanted = tuple(entry if isinstance(entry, Tensor) else as_axis(entry) for entry in per_axis)
    counts, *edges = histograms.histogramdd(x, wanted, spans, bool(density), weights)
    return counts, edges
