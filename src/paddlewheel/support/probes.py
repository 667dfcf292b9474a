"""Where profilers and checkers can watch the engine. While none does, each point costs a test of `active`."""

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


class _Several:
    """An event goes to the first probe that wants it, and from inside that one's `observe` to the next."""

    def __init__(self, probes: list[Probe]) -> None:
        self._probes = tuple(probes)

    def wants(self, event: Event) -> bool:
        return any(probe.wants(event) for probe in self._probes)

    def observe(self, event: Event, name: str, function: Callable[..., R], /, *args: Any, **kwargs: Any) -> R:
        probe = next((probe for probe in self._probes if probe.wants(event)), None)
        return probe.observe(event, name, function, *args, **kwargs) if probe else function(*args, **kwargs)


active: Probe | None = None
_added: list[Probe] = []


def add_probe(probe: Probe) -> None:
    """Report the events of all threads to `probe` too."""
    _added.append(probe)
    _activate()


def remove_probe(probe: Probe) -> None:
    _added.remove(probe)
    _activate()


def _activate() -> None:
    global active
    active = _Several(_added) if len(_added) > 1 else next(iter(_added), None)
