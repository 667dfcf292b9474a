"""Eager mode for the length of a block."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from paddle.autograd import grad, no_grad
from paddle.base.mode import disable_static as enable_dygraph
from paddle.base.mode import enable_static as disable_dygraph
from paddle.base.mode import in_dynamic_mode as enabled
from paddle.base.program import in_mode
from paddle.device import PlaceLike, creating_at

__all__ = ["disable_dygraph", "enable_dygraph", "enabled", "grad", "guard", "no_grad"]


@contextmanager
def guard(place: PlaceLike = None) -> Iterator[None]:
    """Run ops at once inside a `with` block, even in static mode."""
    with creating_at(place), in_mode(None):
        yield
