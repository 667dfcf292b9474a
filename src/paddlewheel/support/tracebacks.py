"""Leaves the engine's frames out of tracebacks, so that users see their own code and the call that failed."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from types import TracebackType
from typing import Any, TypeVar, cast

from paddlewheel.support.errors import PaddleError

Function = TypeVar("Function", bound=Callable[..., Any])

_IS_FULL = os.environ.get("PADDLEWHEEL_TRACEBACK") == "full"
_PLUMBING = (
    "contextlib",
    "paddle._keywords",
    "paddle.jit.api",
    "paddle.jit.export",
    "paddle.nn.layer.layers",
    "paddle.profiler.",
    "paddle.tensor.inplace",
    "paddlewheel.",
)
"""The modules whose frames only pass a call on, or are the engine's."""


def shorten_traceback(error: BaseException) -> None:
    """For an `except` clause that ends in a bare `raise`, which adds no frame.

    If the engine raised the error, the frame at which the call entered it stays. An error that the engine
    raised but does not define may be our own fault, and keeps all its frames.
    """
    seen: set[int] = set()
    link: BaseException | None = error
    while not _IS_FULL and link is not None and link.__traceback__ is not None and id(link) not in seen:
        seen.add(id(link))
        _shorten(link)
        link = link.__cause__


def _shorten(error: BaseException) -> None:
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    if _is_plumbing(entries[-1]) and not isinstance(error, PaddleError):
        return
    shown = [position for position, entry in enumerate(entries) if not _is_plumbing(entry)]
    if shown and shown[-1] + 1 < len(entries):
        shown.append(shown[-1] + 1)
    shortened = None
    for entry in (entries[position] for position in reversed(shown)):
        shortened = TracebackType(shortened, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    error.with_traceback(shortened)  # an assignment would fail on a frozen dataclass


def _is_plumbing(entry: TracebackType) -> bool:
    return str(entry.tb_frame.f_globals.get("__name__")).startswith(_PLUMBING)


def api_boundary(function: Function) -> Function:
    """Decorator for a public function that calls into the engine, and is not hot."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            shorten_traceback(error)
            raise

    return cast(Function, call)
