"""Calibration of a trained model, by hooks on its convolutions and linear layers."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import paddle
from paddle import nn
from paddle.nn import Layer
from paddle.nn.quant._scales import store
from paddle.nn.quant.quant_layers import QuantizedConv2D, QuantizedLinear
from paddle.quantization._rewriting import evaluating, replace_layers, require_layer
from paddle.quantization.imperative.fuse_utils import fuse_layers
from paddle.quantization.imperative.ptq_config import PTQConfig, default_ptq_config
from paddle.quantization.imperative.ptq_quantizer import PerChannelAbsmaxQuantizer
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.tensor import Tensor

_QUANTIZED: dict[type, type] = {nn.Conv2D: QuantizedConv2D, nn.Linear: QuantizedLinear}


def _sample(layer: Layer, inputs: Sequence[Tensor], outputs: object) -> None:
    layer._quant_config.in_act_quantizer.sample_data(layer, inputs)


def _calibrated(layer: Layer) -> Layer | None:
    """The quantised form of a layer that `quantize` has hooked. One that never ran stays in floats."""
    if not hasattr(layer, "_quant_hook"):
        return None
    inputs, weights = layer._quant_config.in_act_quantizer, layer._quant_config.wt_quantizer
    layer._quant_hook.remove()
    del layer._quant_hook
    inputs.cal_thresholds()
    if not inputs.thresholds:
        return None
    weights.sample_data(layer, [layer.weight])
    weights.cal_thresholds()
    by_channel = isinstance(weights, PerChannelAbsmaxQuantizer)
    quantized: Layer = _QUANTIZED[type(layer)](
        layer,
        weights.quant_bits,
        inputs.quant_bits,
        weight_quantize_type="channel_wise_abs_max" if by_channel else "abs_max",
        activation_quantize_type="moving_average_abs_max",
    )
    store(quantized._fake_quant_input._scale, paddle.to_tensor(inputs.thresholds[0]))
    store(quantized._fake_quant_weight._scale, paddle.to_tensor(weights.thresholds[0]))
    return quantized


class ImperativePTQ:
    """Post-training quantisation: `quantize`, run sample batches, and then `save_quantized_model`."""

    def __init__(self, quant_config: PTQConfig = default_ptq_config) -> None:
        if not isinstance(quant_config, PTQConfig):
            raise InvalidType(f"`quant_config` is a {type(quant_config).__name__}, but must be a PTQConfig")
        self._quant_config = quant_config

    def quantize(
        self,
        model: Layer,
        inplace: bool = False,
        fuse: bool = False,
        fuse_list: Sequence[Sequence[str]] | None = None,
    ) -> Layer:
        """The model, ready for calibration. `fuse` first folds the batch norms that `fuse_list` names."""
        require_layer(model)
        model = model if inplace else copy.deepcopy(model)
        if fuse:
            model.eval()
            fuse_layers(model, fuse_list or (), inplace=True)
        for layer in model.sublayers():
            if type(layer) in _QUANTIZED and not getattr(layer, "skip_quant", False):
                layer._quant_config = copy.deepcopy(self._quant_config)
                layer._quant_hook = layer.register_forward_post_hook(_sample)
        return model

    def save_quantized_model(
        self, model: Layer, path: str, input_spec: Sequence[Any] | None = None, **config: Any
    ) -> None:
        """Turn the calibrated model into a quantised one, in place, and export it as `jit.save` does."""
        require_layer(model)
        replace_layers(model, _calibrated)
        with evaluating(model):
            paddle.jit.save(model, path, input_spec, **config)
