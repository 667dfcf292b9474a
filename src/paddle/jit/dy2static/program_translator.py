"""Converted functions, and the switch for conversion, under their older names."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from paddle.jit import api
from paddle.jit.api import StaticFunction, StaticMethod
from paddlewheel.capture.rewrite import converted

__all__ = ["ProgramTranslator", "StaticFunction", "convert_to_static", "unwrap_decorators"]


class ProgramTranslator:
    """A handle on the switch that `paddle.jit.enable_to_static` sets. All instances share it."""

    @classmethod
    def get_instance(cls) -> ProgramTranslator:
        return cls()

    @property
    def enable_to_static(self) -> bool:
        """Whether converted functions run as graphs."""
        return api._is_enabled

    @enable_to_static.setter
    def enable_to_static(self, enable_to_static: bool) -> None:
        api.enable_to_static(enable_to_static)

    def enable(self, enable_to_static: bool) -> None:
        """Switch conversion on or off."""
        api.enable_to_static(enable_to_static)


def unwrap_decorators(func: Any) -> tuple[list[Any], Any]:
    """The `to_static` wrappers around a function, and the function itself."""
    return ([func], func.dygraph_function) if isinstance(func, StaticFunction | StaticMethod) else ([], func)


def convert_to_static(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, such that a Program can record it even if it branches and loops on tensors."""
    return functools.wraps(function, updated=())(converted(function))
