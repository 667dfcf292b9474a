"""The Poisson distribution."""

from __future__ import annotations

import paddle
from paddle.distribution._numerics import as_float64, expectation, made_finite, on_support, xlogy
from paddle.distribution._parameters import Shape, Values, expanded, require_not_negative
from paddle.distribution.distribution import Distribution
from paddle.distribution.kl import register_kl
from paddlewheel.tensor.tensor import Tensor


class Poisson(Distribution):
    """The number of events in an interval in which `rate` of them are expected."""

    def __init__(self, rate: Values) -> None:
        (self.rate,) = self._set_up(rate=[rate] if isinstance(rate, int | float) else rate)
        require_not_negative(rate=self.rate)

    @property
    def mean(self) -> Tensor:
        return self.rate

    @property
    def variance(self) -> Tensor:
        return self.rate

    def sample(self, shape: Shape = []) -> Tensor:
        return paddle.poisson(expanded(self.rate.detach(), self._extend_shape(shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        return made_finite(self._log_mass(as_float64(self._value(value))).astype(self.dtype))

    def entropy(self) -> Tensor:
        rate = as_float64(self.rate)
        return -expectation(self._log_mass, self._log_mass, rate, rate).astype(self.dtype)

    def _log_mass(self, k: Tensor) -> Tensor:
        rate = as_float64(self.rate)
        impossible = (k < 0) | ((k > 0) & (rate == 0))
        return on_support(lambda k: xlogy(k, rate) - rate - paddle.lgamma(k + 1), k, impossible, 0)


@register_kl(Poisson, Poisson)
def _(p: Poisson, q: Poisson) -> Tensor:
    a, b = as_float64(p.rate), as_float64(q.rate)
    return (xlogy(a, a) - xlogy(a, b) + b - a).astype(p.dtype)
