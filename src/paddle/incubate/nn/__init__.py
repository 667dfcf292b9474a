"""Layers that Paddle fuses by hand. Here the compiler fuses them, on any device."""

from paddle.incubate.nn import functional
from paddle.incubate.nn.layers import FusedLinear

__all__ = ["FusedLinear"]
