"""Sums, products and extrema over axes. `axis=None` means all of them."""

from __future__ import annotations

from paddle._arguments import AxesLike, DTypeLike, SizeLike, as_axes, as_axis
from paddle._keywords import also_named
from paddle.tensor.inplace import in_place_form, into
from paddlewheel.core.dtypes import DType, as_dtype
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops import reduction
from paddlewheel.ops.rules import as_type

__all__ = ["all", "amax", "amin", "any", "cumsum", "cumsum_", "logsumexp", "max", "min", "prod", "sum"]


@also_named(input="x", dim="axis")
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


@also_named(input="x", dim="axis")
def prod(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    dtype: DTypeLike | None = None,
    out: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The product, computed in `dtype`."""
    return into(
        out, reduction.prod(x if dtype is None else as_type(x, as_dtype(dtype)), as_axes(axis), keepdim)
    )


def max(x: Tensor, axis: AxesLike = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The largest element. Equal ones share the gradient."""
    return reduction.max(x, as_axes(axis), keepdim)


def min(x: Tensor, axis: AxesLike = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The smallest element. Equal ones share the gradient."""
    return reduction.min(x, as_axes(axis), keepdim)


@also_named(input="x", dim="axis")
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


@also_named(input="x", dim="axis")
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


@also_named(input="x", dim="axis")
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


@also_named(input="x", dim="axis")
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


@also_named(input="x", dim="axis")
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


@also_named(input="x", dim="axis")
def cumsum(
    x: Tensor,
    axis: SizeLike | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The running sum along `axis`, or over all elements in a row. Integers count in int64 by default."""
    if dtype is None:
        dtype = x.dtype if x.dtype.is_inexact else DType.INT64
    terms = as_type(x, as_dtype(dtype))
    return into(out, reduction.cumsum(terms, -1 if axis is None else as_axis(axis), axis is None))


cumsum_ = in_place_form(cumsum)
