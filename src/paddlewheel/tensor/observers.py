"""Telling others, during a backward pass, that the gradient of a leaf has arrived."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol
from weakref import WeakValueDictionary

from paddlewheel.tensor.tensor import Tensor


class Observer(Protocol):
    serial: int
    """Observers finish in this order, whichever gradient came first."""

    def begin(self) -> None:
        """Called before the first gradient of a pass."""

    def arrived(self, parameter: Tensor, /) -> None:
        """Its `_grad` has grown."""

    def finish(self) -> None:
        """The pass has ended without an error."""


observers: WeakValueDictionary[int, Observer] = WeakValueDictionary()
"""By the id of a tensor, which the observer must keep alive."""


class _Pass(threading.local):
    told: set[Observer] | None = None


_current = _Pass()


@contextmanager
def observed_pass() -> Iterator[None]:
    """A pass that starts inside another, from a PyLayer or a hook, is part of that one."""
    if _current.told is not None:
        yield
        return
    told = _current.told = set()
    try:
        yield
    finally:
        _current.told = None
    for observer in sorted(told, key=lambda observer: observer.serial):
        observer.finish()


def announce(tensor: Tensor) -> None:
    if (told := _current.told) is not None and (observer := observers.get(id(tensor))):
        if observer not in told:
            told.add(observer)
            observer.begin()
        observer.arrived(tensor)
