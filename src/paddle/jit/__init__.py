"""Compiling Python functions and layers."""

from paddle.jit.api import enable_to_static, not_to_static, to_static

__all__ = ["enable_to_static", "not_to_static", "to_static"]
