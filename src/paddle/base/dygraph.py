"""Eager mode for the length of a block."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from paddle.device import PlaceLike, as_place
from paddlewheel.core.context import context

__all__ = ["guard"]


@contextmanager
def guard(place: PlaceLike = None) -> Iterator[None]:
    """Run ops at once inside a `with` block, even in static mode."""
    as_place(place)
    with context.using(recorder=None):
        yield
