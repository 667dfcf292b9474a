"""Means and spreads."""

from __future__ import annotations

from paddle._arguments import AxesLike, DTypeLike, as_axes
from paddle._keywords import also_named
from paddle.tensor.inplace import into
from paddlewheel.core.dtypes import as_dtype
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops import creation, reduction
from paddlewheel.ops.rules import as_type

__all__ = ["mean", "numel", "std", "var"]


@also_named(input="x", dim="axis")
def mean(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    dtype: DTypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """The mean, computed in `dtype`. That of integers is a float."""
    return into(
        out, reduction.mean(x if dtype is None else as_type(x, as_dtype(dtype)), as_axes(axis), keepdim)
    )


@also_named(input="x", dim="axis")
def var(
    x: Tensor,
    axis: AxesLike = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    correction: float = 1,
    out: Tensor | None = None,
) -> Tensor:
    """The squared deviations from the mean, divided by their count less `correction` (1 if `unbiased`)."""
    if unbiased is not None:
        if correction != 1:
            raise InvalidArgument("give `unbiased` or `correction`, not both", "var")
        correction = int(unbiased)
    return into(out, reduction.variance(x, as_axes(axis), keepdim, correction))


def std(
    x: Tensor, axis: AxesLike = None, unbiased: bool = True, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """The square root of `var`."""
    return reduction.deviation(x, as_axes(axis), keepdim, int(unbiased))


def numel(x: Tensor, name: str | None = None) -> Tensor:
    """The number of elements, as a 0-D int64 tensor."""
    return creation.numel(x)
