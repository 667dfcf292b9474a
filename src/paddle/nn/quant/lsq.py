"""Learned step size quantisation with offsets (LSQ+; Bhalgat et al., 2020)."""

from __future__ import annotations

import math

import paddle
from paddle._arguments import DTypeLike
from paddle.nn.quant._scales import ScaleKeeper, scale_parameter, store
from paddlewheel.ops.quantization.levels import round_away
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


class _LearnedStep(ScaleKeeper):
    """The first `batch_init` batches of training set the step `s`. After them only its gradient does."""

    s: Tensor

    def __init__(self, bits: int, all_positive: bool, batch_init: int, reduce_type: str | None) -> None:
        super().__init__(reduce_type)
        self.bits, self.all_positive, self.batch_init, self.init_state = bits, all_positive, batch_init, 0
        self.Qn = 0 if all_positive else -(2 ** (bits - 1))
        self.Qp = self.Qn + 2**bits - 1
        self.g = 1.0

    def _initialize(self, x: Tensor) -> None:
        raise NotImplementedError

    def _blend(self, parameter: Tensor, estimate: Tensor) -> None:
        store(parameter, parameter * 0.9 + estimate * 0.1 if self.init_state else estimate)

    def _prepare(self, x: Tensor) -> None:
        if not self.training:
            return
        self._agree_on(self.s)
        if self.init_state == 0:
            self.g = 1 / math.sqrt(math.prod(x.shape) * self.Qp)
        if self.init_state < max(self.batch_init, 1):
            self._initialize(x.detach())
            self.init_state += 1

    def _damped(self, parameter: Tensor) -> Tensor:
        """The same value with `g` times the gradient, which keeps its updates as small as the weights'."""
        return parameter.detach() + (parameter - parameter.detach()) * self.g

    def _rounded(self, x: Tensor, step: Tensor) -> Tensor:
        step = self._damped(step)
        exact = x / step
        clipped = exact.detach().clip(self.Qn, self.Qp)
        passed = paddle.where(clipped == exact, exact - exact.detach(), paddle.zeros_like(exact))
        return (round_away(clipped) + passed) * step


class FakeQuantActLSQPlus(_LearnedStep):
    """Rounds activations by a learned step and, unless `symmetric`, a learned offset."""

    def __init__(
        self,
        quant_bits: int,
        all_positive: bool = False,
        symmetric: bool = False,
        batch_init: int = 20,
        dtype: DTypeLike = "float32",
        name: str | None = None,
        reduce_type: str | None = None,
    ) -> None:
        super().__init__(quant_bits, all_positive, batch_init, reduce_type)
        self.symmetric, prefix = symmetric, name or "quant_dequant"
        self.s = scale_parameter(self, f"{prefix}.scale", 1.0, dtype, (), trainable=True)
        if not symmetric:
            self.beta = scale_parameter(self, f"{prefix}.beta", 0.0, dtype, (), trainable=True)

    def _initialize(self, x: Tensor) -> None:
        self._blend(self.s, (x.max() - x.min()) / (self.Qp - self.Qn))
        if not self.symmetric:
            self._blend(self.beta, x.min() - self.s * self.Qn)

    def forward(self, activation: Tensor) -> Tensor:
        self._prepare(activation)
        if self.symmetric:
            return self._rounded(activation, self.s)
        if self.training:
            self._agree_on(self.beta)
        offset = self._damped(self.beta)
        return self._rounded(activation - offset, self.s) + offset


class FakeQuantWeightLSQPlus(_LearnedStep):
    """Rounds a weight by a learned step, or by one for each output channel."""

    def __init__(
        self,
        quant_bits: int,
        all_positive: bool = False,
        per_channel: bool = False,
        batch_init: int = 20,
        channel_num: int | None = None,
        quant_linear: bool = False,
        dtype: DTypeLike = "float32",
        name: str | None = None,
        reduce_type: str | None = None,
    ) -> None:
        super().__init__(quant_bits, all_positive, batch_init, reduce_type)
        if per_channel and channel_num is None:
            raise InvalidArgument("`per_channel` needs `channel_num`")
        self.per_channel, self.quant_axis = per_channel, int(quant_linear)
        shape = (channel_num if per_channel and channel_num else 1,)
        self.s = scale_parameter(self, f"{name or 'quant_dequant'}.scale", 1.0, dtype, shape, trainable=True)

    def _initialize(self, x: Tensor) -> None:
        rows = x.moveaxis(self.quant_axis, 0).reshape([self.s.shape[0], -1])
        self._blend(self.s, (rows.mean(1).abs() + 3 * rows.std(1)) / (2**self.bits - 1))

    def forward(self, weight: Tensor) -> Tensor:
        self._prepare(weight)
        shape = [-1 if axis == self.quant_axis else 1 for axis in range(weight.ndim)]
        return self._rounded(weight, self.s.reshape(shape))
