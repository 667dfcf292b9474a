"""The log-normal distribution."""

from __future__ import annotations

import paddle
from paddle.distribution._numerics import on_support
from paddle.distribution._parameters import Values, as_floats
from paddle.distribution.kl import register_kl
from paddle.distribution.normal import Normal
from paddle.distribution.transform import ExpTransform
from paddle.distribution.transformed_distribution import TransformedDistribution
from paddlewheel.tensor.tensor import Tensor


class LogNormal(TransformedDistribution):
    """Numbers whose logarithms are `Normal(loc, scale)`."""

    _widens_to_values = True

    def __init__(self, loc: Values, scale: Values) -> None:
        as_floats(loc=loc, scale=scale)  # refuses complex numbers
        normal = Normal(loc, scale)
        self.loc, self.scale, self.dtype = normal.loc, normal.scale, normal.dtype
        super().__init__(normal, [ExpTransform()])

    @property
    def mean(self) -> Tensor:
        return paddle.exp(self.loc + self._base.variance / 2)

    @property
    def variance(self) -> Tensor:
        return paddle.expm1(self._base.variance) * paddle.square(self.mean)

    def log_prob(self, value: Tensor) -> Tensor:
        x = self._value(value)
        return on_support(super().log_prob, x, x <= 0, 1).astype(x.dtype)

    def entropy(self) -> Tensor:
        return self._base.entropy() + self.loc


@register_kl(LogNormal, LogNormal)
def _(p: LogNormal, q: LogNormal) -> Tensor:
    return p._base.kl_divergence(q._base)
