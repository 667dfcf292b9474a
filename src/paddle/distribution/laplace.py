"""The Laplace distribution."""

from __future__ import annotations

import math

import paddle
from paddle.distribution._location_scale import LocationScale
from paddle.distribution._numerics import open_uniform
from paddle.distribution.kl import register_kl
from paddlewheel.ir.dims import Dims
from paddlewheel.tensor.tensor import Tensor


class Laplace(LocationScale):
    """The density `exp(-|x - loc| / scale) / (2 scale)`."""

    _standard_entropy = 1 + math.log(2)

    @property
    def variance(self) -> Tensor:
        return 2 * paddle.square(self.scale)

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw up to `value`."""
        z = self._standardised(value)
        tail = paddle.exp(paddle.where(z < 0, z, -z)) / 2
        return paddle.where(z < 0, tail, 1 - tail)

    def icdf(self, value: Tensor) -> Tensor:
        """The quantile at the probability `value`."""
        return self.loc + self.scale * _quantile(self._value(value))

    def _standard_draws(self, dims: Dims) -> Tensor:
        return _quantile(open_uniform(dims, self.dtype))

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return -paddle.abs(z) - math.log(2)


def _quantile(probability: Tensor) -> Tensor:
    lower = probability < 0.5
    tail = paddle.log(2 * paddle.where(lower, probability, 1 - probability))
    return paddle.where(lower, tail, -tail)


@register_kl(Laplace, Laplace)
def _(p: Laplace, q: Laplace) -> Tensor:
    ratio, distance = p.scale / q.scale, paddle.abs(p.loc - q.loc)
    return ratio * paddle.exp(-distance / p.scale) + distance / q.scale - paddle.log(ratio) - 1
