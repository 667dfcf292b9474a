"""Switching between eager and static mode."""

from __future__ import annotations

from paddle.base.program import choose_mode
from paddle.device import PlaceLike, set_device
from paddlewheel.tensor.context import context


def enable_static() -> None:
    """Record ops in the default main program from now on, instead of running them."""
    choose_mode(is_static=True)


def disable_static(place: PlaceLike = None) -> None:
    """Run ops at once from now on; with `place`, on that device."""
    if place is not None:
        set_device(place)
    choose_mode(is_static=False)


def in_dynamic_mode() -> bool:
    """Whether ops run at once: False in static mode, and while `to_static` traces."""
    return context.recorder is None
