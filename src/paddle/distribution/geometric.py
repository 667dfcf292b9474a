"""The geometric distribution."""

from __future__ import annotations

import numpy as np

import paddle
from paddle.distribution._numerics import open_uniform, xlog1py
from paddle.distribution._parameters import Shape, Values, require_probabilities
from paddle.distribution.distribution import Distribution
from paddle.distribution.kl import register_kl
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


class Geometric(Distribution):
    """The number of failures before the first success, in trials that succeed with probability `probs`."""

    def __init__(self, probs: Values) -> None:
        (self.probs,) = self._set_up(probs=probs)
        require_probabilities(self.probs)

    @property
    def mean(self) -> Tensor:
        return (1 - self.probs) / self.probs

    @property
    def variance(self) -> Tensor:
        return self.mean / self.probs

    @property
    def stddev(self) -> Tensor:
        return paddle.sqrt(self.variance)

    @on_operands_device
    def rsample(self, shape: Shape = []) -> Tensor:
        """Whole numbers, so their gradient is 0."""
        unit = open_uniform(self._extend_shape(shape), self.dtype)
        return paddle.floor(paddle.log(unit) / paddle.log1p(-self.probs))

    def log_prob(self, value: Tensor) -> Tensor:
        return xlog1py(self._value(value), -self.probs) + paddle.log(self.probs)

    def log_pmf(self, k: int | Tensor) -> Tensor:
        """The logarithm of the probability of `k` failures."""
        return self.log_prob(self._count(k))

    def pmf(self, k: int | Tensor) -> Tensor:
        """The probability of `k` failures."""
        return self.prob(self._count(k))

    def cdf(self, k: int | Tensor) -> Tensor:
        """The probability of at most `k` failures."""
        return -paddle.expm1(xlog1py(self._count(k) + 1, -self.probs))

    def entropy(self) -> Tensor:
        return -self.log_prob(self.mean)

    def _count(self, k: int | Tensor) -> Tensor:
        if not isinstance(k, int | np.integer | Tensor):
            raise InvalidType(f"`k` must be an integer or a Tensor, but got {k!r}", "Geometric")
        return self._value(k)


@register_kl(Geometric, Geometric)
def _(p: Geometric, q: Geometric) -> Tensor:
    """As in Paddle, that of a single trial, which is `p.probs` times the true one."""
    return p.probs * (p.log_prob(p.mean) - q.log_prob(p.mean))
