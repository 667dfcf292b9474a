"""Removing duplicates. As in Paddle, no gradient flows through it."""

from __future__ import annotations

from itertools import compress
from typing import Any

from paddle._arguments import DTypeLike, as_axes
from paddle._keywords import also_named
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ops.casting import assign
from paddlewheel.ops.search import sets
from paddlewheel.ops.shape.views import detach
from paddlewheel.tensor.tensor import Tensor

__all__ = ["unique", "unique_consecutive"]


@also_named(input="x", dim="axis")
def unique(
    x: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    sorted: bool = True,
    name: str | None = None,
) -> Any:
    """The distinct elements, or entries of `axis`, in ascending order. As in Paddle, `sorted` is only a hint.

    On request there follow: where each first occurs, which of them each original one is, and their counts.
    """
    wanted = bool(return_index), bool(return_inverse), bool(return_counts)
    out, *others = sets.unique(detach(x), *wanted, as_axes(axis), as_dtype(dtype), True)
    if 0 in x.dims:
        out = assign(detach(x))
    return (out, *compress(others, wanted)) if any(wanted) else out


@also_named(input="x", dim="axis")
def unique_consecutive(
    x: Tensor,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Any:
    """The first of each run of equal elements, or entries of `axis`.

    On request there follow: which run each original one is in, and the runs' lengths.
    """
    wanted = bool(return_inverse), bool(return_counts)
    out, *others = sets.unique_consecutive(detach(x), *wanted, as_axes(axis), as_dtype(dtype))
    return (out, *compress(others, wanted)) if any(wanted) else out
