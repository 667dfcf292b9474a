"""The exponential distribution."""

from __future__ import annotations

import paddle
from paddle.distribution._numerics import open_uniform
from paddle.distribution._parameters import Shape, Values, require_not_negative
from paddle.distribution.exponential_family import ExponentialFamily
from paddle.distribution.kl import register_kl
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


class Exponential(ExponentialFamily):
    """The density `rate * exp(-rate * x)` for `x >= 0`."""

    _mean_carrier_measure = 0.0
    _widens_to_values = True

    def __init__(self, rate: Values) -> None:
        (self.rate,) = self._set_up(rate=rate)
        require_not_negative(rate=self.rate)

    @property
    def mean(self) -> Tensor:
        return 1 / self.rate

    @property
    def variance(self) -> Tensor:
        return paddle.square(self.mean)

    @on_operands_device
    def rsample(self, shape: Shape = []) -> Tensor:
        return self.icdf(open_uniform(self._extend_shape(shape), self.dtype))

    def log_prob(self, value: Tensor) -> Tensor:
        """As in Paddle, the formula goes on below 0."""
        return paddle.log(self.rate) - self.rate * self._value(value)

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw up to `value`."""
        return -paddle.expm1(-self.rate * self._value(value))

    def icdf(self, value: Tensor) -> Tensor:
        """The quantile at the probability `value`."""
        return -paddle.log1p(-self._value(value)) / self.rate

    def entropy(self) -> Tensor:
        return 1 - paddle.log(self.rate)

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return (-self.rate,)

    def _log_normalizer(self, x: Tensor) -> Tensor:
        return -paddle.log(-x)


@register_kl(Exponential, Exponential)
def _(p: Exponential, q: Exponential) -> Tensor:
    ratio = q.rate / p.rate
    return ratio - 1 - paddle.log(ratio)
