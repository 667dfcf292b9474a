"""Python's profile hook, which shows the calls that rewritten code cannot report."""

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
def profiled(profiler: Callable[..., None] | None) -> Iterator[None]:
    """Run a `with` block under another profile function, or none."""
    before: Any = sys.getprofile()
    sys.setprofile(profiler)
    try:
        yield
    finally:
        if hasattr(before, "enable"):  # cProfile installs itself from C
            before.enable()
        else:
            sys.setprofile(before)


def unprofiled(function: Callable[P, R]) -> Callable[P, R]:
    """For bookkeeping that runs none of the user's code, and would be slow under the hook."""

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
def suspended() -> Iterator[None]:
    """Run a `with` block eagerly and unwatched. It is for what happens once for good, such as an import."""
    journals, current.journals = current.journals, ()
    try:
        with profiled(None), context.using(recorder=None, rewriter=None):
            yield
    finally:
        current.journals = journals
