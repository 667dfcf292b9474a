"""Array kernels on CuPy's sorting and searching. Integer keys order NaN and zeros as on the CPU."""

from __future__ import annotations

from typing import Any

import cupy
import numpy as np

from paddlewheel.ops.search.sorting import sort_keys


def top_k_indices(x: Any, count: int, descending: bool) -> Any:
    """The op `ranking`. CuPy's sort is always stable."""
    keys = sort_keys(x)
    return (~keys if descending else keys).argsort()[..., :count]


def run_numbers(lengths: Any, total: int) -> Any:
    """For each of the `total` elements of runs that lie end to end, the number of its run."""
    return cupy.searchsorted(lengths.cumsum(dtype=np.int64), cupy.arange(total, dtype=np.int64), "right")


def _runs_of_equals(keys: Any, is_unique: Any = None) -> tuple[Any, Any, Any]:
    """The sorted order of a vector, where in that order a run of equal keys starts, and each key's run."""
    order, is_first = keys.argsort(), cupy.ones(len(keys), bool)
    ordered, runs = keys[order], cupy.empty_like(order)
    is_first[1:] = ordered[1:] != ordered[:-1]
    if is_unique is not None:
        is_first |= is_unique[order]
    runs[order] = is_first.cumsum(dtype=np.int64) - 1
    return order, is_first, runs


def _row_keys(keys: Any) -> Any:
    """One integer for each row, which sorts as the row does. Each round merges pairs of columns."""
    while (width := keys.shape[1]) > 1:
        ranks = _runs_of_equals(keys.ravel())[2].reshape(keys.shape)
        keys = ranks[:, ::2] * ranks.size
        keys[:, : width // 2] += ranks[:, 1::2]
    return keys.ravel()


def distinct(x: Any, axis: int) -> list[Any]:
    """The op of that name. CuPy's `unique` compares slices in Python."""
    rows = cupy.moveaxis(x, axis, 0).reshape(x.shape[axis], -1)
    has_nan = None
    if x.dtype.kind == "f":  # no NaN equals another
        has_nan = cupy.isnan(rows).any(1) if x.ndim > 1 else cupy.isnan(x)
    order, is_first, inverse = _runs_of_equals(_row_keys(sort_keys(rows)), has_nan)
    starts = cupy.flatnonzero(is_first)
    counts = len(rows) - starts
    counts[:-1] = starts[1:] - starts[:-1]
    return [order[starts], inverse, counts]
