"""What a handle holds when several threads use it."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(eq=False)
class _Entry(Generic[T]):
    value: T
    author: threading.Thread = field(default_factory=threading.current_thread)
    is_used: bool = False


class Slot(Generic[T]):
    """Holds one value for threads that take turns, and a value for each thread when they overlap.

    A thread reads the latest value, whichever thread put it, unless it has put one itself that is still
    unused. A thread whose unused value was once superseded in that way reads only its own values from then
    on.
    """

    def __init__(self, value: T) -> None:
        self._latest, self._local = _Entry(value), threading.local()

    def put(self, value: T) -> None:
        self._local.entry = self._latest = _Entry(value)

    def peek(self) -> T:
        return self._entry().value

    def use(self) -> T:
        entry = self._entry()
        entry.is_used = True
        return entry.value

    def _entry(self) -> _Entry[T]:
        latest, local = self._latest, vars(self._local)
        own = local.get("entry", latest)
        # A thread that ended without using its value meant it for another.
        if own is latest or not (latest.is_used or latest.author.is_alive()):
            return latest
        if own.is_used and not local.get("was_overtaken"):
            return latest
        local["was_overtaken"] = True
        return own
