"""The gamma distribution."""

from __future__ import annotations

import math

import paddle
from paddle.distribution._numerics import as_float64, clamp_positive, on_support, xlogy
from paddle.distribution._parameters import Shape, Values, expanded, require_not_negative
from paddle.distribution.exponential_family import ExponentialFamily
from paddle.distribution.kl import register_kl
from paddlewheel.tensor.tensor import Tensor


class Gamma(ExponentialFamily):
    """A density in proportion to `x ** (concentration - 1) * exp(-rate * x)` for `x >= 0`."""

    _mean_carrier_measure = 0.0
    _widens_to_values = True

    def __init__(self, concentration: Values, rate: Values) -> None:
        self.concentration, self.rate = self._set_up_unstretched(concentration=concentration, rate=rate)
        require_not_negative(concentration=self.concentration, rate=self.rate)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.rate

    @property
    def variance(self) -> Tensor:
        return self.mean / self.rate

    def rsample(self, shape: Shape = []) -> Tensor:
        standard = paddle.standard_gamma(
            expanded(clamp_positive(self.concentration), self._extend_shape(shape))
        )
        return clamp_positive(standard / self.rate)

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._value(value)
        a, rate, x = as_float64(self.concentration), as_float64(self.rate), as_float64(value)
        kernel = on_support(lambda x: xlogy(a - 1, x) - rate * x, x, (x < 0) | (x == math.inf), 1)
        return (kernel + a * paddle.log(rate) - paddle.lgamma(a)).astype(value.dtype)

    def entropy(self) -> Tensor:
        a = as_float64(self.concentration)
        return (a + paddle.lgamma(a) + (1 - a) * paddle.digamma(a)).astype(self.dtype) - paddle.log(self.rate)

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return tuple(expanded(x, self._batch_shape) for x in (self.concentration - 1, -self.rate))

    def _log_normalizer(self, x: Tensor, y: Tensor) -> Tensor:
        return paddle.lgamma(x + 1) - (x + 1) * paddle.log(-y)


@register_kl(Gamma, Gamma)
def _(p: Gamma, q: Gamma) -> Tensor:
    a, b, ratio = (
        as_float64(p.concentration),
        as_float64(q.concentration),
        as_float64(q.rate) / as_float64(p.rate),
    )
    of_shapes = (a - b) * paddle.digamma(a) + paddle.lgamma(b) - paddle.lgamma(a)
    return (of_shapes + a * (ratio - 1) - b * paddle.log(ratio)).astype(p.dtype)
