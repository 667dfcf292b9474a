"""Marking functions that are on their way out."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from paddlewheel.support.errors import FailedAssertion, PreconditionNotMet

P = ParamSpec("P")
R = TypeVar("R")


class VisibleDeprecationWarning(UserWarning):
    """Python hides its own DeprecationWarning by default."""


def deprecated(
    update_to: str = "", since: str = "", reason: str = "", level: int = 0
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """A decorator that adds a notice to the docstring. Calls warn at `level` 1, and fail at 2."""
    if level not in (0, 1, 2) or not all(isinstance(text, str) for text in (update_to, since, reason)):
        raise FailedAssertion("takes three strings and a `level` of 0, 1 or 2", "deprecated")

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        notice = f'API "{function.__module__}.{function.__name__}" is deprecated'
        notice += f" since {since}." if since else "."
        notice += f' Please use "{update_to}" instead.' if update_to else ""
        notice += f" Reason: {reason}" if reason else ""
        if function.__doc__:
            function.__doc__ = f"Warning:\n    {notice}\n\n{function.__doc__}"

        @functools.wraps(function)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
            if level == 2:
                raise PreconditionNotMet(notice)
            warnings.warn(notice, VisibleDeprecationWarning, stacklevel=2)
            return function(*args, **kwargs)

        return guarded if level else function

    return decorate
