"""PyTorch's import path for the containers."""

from paddle.nn._aliases import ModuleDict, ModuleList

__all__ = ["ModuleDict", "ModuleList"]
