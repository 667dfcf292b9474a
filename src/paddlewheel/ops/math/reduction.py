"""Reductions over axes: sums, means, products, extrema, `any`, `all` and `logsumexp`."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from paddlewheel.ir.dims import Dims, product
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.op import Op
from paddlewheel.ops.casting import as_inexact, as_type
from paddlewheel.ops.creation.constants import positions
from paddlewheel.ops.elementwise import conjugate, where
from paddlewheel.ops.math.arithmetic import add, maximum, minimum, multiply
from paddlewheel.ops.math.logic import isfinite, isnan
from paddlewheel.ops.math.transcendental import exp, log
from paddlewheel.ops.rules import FLOAT_TRAITS, NUMERIC, ORDERED, TRUNCATING, require_kind, wrap_axes
from paddlewheel.ops.shape.views import broadcast_to, detach, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import DispatchedOp, composite
from paddlewheel.tensor.tensor import Tensor

Axes = tuple[int, ...]

_ACCUMULATORS = {"f": np.dtype(np.float64), "F": np.dtype(np.complex128)}


def accumulator_dtype(x: Array) -> np.dtype[Any]:
    """The type in which a long sum of such elements stays accurate."""
    return _ACCUMULATORS.get(x.dtype.char, x.dtype)


def _reduction(
    name: str, ufunc: np.ufunc, combine: Op[..., Tensor], input_kinds: Collection[Kind]
) -> Op[[Tensor, Axes], Tensor]:
    """A primitive that leaves size 1 on each of `axes`, which are sorted and counted from the front."""

    def rule(x: Tensor, axes: Axes) -> TensorType:
        require_kind(x, input_kinds)
        if ufunc.identity is None and any(x.dims[axis] == 0 for axis in axes):
            raise InvalidArgument(f"shape {list(x.dims)} has no elements to choose from on axes {list(axes)}")
        return TensorType(tuple(1 if axis in axes else size for axis, size in enumerate(x.dims)), x.dtype)

    def kernel(x: Array, axes: Axes) -> Array:
        if ufunc is np.add and (wide := _ACCUMULATORS.get(x.dtype.char)):
            return ufunc.reduce(x, axes, wide, keepdims=True).astype(x.dtype)
        return ufunc.reduce(x, axes, x.dtype, keepdims=True)

    return DispatchedOp(
        name,
        rule,
        internal=True,
        type_rule=rule,
        array_kernel=kernel,
        reduces_with=combine,
        widens=True,
        calls=2,
    )


reduce_sum = _reduction("reduce_sum", np.add, add, NUMERIC)
reduce_prod = _reduction("reduce_prod", np.multiply, multiply, NUMERIC)
reduce_max = _reduction("reduce_max", np.maximum, maximum, ORDERED)
reduce_min = _reduction("reduce_min", np.minimum, minimum, ORDERED)


@reduce_sum.gradient
def _(g: Tensor, out: Tensor, x: Tensor, axes: Axes) -> Tensor:
    return broadcast_to(g, x.dims)


@reduce_prod.gradient
def _(g: Tensor, out: Tensor, x: Tensor, axes: Axes) -> Tensor:
    """`g` times the product of the other elements, without dividing by a zero."""
    zero = x == 0
    nonzero = where(zero, 1, x)
    zeros = reduce_sum(as_type(zero, DType.INT64), axes)
    # The zeros among the others are factors too. While there is just one, the second derivative sees it.
    other_zeros = zeros - zero
    vanishing = where(
        other_zeros == 1, reduce_sum(where(zero, x, 0), axes) - where(zero, x, 0), other_zeros == 0
    )
    return g * conjugate(reduce_prod(nonzero, axes) / nonzero * vanishing)


@reduce_max.gradient
@reduce_min.gradient
def _(g: Tensor, out: Tensor, x: Tensor, axes: Axes) -> Tensor:
    """The elements that equal the extremum share `g` equally."""
    chosen = (x == out) | (x != x)
    return where(chosen, g / reduce_sum(as_type(chosen, g.dtype), axes), 0)


def reduce_mean(x: Tensor, axes: Axes) -> Tensor:
    return reduce_sum(x, axes) / product(x.dims[axis] for axis in axes)


def reduced_axes(x: Tensor, axis: Axes) -> Axes:
    """Paddle's `axis` attribute, where an empty list means all, as the primitives take it."""
    return tuple(sorted(wrap_axes(axis, x.ndim))) if axis else tuple(range(x.ndim))


def reduce_over(reduce: Callable[[Tensor, Axes], Tensor], x: Tensor, axis: Axes, keepdim: bool) -> Tensor:
    """Apply a reduction that keeps its axes, under Paddle's `axis` and `keepdim`."""
    axes = reduced_axes(x, axis)
    out = reduce(x, axes)
    return out if keepdim else reshape_to(out, tuple(size for i, size in enumerate(x.dims) if i not in axes))


def _as_summable(x: Tensor) -> Tensor:
    """Integers and bools as int64, in which they are summed."""
    return x if x.dtype.is_inexact else as_type(x, DType.INT64)


@composite()
def sum(x: Tensor, axis: Axes = (), dtype: DType | None = None, keepdim: bool = False) -> Tensor:
    total = reduce_over(reduce_sum, _as_summable(as_type(x, dtype or x.dtype)), axis, keepdim)
    return as_type(total, dtype or total.dtype)


@composite(widens=True)
def mean(x: Tensor, axis: Axes = (), keepdim: bool = False) -> Tensor:
    """As in Paddle, the mean of bools, int32 or int64 is cast back to their dtype."""
    if x.dtype in TRUNCATING or x.dtype is DType.BOOL:
        return as_type(reduce_over(reduce_mean, as_type(x, DType.FLOAT64), axis, keepdim), x.dtype)
    return reduce_over(reduce_mean, as_inexact(x), axis, keepdim)


@composite()
def prod(x: Tensor, axis: Axes = (), keepdim: bool = False, reduce_all: bool = False) -> Tensor:
    return reduce_over(reduce_prod, x, () if reduce_all else axis, keepdim)


@composite()
def max(x: Tensor, axis: Axes = (), keepdim: bool = False) -> Tensor:
    return reduce_over(reduce_max, x, axis, keepdim)


@composite()
def min(x: Tensor, axis: Axes = (), keepdim: bool = False) -> Tensor:
    return reduce_over(reduce_min, x, axis, keepdim)


@composite(name="any")
def any_(x: Tensor, axis: Axes = (), keepdim: bool = False) -> Tensor:
    return sum(as_type(x, DType.BOOL), axis, None, keepdim) > 0


@composite(name="all")
def all_(x: Tensor, axis: Axes = (), keepdim: bool = False) -> Tensor:
    return ~any_(~as_type(x, DType.BOOL), axis, keepdim)


@composite(internal=True)
def sum_to(x: Tensor, shape: Dims) -> Tensor:
    """Sum over the axes on which `shape` was broadcast to that of `x`: the gradient of broadcasting."""
    padded = (1,) * (x.ndim - len(shape)) + shape
    axes = tuple(axis for axis, size in enumerate(padded) if size != x.dims[axis])
    return reshape_to(reduce_sum(x, axes) if axes else x, shape)


@sum_to.typed
def _(x: Tensor, shape: Dims) -> TensorType:
    return TensorType(shape, x.dtype)


@sum_to.gradient
def _(g: Tensor, out: Tensor, x: Tensor, shape: Dims) -> Tensor:
    return broadcast_to(g, x.dims)


@composite()
def reduce_as(x: Tensor, target: Tensor) -> Tensor:
    broadcast_to.definition(target, x.dims)  # for its check
    return sum_to(_as_summable(x), target.dims)


@composite(internal=True, inline=True, widens=True)
def nanmean(x: Tensor, axis: Axes, keepdim: bool) -> Tensor:
    known = ~isnan(x)
    return sum(where(known, x, 0), axis, None, keepdim) / sum(known, axis, None, keepdim)


@composite()
def amax(x: Tensor, axis: Axes = (), keepdim: bool = False) -> Tensor:
    return reduce_over(reduce_max, x, axis, keepdim)


@composite()
def amin(x: Tensor, axis: Axes = (), keepdim: bool = False) -> Tensor:
    return reduce_over(reduce_min, x, axis, keepdim)


def _reduce_logsumexp(x: Tensor, axes: Axes) -> Tensor:
    """`log(sum(exp(x - max(x)))) + max(x)`, in which no exponential overflows."""
    if any(x.dims[axis] == 0 for axis in axes):
        return log(reduce_sum(x, axes))
    peak = detach(reduce_max(x, axes))
    shift = where(isfinite(peak), peak, 0)
    return log(reduce_sum(exp(x - shift), axes)) + shift


@composite(widens=True)
def logsumexp(x: Tensor, axis: Axes = (), keepdim: bool = False, reduce_all: bool = False) -> Tensor:
    return reduce_over(_reduce_logsumexp, as_inexact(x), () if reduce_all else axis, keepdim)


@composite(internal=True, **FLOAT_TRAITS)
def first_max(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """As `reduce_max`, but the first of equal maxima gets all the gradient, as in a pooling window."""
    return reduce_max(x, axes)


@first_max.gradient
def _(g: Tensor, out: Tensor, x: Tensor, axes: tuple[int, ...]) -> Tensor:
    place: Any = 0
    for axis in axes:
        place = positions(x.dims, axis) + place * x.dims[axis]
    first = reduce_min(where((x == out) | (x != x), place, product(x.dims)), axes)
    return where(place == first, g, 0)
