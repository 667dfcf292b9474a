"""Layers and functions for quantised networks. `paddle.quantization` puts them into a model."""

from paddle.nn.quant import format, functional_layers, lsq, qat, quant_layers
from paddle.nn.quant.functional_layers import *
from paddle.nn.quant.quant_layers import QuantStub
from paddle.nn.quant.quantized_linear import (
    apply_per_channel_scale,
    llm_int8_linear,
    weight_dequantize,
    weight_only_linear,
    weight_quantize,
)
from paddle.nn.quant.stub import Stub

__all__ = ["Stub", "llm_int8_linear", "weight_dequantize", "weight_only_linear", "weight_quantize"]
