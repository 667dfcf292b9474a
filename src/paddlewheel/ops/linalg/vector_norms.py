"""The norms of vectors, and `renorm`. Where a norm is 0, so is its gradient."""

from __future__ import annotations

import math

from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import abs, sqrt
from paddlewheel.ops.math.complex_numbers import sgn, squared_magnitude
from paddlewheel.ops.math.logic import isfinite
from paddlewheel.ops.math.powers import pow
from paddlewheel.ops.math.reduction import Axes, reduce_max, reduce_min, reduce_sum
from paddlewheel.ops.rules import INEXACT, require_kind
from paddlewheel.ops.shape.manipulation import existing_axis, unsqueeze
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def nonnegative_power(x: Tensor, exponent: float) -> Tensor:
    """`x**exponent`, for an `x` that is negative only by rounding. Value and derivative are 0 up to 0."""
    positive = where(x <= 0, 1, x)
    return where(x <= 0, 0, sqrt(positive) if exponent == 0.5 else positive**exponent)


def _norm(x: Tensor, p: float, axes: Axes) -> Tensor:
    if p == 2:
        return nonnegative_power(reduction.sum(squared_magnitude(x), axes, None, True), 0.5)
    sizes = abs(x)
    if p in (0, 1) or any(x.dims[axis] == 0 for axis in axes):
        return reduction.sum(sizes if p else where(sizes != 0, 1, sizes), axes, None, True)
    extreme = (reduction.amax if p > 0 else reduction.amin)(sizes, axes, True)
    if math.isinf(p):
        return extreme
    unit = detach(where(isfinite(extreme) & (extreme > 0), extreme, 1))  # so that no power overflows
    norm = (
        nonnegative_power(reduction.sum(nonnegative_power(sizes / unit, p), axes, None, True), 1 / p) * unit
    )
    return norm if p > 0 else where(isfinite(extreme) & (extreme > 0), norm, extreme)


@composite(internal=True, inline=True, widens=True)
def vector_norm(x: Tensor, p: float, axes: Axes, keepdim: bool) -> Tensor:
    """`sum(abs(x)**p)**(1 / p)`. `p = 0` counts the nonzero elements, and infinities give the extrema."""
    require_kind(x, INEXACT)
    if not isinstance(p, int | float):
        raise InvalidArgument(f"`p` is {p!r}, but for vectors it must be a number")
    return reduction.reduce_over(lambda x, axes: _norm(x, p, axes), x, axes, keepdim)


@composite(internal=True, name="extreme_norm", inline=True, widens=True)
def _extreme_norm(x: Tensor, p: float, axes: Axes, keepdim: bool) -> Tensor:
    """`vector_norm` for an infinite `p`. As in Paddle's `p_norm`, each tie gets the whole gradient."""
    return vector_norm(x, p, axes, keepdim)


@_extreme_norm.gradient
def _(g: Tensor, out: Tensor, x: Tensor, p: float, axes: Axes, keepdim: bool) -> Tensor:
    extreme = vector_norm(x, p, axes, True)
    return where(abs(x) == extreme, reshape_to(g, extreme.dims) * sgn(x), 0)


@composite()
def p_norm(
    x: Tensor,
    porder: float = 2.0,
    axis: int = -1,
    epsilon: float = 1e-12,
    keepdim: bool = False,
    asvector: bool = False,
) -> Tensor:
    """`epsilon` is unused: in Paddle it guards a division by zero that this gradient does not make."""
    axes = () if asvector else (axis,)
    return (_extreme_norm if math.isinf(porder) else vector_norm)(x, porder, axes, keepdim)


@composite()
def frobenius_norm(x: Tensor, axis: Axes, keep_dim: bool = False, reduce_all: bool = False) -> Tensor:
    return vector_norm(x, 2, () if reduce_all else axis, keep_dim)


@composite()
def l1_norm(x: Tensor) -> Tensor:
    return vector_norm(x, 1, (), False)


@composite(widens=True)
def squared_l2_norm(x: Tensor) -> Tensor:
    require_kind(x, INEXACT)
    return reshape_to(reduction.sum(squared_magnitude(x)), (1,))


def stable_p_norm(x: Tensor, p: float, axes: Axes) -> Tensor:
    """The `p`-norm of real vectors, with size 1 on `axes`. The gradient at a zero vector is zero.

    Unlike in `vector_norm`, the elements are divided by their extreme for `p = 2` too, so no square
    overflows.
    """
    if p in (0, 1) or 0 in x.dims:
        return reduce_sum(abs(x) if p else as_type(x != 0, x.dtype), axes)
    dominant = (reduce_max if p > 0 else reduce_min)(abs(x), axes)
    if math.isinf(p):
        return dominant
    unit = detach(where((dominant > 0) & (dominant < math.inf), dominant, 1))
    total = reduce_sum(pow(x / unit if p == 2 else abs(x) / unit, p), axes)
    positive = where(total == 0, 1, total)
    return where(total == 0, 0, unit * (sqrt(positive) if p == 2 else pow(positive, 1 / p)))


@composite(widens=True)
def renorm(x: Tensor, p: float, axis: int, max_norm: float) -> Tensor:
    """Each slice on `axis` whose `p`-norm exceeds `max_norm` is scaled down to it."""
    if p <= 0 or max_norm < 0:
        raise InvalidArgument(f"`p` ({p}) must be positive, and `max_norm` ({max_norm}) must not be negative")
    axis = existing_axis(x, axis)
    slices = unsqueeze(x, (-1,))  # so that a vector too has an axis to reduce
    norm = vector_norm(slices, p, tuple(other for other in range(slices.ndim) if other != axis), True)
    exceeds = norm > max_norm
    return reshape_to(slices * where(exceeds, max_norm / where(exceeds, norm, 1), 1), x.dims)
