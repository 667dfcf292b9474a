"""Layers with the arguments and weight layouts of PyTorch's of the same name, where Paddle's own differ."""

from paddle.compat.nn import functional
from paddle.compat.nn.common import Linear, Softmax, Unfold
from paddle.compat.nn.pooling import AvgPool1D, AvgPool2D, AvgPool3D
from paddle.compat.nn.transformer import MultiheadAttention

AvgPool1d, AvgPool2d, AvgPool3d = AvgPool1D, AvgPool2D, AvgPool3D

__all__ = [
    "AvgPool1D",
    "AvgPool1d",
    "AvgPool2D",
    "AvgPool2d",
    "AvgPool3D",
    "AvgPool3d",
    "Linear",
    "MultiheadAttention",
    "Softmax",
    "Unfold",
]
