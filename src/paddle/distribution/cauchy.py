"""The Cauchy distribution."""

from __future__ import annotations

import math

import paddle
from paddle.distribution._location_scale import LocationScale
from paddle.distribution._numerics import as_float64, open_uniform
from paddle.distribution._parameters import Shape, Values
from paddle.distribution.kl import register_kl
from paddlewheel.ir.dims import Dims
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


class Cauchy(LocationScale):
    """A peak at `loc`, with half of the draws within `scale` of it. It has no moments."""

    _standard_entropy = math.log(4 * math.pi)

    def __init__(self, loc: Values, scale: Values, name: str | None = None) -> None:
        super().__init__(loc, scale)
        self.name = name or "Cauchy"

    @property
    def mean(self) -> Tensor:
        raise InvalidArgument("the Cauchy distribution has no mean")

    @property
    def variance(self) -> Tensor:
        raise InvalidArgument("the Cauchy distribution has no variance and no standard deviation")

    def sample(self, shape: Shape = [], name: str | None = None) -> Tensor:
        return super().sample(shape)

    def rsample(self, shape: Shape = [], name: str | None = None) -> Tensor:
        return super().rsample(shape)

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw up to `value`."""
        z = self._standardised(value)
        return paddle.atan2(paddle.ones_like(z), -z) / math.pi

    def _standard_draws(self, dims: Dims) -> Tensor:
        return paddle.tan(math.pi * (open_uniform(dims, self.dtype) - 0.5))

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return (-paddle.log1p(paddle.square(as_float64(z))) - math.log(math.pi)).astype(self.dtype)


@register_kl(Cauchy, Cauchy)
def _(p: Cauchy, q: Cauchy) -> Tensor:
    apart = paddle.square(p.scale - q.scale) + paddle.square(p.loc - q.loc)
    return paddle.log1p(apart / (4 * p.scale * q.scale))
