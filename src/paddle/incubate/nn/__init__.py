"""Layers that Paddle fuses by hand. Here the compiler fuses them, on any device."""

from paddle.incubate.nn import attn_bias, functional, memory_efficient_attention
from paddle.incubate.nn.layer.fused_dropout_add import FusedDropout, FusedDropoutAdd
from paddle.incubate.nn.layer.fused_linear import FusedLinear
from paddle.incubate.nn.layer.fused_multi_transformer import FusedMultiTransformer
from paddle.incubate.nn.layer.fused_transformer import (
    FusedBiasDropoutResidualLayerNorm,
    FusedFeedForward,
    FusedMultiHeadAttention,
    FusedTransformerEncoderLayer,
)

__all__ = [
    "FusedBiasDropoutResidualLayerNorm",
    "FusedDropoutAdd",
    "FusedFeedForward",
    "FusedLinear",
    "FusedMultiHeadAttention",
    "FusedMultiTransformer",
    "FusedTransformerEncoderLayer",
]
