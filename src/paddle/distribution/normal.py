"""The normal distribution, real or circularly symmetric complex."""

from __future__ import annotations

import math

import numpy as np

import paddle
from paddle.distribution._location_scale import LocationScale
from paddle.distribution._numerics import masked_fill
from paddle.distribution._parameters import Shape, Values, expanded
from paddle.distribution.kl import register_kl
from paddle.tensor.random import gaussian
from paddlewheel.ir.dims import Dims
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


class Normal(LocationScale):
    """Mean `loc` and standard deviation `scale`. With a complex `loc`, each part has half of the variance."""

    _standard_entropy = math.log(2 * math.pi * math.e) / 2

    @on_operands_device
    def __init__(self, loc: Values, scale: Values, name: str | None = None) -> None:
        self.name = name or "Normal"
        if not isinstance(loc, Tensor) and np.iscomplexobj(loc):
            loc = paddle.to_tensor(loc)
        if isinstance(loc, Tensor) and loc.is_complex():
            super().__init__(loc.real(), scale)
            self.loc = expanded(loc.astype(self.dtype.complex), self._batch_shape)
            self.dtype = self.loc.dtype
        else:
            self.loc, self.scale = self._set_up_unstretched(loc=loc, scale=scale)

    @property
    def variance(self) -> Tensor:
        return paddle.square(self.scale)

    @on_operands_device
    def sample(self, shape: Shape = [], seed: int = 0) -> Tensor:
        """As in Paddle, draws with gradients. A `seed` other than 0 gives the same ones at every call."""
        return self.loc + self.scale * self._standard_draws(self._extend_shape(shape), seed)

    def log_prob(self, value: Tensor) -> Tensor:
        if not self.loc.is_complex():
            return super().log_prob(value)
        return (1 - self.entropy() - _squared_length(self._standardised(value))).astype(self.dtype)

    def entropy(self) -> Tensor:
        real = expanded(super().entropy(), self._batch_shape)
        return 2 * real - math.log(2) if self.loc.is_complex() else real

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw up to `value`."""
        z = self._standardised(value)
        # The tail of a chi-square, because 1 + erf(z) cancels far below the mean.
        far = z < -1
        tail = paddle.gammaincc(paddle.full_like(z, 0.5), paddle.square(masked_fill(z, ~far, -1)) / 2)
        return paddle.where(far, tail, 1 + paddle.erf(z / math.sqrt(2))) / 2

    def _standard_draws(self, dims: Dims, seed: int = 0) -> Tensor:
        if not self.loc.is_complex():
            return gaussian(dims, seed=seed, dtype=self.dtype)
        return paddle.as_complex(gaussian((*dims, 2), 0.0, math.sqrt(0.5), seed, self.scale.dtype))

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return -(z * z + math.log(2 * math.pi)) / 2


def _squared_length(x: Tensor) -> Tensor:
    return (x * x.conj()).real() if x.is_complex() else x * x


@register_kl(Normal, Normal)
def _(p: Normal, q: Normal) -> Tensor:
    if p.loc.is_complex() != q.loc.is_complex():
        raise InvalidArgument("a real and a complex Normal have no divergence", "kl_divergence")
    ratio = paddle.abs(p.scale / q.scale)
    twice = (ratio - 1) * (ratio + 1) - 2 * paddle.log(ratio) + _squared_length((p.loc - q.loc) / q.scale)
    return twice.astype(p.dtype) if p.loc.is_complex() else twice / 2
