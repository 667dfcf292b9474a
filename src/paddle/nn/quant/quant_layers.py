"""The layers that `ImperativeQuantAware`, and so PaddleSlim, put in the place of a model's own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import paddle
from paddle._arguments import DTypeLike
from paddle._compat.refusals import QuantizedColumnParallelLinear, QuantizedRowParallelLinear
from paddle.nn import functional as F
from paddle.nn.layer.layers import Layer
from paddle.nn.quant._convolution import adopt_settings, convolve
from paddle.nn.quant._scales import is_float_tensor
from paddle.nn.quant.fake_quant import (
    FakeQuantAbsMax,
    FakeQuantChannelWiseAbsMax,
    FakeQuantMovingAverageAbsMax,
    MovingAverageAbsMaxScale,
    QuantStub,
)
from paddle.nn.quant.lsq import FakeQuantActLSQPlus, FakeQuantWeightLSQPlus
from paddlewheel.ops.rules import require_choice
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "FakeQuantAbsMax",
    "FakeQuantChannelWiseAbsMax",
    "FakeQuantMAOutputScaleLayer",
    "FakeQuantMovingAverageAbsMax",
    "MAOutputScaleLayer",
    "MovingAverageAbsMaxScale",
    "QuantStub",
    "QuantizedColumnParallelLinear",
    "QuantizedConv2D",
    "QuantizedConv2DTranspose",
    "QuantizedLinear",
    "QuantizedMatmul",
    "QuantizedRowParallelLinear",
]

LayerMaker: TypeAlias = Callable[[], Layer] | None

ACTIVATION_TYPES = ("abs_max", "moving_average_abs_max", "lsq_act")
WEIGHT_TYPES = (*ACTIVATION_TYPES[:2], "channel_wise_abs_max", "lsq_weight", "channel_wise_lsq_weight")


def _activation_quanter(kind: str, name: str | None, bits: int, rate: float, dtype: DTypeLike) -> Layer:
    require_choice(kind, ACTIVATION_TYPES, "activation_quantize_type")
    if kind == "abs_max":
        return FakeQuantAbsMax(name, bits, dtype)
    if kind == "lsq_act":
        return FakeQuantActLSQPlus(bits, symmetric=True, dtype=dtype, name=name)
    return FakeQuantMovingAverageAbsMax(name, rate, bits, dtype)


def _weight_quanter(kind: str, weight: Tensor, axis: int, bits: int, rate: float, dtype: DTypeLike) -> Layer:
    require_choice(kind, WEIGHT_TYPES, "weight_quantize_type")
    name, channels = weight.name, weight.shape[axis]
    if kind == "abs_max":
        return FakeQuantAbsMax(name, bits, dtype, quant_on_weight=True)
    if kind == "channel_wise_abs_max":
        return FakeQuantChannelWiseAbsMax(name, channels, bits, axis, dtype, quant_on_weight=True)
    if kind == "moving_average_abs_max":
        return FakeQuantMovingAverageAbsMax(name, rate, bits, dtype)
    by_channel = kind == "channel_wise_lsq_weight"
    return FakeQuantWeightLSQPlus(
        bits, per_channel=by_channel, channel_num=channels, quant_linear=axis == 1, dtype=dtype, name=name
    )


def _through(x: Tensor, preprocess: Layer | None, quanter: Layer) -> Tensor:
    rounded: Tensor = quanter(x if preprocess is None else preprocess(x))
    return rounded


class _QuantizedLayer(Layer):
    """Shares the parameters of `layer`, and rounds the input and the weight before it uses them.

    The last four arguments make layers: two that come before the rounding, and two that replace it.
    """

    _output_axis = 1
    """The weight's axis of output channels."""

    def __init__(
        self,
        layer: Layer,
        weight_bits: int = 8,
        activation_bits: int = 8,
        moving_rate: float = 0.9,
        weight_quantize_type: str = "abs_max",
        activation_quantize_type: str = "abs_max",
        weight_pre_layer: LayerMaker = None,
        act_pre_layer: LayerMaker = None,
        weight_quant_layer: LayerMaker = None,
        act_quant_layer: LayerMaker = None,
    ) -> None:
        super().__init__()
        adopt_settings(self, layer)
        self.weight, self.bias = layer.weight, layer.bias
        self._fake_quant_weight = (
            weight_quant_layer()
            if weight_quant_layer
            else _weight_quanter(
                weight_quantize_type, self.weight, self._output_axis, weight_bits, moving_rate, self._dtype
            )
        )
        self._fake_quant_input = (
            act_quant_layer()
            if act_quant_layer
            else _activation_quanter(
                activation_quantize_type, layer.full_name(), activation_bits, moving_rate, self._dtype
            )
        )
        self._act_preprocess = act_pre_layer() if act_pre_layer else None
        self._weight_preprocess = weight_pre_layer() if weight_pre_layer else None

    def _operands(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return (
            _through(x, self._act_preprocess, self._fake_quant_input),
            _through(self.weight, self._weight_preprocess, self._fake_quant_weight),
        )


class QuantizedConv2D(_QuantizedLayer):
    """A `Conv2D` on a rounded input and weight."""

    _output_axis = 0

    def forward(self, input: Tensor) -> Tensor:
        return convolve(self, *self._operands(input))


class QuantizedConv2DTranspose(_QuantizedLayer):
    """A `Conv2DTranspose` on a rounded input and weight."""

    def forward(self, input: Tensor, output_size: Any = None) -> Tensor:
        x, weight = self._operands(input)
        return F.conv2d_transpose(
            x,
            weight,
            self.bias,
            stride=self._stride,
            padding=self._padding,
            output_padding=self.output_padding if output_size is None else 0,
            dilation=self._dilation,
            groups=self._groups,
            output_size=output_size,
            data_format=self._data_format,
        )


class QuantizedLinear(_QuantizedLayer):
    """A `Linear` on a rounded input and weight."""

    def forward(self, input: Tensor) -> Tensor:
        x, weight = self._operands(input)
        return F.linear(x, weight, self.bias)


class QuantizedMatmul(Layer):
    """`matmul` of two rounded activations. It has no weight, so the arguments for one do not apply."""

    def __init__(
        self,
        layer: Layer | None = None,
        weight_bits: int = 8,
        activation_bits: int = 8,
        moving_rate: float = 0.9,
        weight_quantize_type: str = "abs_max",
        activation_quantize_type: str = "abs_max",
        weight_pre_layer: LayerMaker = None,
        act_pre_layer: LayerMaker = None,
        weight_quant_layer: LayerMaker = None,
        act_quant_layer: LayerMaker = None,
    ) -> None:
        super().__init__()
        settings = activation_quantize_type, None, activation_bits, moving_rate, self._dtype
        self._fake_quant_x, self._fake_quant_y = (
            act_quant_layer() if act_quant_layer else _activation_quanter(*settings) for _ in "xy"
        )
        self._act_preprocess_x, self._act_preprocess_y = (
            act_pre_layer() if act_pre_layer else None for _ in "xy"
        )

    def forward(
        self,
        x: Tensor,
        y: Tensor,
        transpose_x: bool = False,
        transpose_y: bool = False,
        name: str | None = None,
    ) -> Tensor:
        x = _through(x, self._act_preprocess_x, self._fake_quant_x)
        y = _through(y, self._act_preprocess_y, self._fake_quant_y)
        return paddle.matmul(x, y, transpose_x, transpose_y)


class MAOutputScaleLayer(Layer):
    """Runs `layer`, and measures the scale of its result if that is one float tensor."""

    def __init__(
        self,
        layer: Any = None,
        moving_rate: float = 0.9,
        name: str | None = None,
        dtype: DTypeLike = "float32",
        reduce_type: str | None = None,
    ) -> None:
        super().__init__()
        self._layer = layer
        self._ma_output_scale = MovingAverageAbsMaxScale(
            name or layer.full_name(), moving_rate, dtype, reduce_type
        )

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        out = self._layer(*inputs, **kwargs)
        return self._ma_output_scale(out) if is_float_tensor(out) else out


class FakeQuantMAOutputScaleLayer(Layer):
    """Runs `layer`, and rounds its result to `activation_bits` if that is one float tensor."""

    def __init__(
        self,
        layer: Layer,
        weight_bits: int = 8,
        activation_bits: int = 8,
        moving_rate: float = 0.9,
        name: str | None = None,
        reduce_type: str | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        self._layer = layer
        self._fake_quant_output = FakeQuantMovingAverageAbsMax(
            name or layer.full_name(), moving_rate, activation_bits, self._dtype, reduce_type
        )

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        out = self._layer(*inputs, **kwargs)
        return self._fake_quant_output(out) if is_float_tensor(out) else out
