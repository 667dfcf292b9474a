"""Switching between eager and static mode."""

from __future__ import annotations

from paddle.base.program import default_main_program
from paddle.device import PlaceLike, set_device
from paddlewheel.core.context import context


def enable_static() -> None:
    """Record ops in the default main program from now on, instead of running them."""
    context.recorder = default_main_program().recorder


def disable_static(place: PlaceLike = None) -> None:
    """Run ops at once from now on; with `place`, on that device."""
    if place is not None:
        set_device(place)
    context.recorder = None


def in_dynamic_mode() -> bool:
    """Whether ops run at once: False in static mode, and while `to_static` traces."""
    return context.recorder is None
