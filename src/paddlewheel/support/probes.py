"""The points at which a profiler can watch the engine. While none does, each costs one test of `active`."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

R = TypeVar("R")


class Event(enum.Enum):
    OPERATOR = enum.auto()
    """An eager op or its gradient, or a run of a compiled function or program."""
    FORWARD = enum.auto()
    BACKWARD = enum.auto()
    OPTIMIZER_STEP = enum.auto()
    BATCH = enum.auto()
    """A data loader fetches its next batch."""


class Probe(Protocol):
    """A function reports itself by calling itself again through the probe, and so needs no wrapper.

    It does `probe.observe(event, name, itself, *args)` if `probe.wants(event)`, and otherwise its work.
    """

    def wants(self, event: Event) -> bool:
        """Must be false while this thread is inside `observe` for the same event."""

    def observe(self, event: Event, name: str, function: Callable[..., R], /, *args: Any, **kwargs: Any) -> R:
        """Call `function`, and take note of it."""


active: Probe | None = None


def set_probe(probe: Probe | None) -> None:
    """Report the events of all threads to `probe`, or to nobody."""
    global active
    active = probe
