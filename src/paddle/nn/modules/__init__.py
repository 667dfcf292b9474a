"""PyTorch's import paths for the base class and the containers."""

from paddle.nn.modules import container, module
from paddle.nn.modules.module import Module

__all__ = ["Module", "container", "module"]
