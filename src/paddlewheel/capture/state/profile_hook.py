"""Switching Python's profile hook (`sys.setprofile`), through which `frames.py` sees calls."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

from paddlewheel.capture.state.journal import current
from paddlewheel.tensor.context import context

P = ParamSpec("P")
R = TypeVar("R")


@contextmanager
def using_hook(hook: Callable[..., None] | None) -> Iterator[None]:
    """Run a `with` block under another profile hook, or none."""
    before: Any = sys.getprofile()
    sys.setprofile(hook)
    try:
        yield
    finally:
        if hasattr(before, "enable"):  # cProfile installs itself from C
            before.enable()
        else:
            sys.setprofile(before)


def without_hook(function: Callable[P, R]) -> Callable[P, R]:
    """Decorator for bookkeeping that runs none of the user's code, and would be slow under the hook."""

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        if not current.journals:
            return function(*args, **kwargs)
        hook = sys.getprofile()
        sys.setprofile(None)
        try:
            return function(*args, **kwargs)
        finally:
            sys.setprofile(hook)

    return call


@contextmanager
def tracing_suspended() -> Iterator[None]:
    """Run a `with` block eagerly and with no journal open. It is for what happens only once, as an import."""
    journals, current.journals = current.journals, ()
    try:
        with using_hook(None), context.using(recorder=None, rewriter=None):
            yield
    finally:
        current.journals = journals
