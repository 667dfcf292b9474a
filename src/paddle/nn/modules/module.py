"""PyTorch's import path for `Layer`."""

from paddle.nn._aliases import Module

__all__ = ["Module"]
