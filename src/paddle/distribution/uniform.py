"""The continuous uniform distribution."""

from __future__ import annotations

import math

import paddle
from paddle.distribution._numerics import masked_fill
from paddle.distribution._parameters import Shape, Values
from paddle.distribution.distribution import Distribution
from paddle.distribution.kl import register_kl
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


class Uniform(Distribution):
    """Even density between `low` and `high`, neither of which is included."""

    def __init__(self, low: Values, high: Values, name: str | None = None) -> None:
        self.low, self.high = self._set_up_unstretched(low=low, high=high)
        self.name = name or "Uniform"

    @property
    def mean(self) -> Tensor:
        return (self.low + self.high) / 2

    @property
    def variance(self) -> Tensor:
        return paddle.square(self.high - self.low) / 12

    def sample(self, shape: Shape = [], seed: int = 0) -> Tensor:
        """As in Paddle, draws with gradients. A `seed` other than 0 gives the same ones at every call."""
        return self._draws(shape, seed)

    def rsample(self, shape: Shape = []) -> Tensor:
        return self._draws(shape, 0)

    def log_prob(self, value: Tensor) -> Tensor:
        x = self._value(value)
        return paddle.log(((self.low < x) & (x < self.high)).astype(self.dtype)) - self.entropy()

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw up to `value`."""
        return paddle.clip((self._value(value) - self.low) / (self.high - self.low), 0, 1)

    def entropy(self) -> Tensor:
        return paddle.log(self.high - self.low)

    @on_operands_device
    def _draws(self, shape: Shape, seed: int) -> Tensor:
        unit = paddle.uniform(self._extend_shape(shape), self.dtype, 0.0, 1.0, seed)
        x = self.low + (self.high - self.low) * unit
        # Rounding can reach a bound, where the density is 0.
        return paddle.where((x == self.low) | (x == self.high), self.mean, x)


@register_kl(Uniform, Uniform)
def _(p: Uniform, q: Uniform) -> Tensor:
    return masked_fill(q.entropy() - p.entropy(), (p.low < q.low) | (p.high > q.high), math.inf)
