"""PyTorch's import path for the class of parameters."""

from paddle.base.parameter import EagerParamBase as Parameter

__all__ = ["Parameter"]
