"""Decorators with which toolkits keep their optimizers' steps out of a recording."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from paddle.base.mode import in_dynamic_mode, is_building_program
from paddlewheel.support.errors import PreconditionNotMet

P = ParamSpec("P")
R = TypeVar("R")


def dygraph_only(func: Callable[P, R]) -> Callable[P, R]:
    """`func`, which now refuses to run except in eager mode."""
    return _refused_if(lambda: not in_dynamic_mode(), func)


def non_static_only(func: Callable[P, R]) -> Callable[P, R]:
    """`func`, which now refuses to run in static mode. `to_static` may still record it."""
    return _refused_if(is_building_program, func)


def _refused_if(is_refused: Callable[[], bool], func: Callable[P, R]) -> Callable[P, R]:
    @functools.wraps(func)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        if is_refused():
            raise PreconditionNotMet("needs eager mode", func.__name__)
        return func(*args, **kwargs)

    return checked
