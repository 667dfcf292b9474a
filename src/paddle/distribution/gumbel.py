"""The Gumbel distribution."""

from __future__ import annotations

import math

import numpy as np

import paddle
from paddle.distribution._location_scale import LocationScale
from paddle.distribution._numerics import on_support, open_uniform
from paddle.distribution.kl import register_kl
from paddlewheel.ir.dims import Dims
from paddlewheel.tensor.tensor import Tensor


class Gumbel(LocationScale):
    """The limit of maxima: `cdf(x) = exp(-exp(-(x - loc) / scale))`."""

    _standard_entropy = 1 + np.euler_gamma

    @property
    def mean(self) -> Tensor:
        return self.loc + self.scale * np.euler_gamma

    @property
    def variance(self) -> Tensor:
        return paddle.square(self.scale * math.pi) / 6

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw up to `value`."""
        return paddle.exp(-paddle.exp(-self._standardised(value)))

    def _standard_draws(self, dims: Dims) -> Tensor:
        return -paddle.log(-paddle.log(open_uniform(dims, self.dtype)))

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return on_support(lambda z: -z - paddle.exp(-z), z, z == -math.inf, 0)


@register_kl(Gumbel, Gumbel)
def _(p: Gumbel, q: Gumbel) -> Tensor:
    ratio, shift = p.scale / q.scale, (p.loc - q.loc) / q.scale
    tail = paddle.expm1(paddle.lgamma(1 + ratio) - shift)
    return tail + shift + (ratio - 1) * np.euler_gamma - paddle.log(ratio)
