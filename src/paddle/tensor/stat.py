"""Means, spreads, medians and quantiles."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddle._arguments import AxesLike, DTypeLike, as_axes, in_dtype, require_tensor
from paddle._keywords import reduction_keywords
from paddle.tensor.inplace import into
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type, as_wide, integers_as_float32
from paddlewheel.ops.math import reduction
from paddlewheel.ops.rules import TRUNCATING
from paddlewheel.ops.shape import sizes
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.ops.statistics import quantiles, variance
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor, from_array, on_device_of

__all__ = ["mean", "median", "nanmedian", "nanquantile", "numel", "quantile", "std", "var"]


@reduction_keywords
def mean(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    dtype: DTypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """The mean, computed in `dtype`. That of bools, int32 or int64 is cast back to their dtype."""
    return into(out, reduction.mean(in_dtype(x, dtype), as_axes(axis), keepdim))


@reduction_keywords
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
        correction = int(bool(unbiased))
    return into(out, variance.variance(x, as_axes(axis), keepdim, correction))


@reduction_keywords
def std(
    x: Tensor, axis: AxesLike = None, unbiased: bool = True, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """The square root of `var`."""
    return variance.deviation(x, as_axes(axis), keepdim, int(unbiased is None or bool(unbiased)))


def numel(x: Tensor, name: str | None = None) -> Tensor:
    """The number of elements, as a 0-D int64 tensor."""
    return sizes.numel(x)


def _lower_under_torch_keywords(function: Callable[..., Any]) -> Callable[..., Any]:
    """A caller who writes `input=` or `dim=` expects PyTorch's median, the lower of two."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if ("input" in kwargs or "dim" in kwargs) and len(args) < 4:
            kwargs.setdefault("mode", "min")
        return function(*args, **kwargs)

    return call


@_lower_under_torch_keywords
@reduction_keywords
def median(
    x: Tensor,
    axis: int | None = None,
    keepdim: bool = False,
    mode: str = "avg",
    name: str | None = None,
    *,
    out: Any = None,
) -> Any:
    """The middle element; of two, their mean ("avg") or the lower ("min"). NaN if any element is.

    With "min" and an axis, the positions are returned too.
    """
    require_tensor("median", x)
    if type(axis) is not int and isinstance(axis, Sequence):
        raise InvalidArgument(f"`axis` is {axis}, but must be one integer or None", "median")
    found = quantiles.median(
        as_wide(integers_as_float32(x)) if mode == "avg" else x, as_axes(axis), keepdim, mode
    )
    if mode == "avg" or axis is None:
        return into(out, found[0])
    return tuple(map(into, out or (None, None), found))


@reduction_keywords
def nanmedian(
    x: Tensor, axis: AxesLike = None, keepdim: bool = False, mode: str = "avg", name: str | None = None
) -> Any:
    """`median` of the elements that are not NaN. Positions come with "min" and an axis that is no list."""
    is_listed = isinstance(axis, Sequence)
    if is_listed and not axis:
        raise InvalidArgument("the list of axes must not be empty", "nanmedian")
    if mode == "avg" and isinstance(x, Tensor) and x.dtype in TRUNCATING:
        return as_type(nanmedian(as_type(x, DType.FLOAT64), axis, keepdim), x.dtype)
    found = quantiles.nanmedian(x, as_axes(axis), keepdim, mode)
    return found[0] if mode == "avg" or axis is None or is_listed else found


def _as_quantiles(x: Tensor, q: float | Sequence[float] | Tensor) -> Tensor:
    """`q` as a tensor. As in Paddle, a list of one number counts as that number."""
    if not isinstance(q, Tensor | Sequence | int | float | np.number | np.ndarray) or isinstance(q, str):
        raise InvalidType(f"`q` must be a number, a list or a Tensor, but got {type(q).__name__}", "quantile")
    require_tensor("quantile", x)
    with on_device_of(x):
        quantiles = q if isinstance(q, Tensor) else from_array(np.array(q, np.float64))
    return reshape_to(quantiles, ()) if quantiles.dims == (1,) else quantiles


@reduction_keywords
def quantile(
    x: Tensor,
    q: float | Sequence[float] | Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    interpolation: str = "linear",
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The value below which lies the share `q` of the elements. Several shares give a new first axis.

    Between two elements, `interpolation` is "linear", "lower", "higher", "midpoint" or "nearest".
    """
    return into(out, quantiles.quantile(x, _as_quantiles(x, q), as_axes(axis), keepdim, interpolation, False))


@reduction_keywords
def nanquantile(
    x: Tensor,
    q: float | Sequence[float] | Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    interpolation: str = "linear",
    name: str | None = None,
) -> Tensor:
    """`quantile` of the elements that are not NaN."""
    return quantiles.quantile(x, _as_quantiles(x, q), as_axes(axis), keepdim, interpolation, True)
