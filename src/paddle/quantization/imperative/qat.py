"""Quantisation-aware training of a model in place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import paddle
from paddle import nn
from paddle.nn import Layer, quant
from paddle.nn.quant import quant_layers
from paddle.nn.quant._scales import ScaleKeeper
from paddle.nn.quant.format import LinearDequanter, LinearQuanter, LinearQuanterDequanter
from paddle.nn.quant.quant_layers import LayerMaker
from paddle.quantization._rewriting import evaluating, is_leaf, replace_layers, replacing, require_layer
from paddlewheel.ops.quantization.levels import abs_max, highest_level
from paddlewheel.ops.rules import require_choice
from paddlewheel.tensor.tensor import Tensor

_QUANTIZED: dict[type, type] = {
    nn.Conv2D: quant_layers.QuantizedConv2D,
    nn.Conv2DTranspose: quant_layers.QuantizedConv2DTranspose,
    nn.Linear: quant_layers.QuantizedLinear,
}
_BY_NAME = {kind.__name__: kind for kind in _QUANTIZED}
_PARALLEL = ("ColumnParallelLinear", "RowParallelLinear")
"""These may be asked for, as they are by default, but no model has them."""
_ROUNDED_RESULTS = quant.add, quant.subtract, quant.multiply, quant.divide


class ImperativeQuantAware:
    """Rounds the inputs and weights of a model's convolutions and linear layers, but not where a layer has
    `skip_quant` set. The four `*_layer` arguments make layers that come before the rounding, or replace it.

    As in Paddle, `fuse_conv_bn` folds nothing: checkpoints made with it still have their batch norms.
    """

    def __init__(
        self,
        quantizable_layer_type: Sequence[str | type] = ("Conv2D", "Linear", "Conv2DTranspose", *_PARALLEL),
        weight_quantize_type: str = "abs_max",
        activation_quantize_type: str = "moving_average_abs_max",
        weight_bits: int = 8,
        activation_bits: int = 8,
        moving_rate: float = 0.9,
        fuse_conv_bn: bool = False,
        weight_preprocess_layer: LayerMaker = None,
        act_preprocess_layer: LayerMaker = None,
        weight_quantize_layer: LayerMaker = None,
        act_quantize_layer: LayerMaker = None,
        onnx_format: bool = False,
    ) -> None:
        for kind in quantizable_layer_type:
            require_choice(kind, (*_BY_NAME, *_PARALLEL, *_QUANTIZED), "quantizable_layer_type")
        require_choice(weight_quantize_type, quant_layers.WEIGHT_TYPES, "weight_quantize_type")
        require_choice(activation_quantize_type, quant_layers.ACTIVATION_TYPES, "activation_quantize_type")
        for bits in (weight_bits, activation_bits):
            highest_level(bits)
        self._kinds = [kind for name, kind in _BY_NAME.items() if {name, kind} & {*quantizable_layer_type}]
        self._settings = (
            *(weight_bits, activation_bits, moving_rate, weight_quantize_type, activation_quantize_type),
            *(weight_preprocess_layer, act_preprocess_layer, weight_quantize_layer, act_quantize_layer),
        )
        self._moving_rate, self._activation_bits = moving_rate, activation_bits
        self.fuse_conv_bn, self._onnx_format = fuse_conv_bn, onnx_format

    def quantize(self, model: Layer) -> Layer:
        """Replace the layers of `model`, and return it."""
        require_layer(model)
        replace_layers(model, self._with_rounded_operands)
        replace_layers(model, self._with_measured_result)
        return model

    def _with_rounded_operands(self, layer: Layer) -> Layer | None:
        for kind in self._kinds:
            if isinstance(layer, kind) and not getattr(layer, "skip_quant", False):
                quantized: Layer = _QUANTIZED[kind](layer, *self._settings)
                return quantized
        return None

    def _with_measured_result(self, layer: Layer) -> Layer | None:
        is_other_leaf = is_leaf(layer) and not isinstance(layer, ScaleKeeper) and not self._onnx_format
        if type(layer) not in _QUANTIZED.values() and not is_other_leaf:
            return None
        if isinstance(layer, _ROUNDED_RESULTS):
            return quant_layers.FakeQuantMAOutputScaleLayer(
                layer, activation_bits=self._activation_bits, moving_rate=self._moving_rate
            )
        return quant_layers.MAOutputScaleLayer(layer, self._moving_rate)

    def save_quantized_model(
        self, layer: Layer, path: str, input_spec: Sequence[Any] | None = None, **config: Any
    ) -> None:
        """Export the model for inference, as `jit.save` does.

        With `onnx_format`, weights are stored as integers, and activations pass a `quantize_linear`.
        """
        require_layer(layer)
        fixed = _with_fixed_scales(layer) if self._onnx_format else {}
        with evaluating(layer), replacing(layer, fixed.get):
            paddle.jit.save(layer, path, input_spec, **config)


class _StoredWeight(Layer):
    """Takes the place of a weight's quanter, so that a file holds the levels and not the weight."""

    def __init__(self, weight: Tensor, axis: int | None, bits: int) -> None:
        super().__init__()
        settings = abs_max(weight, axis), None, axis, bits
        levels = LinearQuanter(*settings)(weight.detach())
        self.register_buffer("_levels", levels.astype("int8" if bits <= 8 else "int16"))
        self._dequanter = LinearDequanter(*settings)

    def forward(self, weight: Tensor) -> Tensor:
        values: Tensor = self._dequanter(self._levels)
        return values.astype(weight.dtype)


def _with_fixed_scales(model: Layer) -> dict[Layer, Layer]:
    """What replaces each quanter in the ONNX style of export."""
    fixed: dict[Layer, Layer] = {}
    for layer in model.sublayers():
        if isinstance(layer, quant_layers.FakeQuantMovingAverageAbsMax):
            settings = layer._scale, None, None, layer._quant_bits
            fixed[layer] = LinearQuanterDequanter(LinearQuanter(*settings), LinearDequanter(*settings))
        elif type(layer) in _QUANTIZED.values():
            quanter, preprocess = layer._fake_quant_weight, layer._weight_preprocess
            if isinstance(quanter, quant_layers.FakeQuantAbsMax | quant_layers.FakeQuantChannelWiseAbsMax):
                weight = layer.weight if preprocess is None else preprocess(layer.weight)
                fixed[quanter] = _StoredWeight(
                    weight, getattr(quanter, "_quant_axis", None), quanter._quant_bits
                )
    return fixed
