"""The layers that `QAT` and `PTQ` put in the place of a model's own."""

from __future__ import annotations

from typing import Any

from paddle.nn import functional as F
from paddle.nn.layer.layers import Layer
from paddle.nn.quant._convolution import adopt_settings, convolve
from paddle.nn.quant.format import ConvertibleQuantedLayer
from paddlewheel.tensor.tensor import Tensor


class _QuantedLayer(ConvertibleQuantedLayer):
    """Shares the parameters of `layer`, and has the quanters that `q_config` asks for."""

    def __init__(self, layer: Layer, q_config: Any) -> None:
        super().__init__()
        adopt_settings(self, layer)
        self.weight, self.bias = layer.weight, layer.bias
        self.weight_quanter, self.activation_quanter = (
            None if factory is None else factory._instance(layer)
            for factory in (q_config.weight, q_config.activation)
        )

    def _operands(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return (
            x if self.activation_quanter is None else self.activation_quanter(x),
            self.weight if self.weight_quanter is None else self.weight_quanter(self.weight),
        )

    def weights_to_quanters(self) -> list[tuple[str, str]]:
        return [("weight", "weight_quanter")]

    def activation_quanters(self) -> list[str]:
        return ["activation_quanter"]


class QuantedConv2D(_QuantedLayer):
    """A `Conv2D` whose input and weight pass through quanters."""

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(*self._operands(input))

    def _conv_forward(self, inputs: Tensor, weights: Tensor) -> Tensor:
        return convolve(self, inputs, weights)


class QuantedLinear(_QuantedLayer):
    """A `Linear` whose input and weight pass through quanters."""

    def forward(self, input: Tensor) -> Tensor:
        return self._linear_forward(*self._operands(input))

    def _linear_forward(self, input: Tensor, weight: Tensor) -> Tensor:
        return F.linear(input, weight, self.bias)
