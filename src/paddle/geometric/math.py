"""Reductions over the rows that share a segment id. The result has a row for each id up to the largest."""

from __future__ import annotations

from paddlewheel.ops.indexing.segments import segment_pool
from paddlewheel.tensor.tensor import Tensor


def segment_sum(data: Tensor, segment_ids: Tensor, name: str | None = None) -> Tensor:
    """The sum of each segment's rows, or 0 if it has none."""
    return segment_pool(data, segment_ids, "SUM")[0]


def segment_mean(data: Tensor, segment_ids: Tensor, name: str | None = None) -> Tensor:
    """The mean of each segment's rows, or 0 if it has none."""
    return segment_pool(data, segment_ids, "MEAN")[0]


def segment_min(data: Tensor, segment_ids: Tensor, name: str | None = None) -> Tensor:
    """The minimum of each segment's rows, or 0 if it has none."""
    return segment_pool(data, segment_ids, "MIN")[0]


def segment_max(data: Tensor, segment_ids: Tensor, name: str | None = None) -> Tensor:
    """The maximum of each segment's rows, or 0 if it has none."""
    return segment_pool(data, segment_ids, "MAX")[0]
