"""Sums, products and extrema over axes. `axis=None` means all of them."""

from __future__ import annotations

from paddle._arguments import AxesLike, DTypeLike, as_axes, in_dtype, require_tensor
from paddle._keywords import reduction_keywords
from paddle.tensor.inplace import into
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.logic import isnan
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "all",
    "amax",
    "amin",
    "any",
    "count_nonzero",
    "logsumexp",
    "max",
    "min",
    "nanmean",
    "nansum",
    "prod",
    "reduce_as",
    "sum",
]


@reduction_keywords
def sum(
    x: Tensor,
    axis: AxesLike = None,
    dtype: DTypeLike | None = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The sum, computed in `dtype`. Integers and bools are counted in int64 by default."""
    if isinstance(dtype, bool):  # PyTorch's order: sum(x, dim, keepdim)
        dtype, keepdim = None, dtype
    return into(out, reduction.sum(x, as_axes(axis), None if dtype is None else as_dtype(dtype), keepdim))


@reduction_keywords
def prod(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    dtype: DTypeLike | None = None,
    out: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The product, computed in `dtype`."""
    return into(out, reduction.prod(in_dtype(x, dtype), as_axes(axis), keepdim))


def max(x: Tensor, axis: AxesLike = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The largest element. Equal ones share the gradient."""
    return reduction.max(x, as_axes(axis), keepdim)


def min(x: Tensor, axis: AxesLike = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The smallest element. Equal ones share the gradient."""
    return reduction.min(x, as_axes(axis), keepdim)


@reduction_keywords
def amax(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The largest element. Equal ones share the gradient."""
    return into(out, reduction.amax(x, as_axes(axis), keepdim))


@reduction_keywords
def amin(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The smallest element. Equal ones share the gradient."""
    return into(out, reduction.amin(x, as_axes(axis), keepdim))


@reduction_keywords
def any(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Whether some element is not zero."""
    return into(out, reduction.any_(x, as_axes(axis), keepdim))


@reduction_keywords
def all(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Whether no element is zero."""
    return into(out, reduction.all_(x, as_axes(axis), keepdim))


@reduction_keywords
def logsumexp(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """`log(sum(exp(x)))`, without overflow."""
    return into(out, reduction.logsumexp(x, as_axes(axis), keepdim))


@reduction_keywords
def count_nonzero(x: Tensor, axis: AxesLike = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """How many elements are not zero."""
    require_tensor("count_nonzero", x)
    return reduction.sum(x != 0, as_axes(axis), None, keepdim)


@reduction_keywords
def nansum(
    x: Tensor,
    axis: AxesLike = None,
    dtype: DTypeLike | None = None,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """`sum`, with NaN as zero."""
    require_tensor("nansum", x)
    return sum(where(isnan(x), 0, x), axis, dtype, keepdim)


@reduction_keywords
def nanmean(x: Tensor, axis: AxesLike = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The mean of the elements that are not NaN."""
    return reduction.nanmean(x, as_axes(axis), keepdim)


def reduce_as(x: Tensor, target: Tensor, name: str | None = None) -> Tensor:
    """Sum down to the shape of `target`, which must broadcast to that of `x`."""
    return reduction.reduce_as(x, target)
