"""Draws from distributions whose parameters are tensors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from paddlewheel.ir.dims import Extent, below, broadcast
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import zeros_like
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import maximum, rsqrt
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.math.logic import isfinite
from paddlewheel.ops.math.special import gamma_density, gammainc
from paddlewheel.ops.math.transcendental import log, log1p
from paddlewheel.ops.random.generation import key_from, random_unit
from paddlewheel.ops.rules import FLOAT, REAL, require_kind, with_size
from paddlewheel.ops.search.searching import searchsorted
from paddlewheel.ops.search.sorting import ranking
from paddlewheel.ops.shape.views import detach
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


@primitive(internal=True)
def draw(key: Tensor, distribution: str, parameters: Sequence[Tensor]) -> TensorType:
    """Draws by a method of NumPy's generator, which `key` seeds.

    Rejection sampling takes a varying number of random words for each element, so it cannot be fused.
    """
    return TensorType(broadcast(*(x.dims for x in parameters)), DType.FLOAT64)


@draw.kernel
def _(key: Array, distribution: str, parameters: Sequence[Array]) -> Array:
    method = getattr(np.random.Generator(np.random.PCG64(int(key))), distribution)
    try:
        return np.asarray(method(*parameters), np.float64)
    except ValueError as error:
        raise InvalidArgument(f"a parameter is outside the distribution's range: {error}") from None


def _in_double(x: Tensor) -> Tensor:
    return as_type(detach(x), DType.FLOAT64)


@composite(gradient_rule=lambda g, out, x: zeros_like(x))
def poisson(x: Tensor) -> Tensor:
    """As in Paddle, a negative rate counts as 0."""
    require_kind(x, FLOAT)
    return as_type(draw(key_from(), "poisson", (maximum(_in_double(x), 0),)), x.dtype)


@composite()
def binomial(count: Tensor, prob: Tensor) -> Tensor:
    require_kind(count, REAL, "count")
    require_kind(prob, FLOAT, "prob")
    trials = as_type(detach(count), DType.INT64)
    return as_type(draw(key_from(), "binomial", (trials, _in_double(prob))), DType.INT64)


@composite()
def standard_gamma(x: Tensor) -> Tensor:
    """Gamma draws of shape `x`. None underflows to 0, so a logarithm or a Dirichlet draw stays finite."""
    require_kind(x, FLOAT)
    shape = _in_double(x)
    shape = checked(shape, shape > 0, "each shape parameter must be positive")
    return as_type(maximum(draw(key_from(), "standard_gamma", (shape,)), float(x.dtype.limits.tiny)), x.dtype)


@standard_gamma.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """Implicit reparameterisation: `-(dF / dshape) / density`, for the distribution function `F`.

    That derivative has no closed form. A central difference in float64 gives about eight digits, a hundred
    times faster than the quadrature behind the gradient of `gammainc`.
    """
    shape, drawn = as_type(x, DType.FLOAT64), as_type(out, DType.FLOAT64)
    step = detach(1e-5 * shape * rsqrt(1 + shape))
    fall = (gammainc(shape - step, drawn) - gammainc(shape + step, drawn)) / (2 * step)
    return g * as_type(fall / gamma_density(shape, drawn), g.dtype)


@composite()
def multinomial(x: Tensor, num_samples: Extent, replacement: bool = False) -> Tensor:
    require_kind(x, FLOAT)
    if x.ndim not in (1, 2):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must have 1 or 2 axes")
    if below(num_samples, 1):
        raise InvalidArgument(f"`num_samples` is {num_samples}, but must be positive")
    weights = _in_double(x)
    weights = checked(weights, (weights >= 0) & isfinite(weights), "weights must be finite and not negative")
    possible = reduction.sum(weights > 0, (-1,), None, True)
    if replacement:
        bounds = cumsum(checked(weights, possible > 0, "each row needs a weight that is not 0"), -1)
        unit = random_unit(key_from(), with_size(x.dims, x.ndim - 1, num_samples), DType.FLOAT64)
        return searchsorted(bounds / reduction.max(bounds, (-1,), True), unit, False, True)
    if below(x.dims[-1], num_samples):
        raise InvalidArgument(f"cannot draw {num_samples} of {x.dims[-1]} categories without replacement")
    weights = checked(
        weights,
        possible >= num_samples,
        "without replacement, each row needs at least `num_samples` weights that are not 0",
    )
    # The Gumbel top-k trick: the categories with the least `Exponential(1) / weight` are drawn first.
    times = log(-log1p(-random_unit(key_from(), x.dims, DType.FLOAT64))) - log(weights)
    return ranking(where(weights > 0, times, np.inf), num_samples, False)
