"""The base of the distributions that shift and stretch a standard one."""

from __future__ import annotations

import paddle
from paddle.distribution._parameters import Shape, Values
from paddle.distribution.distribution import Distribution
from paddlewheel.ir.dims import Dims
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


class LocationScale(Distribution):
    """The distribution of `loc + scale * z`. A subclass describes the standard variable `z`."""

    _standard_entropy: float | Tensor

    def __init__(self, loc: Values, scale: Values) -> None:
        self.loc, self.scale = self._set_up(loc=loc, scale=scale)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def stddev(self) -> Tensor:
        return paddle.sqrt(self.variance)

    @on_operands_device
    def rsample(self, shape: Shape = []) -> Tensor:
        return self.loc + self.scale * self._standard_draws(self._extend_shape(shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._standard_log_prob(self._standardised(value)) - paddle.log(self.scale)

    def entropy(self) -> Tensor:
        return paddle.log(self.scale) + self._standard_entropy

    def _standardised(self, value: Tensor) -> Tensor:
        return (self._value(value) - self.loc) / self.scale

    def _standard_draws(self, dims: Dims) -> Tensor:
        raise NotImplementedError

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        raise NotImplementedError
