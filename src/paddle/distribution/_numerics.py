"""Formulas that several distributions share, with values and gradients that hold at the edges of supports."""

from __future__ import annotations

import math
from collections.abc import Callable

import paddle
from paddle.distribution._parameters import expanded
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

_COUNTS_EACH_SIDE = 64


def as_float64(x: Tensor) -> Tensor:
    """For sums of log-gamma terms, which cancel: each term is far larger than the sum."""
    return as_type(x, DType.FLOAT64)


@on_operands_device
def masked_fill(x: Tensor, mask: Tensor, number: float) -> Tensor:
    return paddle.where(mask, paddle.full([], number, x.dtype), x)


def xlogy(x: Tensor, y: Tensor) -> Tensor:
    """`x * log(y)`, where `0 * log(0)` is 0."""
    return x * paddle.log(masked_fill(y, (x == 0) & (y == 0), 1))


def xlog1py(x: Tensor, y: Tensor) -> Tensor:
    """`x * log(1 + y)`, where `0 * log(0)` is 0."""
    return x * paddle.log1p(masked_fill(y, (x == 0) & (y == -1), 0))


def log_sigmoid(x: Tensor) -> Tensor:
    return paddle.nn.functional.log_sigmoid(x)


def log_choose(n: Tensor, k: Tensor) -> Tensor:
    """The logarithm of the binomial coefficient."""
    return paddle.lgamma(n + 1) - paddle.lgamma(k + 1) - paddle.lgamma(n - k + 1)


def clamp_probs(probs: Tensor) -> Tensor:
    """Probabilities clipped to [eps, 1 - eps], so that their logarithms and logits are finite."""
    eps = float(probs.dtype.limits.eps)
    return paddle.clip(probs, eps, 1 - eps)


def clamp_positive(x: Tensor) -> Tensor:
    """A draw clipped to the smallest normal number, so that underflow leaves it in a positive support."""
    return paddle.clip(x, float(x.dtype.limits.tiny))


def on_support(formula: Callable[[Tensor], Tensor], x: Tensor, outside: Tensor, inner: float) -> Tensor:
    """A log-density, -inf `outside`. There the formula sees `inner`, so that no gradient becomes NaN."""
    return masked_fill(formula(masked_fill(x, outside, inner)), outside, -math.inf)


def made_finite(log_mass: Tensor) -> Tensor:
    """Paddle gives an impossible count a log-probability of nearly 0, which keeps a loss finite."""
    return masked_fill(log_mass, log_mass == -math.inf, -float(log_mass.dtype.limits.eps))


def sum_last(x: Tensor, count: int) -> Tensor:
    """The sum over the last `count` axes."""
    return x.sum(list(range(-count, 0))) if count else x


def open_uniform(dims: Dims, dtype: DType) -> Tensor:
    """Uniform draws that are neither 0 nor 1."""
    return paddle.clip(paddle.rand(dims, dtype), float(dtype.limits.eps) / 4)


@on_operands_device
def log_gamma_draws(concentration: Tensor, dims: Dims) -> Tensor:
    """Logarithms of standard gamma draws, which for a small concentration would themselves underflow."""
    boosted = paddle.standard_gamma(expanded(concentration + 1, dims))
    return paddle.log(boosted) + paddle.log(open_uniform(dims, concentration.dtype)) / concentration


@on_operands_device
def expectation(
    term: Callable[[Tensor], Tensor], log_mass: Callable[[Tensor], Tensor], mean: Tensor, variance: Tensor
) -> Tensor:
    """The mean of `term` of a binomial or Poisson count. Both functions get counts along a new first axis.

    A fixed number of counts spans ten deviations or more on each side. A wide distribution is smooth, so a
    sum over every n-th count is still exact to rounding, and the cost does not grow with the counts.
    """
    centre = paddle.floor(mean.detach())
    stride = paddle.floor(paddle.sqrt(variance.detach()) / 6) + 1
    steps = paddle.arange(-_COUNTS_EACH_SIDE, _COUNTS_EACH_SIDE + 1, dtype=mean.dtype)
    counts = centre + stride * steps.reshape([-1] + [1] * mean.ndim)
    mass = paddle.exp(log_mass(counts))
    return (mass * term(paddle.where(mass > 0, counts, centre))).sum(0) / mass.sum(0)
