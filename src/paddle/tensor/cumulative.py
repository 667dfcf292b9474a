"""Running totals, differences and integrals along an axis. A total with no axis runs over all elements."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddle._arguments import DTypeLike, SizeLike, as_axis, in_dtype, require_tensor, require_tensors
from paddle._keywords import also_named
from paddle.tensor.inplace import in_place_form, into
from paddlewheel.ir.dims import differ, larger, shapes_differ
from paddlewheel.ir.dtypes import DType, Kind, as_dtype
from paddlewheel.ops.casting import as_type, assign
from paddlewheel.ops.math import cumulative as ops
from paddlewheel.ops.math import reduction
from paddlewheel.ops.rules import with_size
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.manipulation import existing_axis
from paddlewheel.ops.shape.views import narrow, raveled, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.mutation import transform, write
from paddlewheel.tensor.tensor import Operand, Tensor

__all__ = [
    "cummax",
    "cummin",
    "cumprod",
    "cumprod_",
    "cumsum",
    "cumsum_",
    "cumulative_trapezoid",
    "diff",
    "logcumsumexp",
    "trapezoid",
]


def _with_axis(x: Tensor, axis: SizeLike | None, function: str) -> tuple[Tensor, int]:
    require_tensor(function, x)
    return (raveled(x), 0) if axis is None else (x, as_axis(axis))


@also_named(input="x", dim="axis")
def cumsum(
    x: Tensor,
    axis: SizeLike | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The running sum, computed in `dtype`. Integers and bools are counted in int64 by default."""
    terms, axis = _with_axis(x, axis, "cumsum")
    if dtype is None and not x.dtype.is_inexact:
        dtype = DType.INT64
    return into(out, ops.cumsum(in_dtype(terms, dtype), axis))


@also_named(input="x")
def cumprod(
    x: Tensor,
    dim: SizeLike | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The running product, computed in `dtype`."""
    factors, axis = _with_axis(x, dim, "cumprod")
    return into(out, ops.cumprod(in_dtype(factors, dtype), axis))


@also_named(input="x", dim="axis")
def logcumsumexp(
    x: Tensor, axis: SizeLike | None = None, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """`log(cumsum(exp(x)))` without overflow, computed in `dtype`."""
    terms, axis = _with_axis(x, axis, "logcumsumexp")
    return ops.logcumsumexp(in_dtype(terms, dtype), axis)


@also_named(input="x", dim="axis")
def cummax(
    x: Tensor, axis: SizeLike | None = None, dtype: DTypeLike = "int64", name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The largest element so far, and its last position, in `dtype`."""
    return ops.cummax(*_with_axis(x, axis, "cummax"), as_dtype(dtype))


@also_named(input="x", dim="axis")
def cummin(
    x: Tensor, axis: SizeLike | None = None, dtype: DTypeLike = "int64", name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The smallest element so far, and its last position, in `dtype`."""
    return ops.cummin(*_with_axis(x, axis, "cummin"), as_dtype(dtype))


def _neighbours(x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The earlier and the later element of each adjacent pair."""
    pairs = larger(x.dims[axis] - 1, 0)
    return narrow(x, axis, 0, pairs), narrow(x, axis, 1, pairs)


@also_named(input="x", dim="axis")
def diff(
    x: Tensor,
    n: int = 1,
    axis: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Each element less the one before it, `n` times over; of bools, whether they differ."""
    require_tensor("diff", x)
    if n < 1:
        raise InvalidArgument(f"`n` is {n}, but must be positive", "diff")
    axis = existing_axis(x, as_axis(axis))
    if prepend is not None or append is not None:
        x = concat([part for part in (prepend, x, append) if part is not None], axis)
    for _ in range(n):
        earlier, later = _neighbours(x, axis)
        x = later ^ earlier if x.dtype is DType.BOOL else later - earlier
        if x.dims[axis] == 0:
            break
    return into(out, x)


def _trapezoid_areas(y: Tensor, x: Tensor | None, dx: Operand | None, axis: int, function: str) -> Tensor:
    require_tensors(function, y=y, x=y if x is None else x)
    axis = existing_axis(y, axis)
    if x is None:
        if isinstance(dx, Tensor) and dx.ndim > 1:
            raise InvalidArgument(f"`dx` has shape {list(dx.dims)}, but must be a number", function)
        widths = 1.0 if dx is None else dx
    elif dx is not None:
        raise InvalidArgument("give `x` or `dx`, not both", function)
    else:
        points = reshape_to(x, with_size((1,) * y.ndim, axis, x.dims[0])) if x.ndim == 1 else x
        if points.ndim != y.ndim or differ(points.dims[axis], y.dims[axis]):
            raise InvalidArgument(
                f"`x` of shape {list(x.dims)} must have as many points as axis {axis} of {list(y.dims)}",
                function,
            )
        widths = diff(points, axis=axis)
    left, right = _neighbours(y * 0.5, axis)
    return (left + right) * widths


def trapezoid(
    y: Tensor, x: Tensor | None = None, dx: Operand | None = None, axis: int = -1, name: str | None = None
) -> Tensor:
    """The integral of `y` by the trapezoidal rule, sampled at the points `x` or `dx` apart."""
    axis = as_axis(axis)
    return reduction.sum(_trapezoid_areas(y, x, dx, axis, "trapezoid"), (axis,))


def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, dx: Operand | None = None, axis: int = -1, name: str | None = None
) -> Tensor:
    """`trapezoid` up to each point but the first."""
    axis = as_axis(axis)
    return ops.cumsum(_trapezoid_areas(y, x, dx, axis, "cumulative_trapezoid"), axis)


def _accumulate_in_place(total: Callable[..., Tensor], x: Tensor, /, *args: Any, **kwargs: Any) -> Tensor:
    """The tensor takes the result's shape and dtype, except that integers keep their width."""
    result = total(assign(x), *args, **kwargs)
    if x.dtype.kind is result.dtype.kind is Kind.INTEGER:
        result = as_type(result, x.dtype)
    fits = x.dtype is result.dtype and not shapes_differ(x.dims, result.dims)
    return write(x, result) if fits else transform(lambda _: result, x)


cumprod_ = in_place_form(cumprod, _accumulate_in_place)
cumsum_ = in_place_form(cumsum, _accumulate_in_place)
