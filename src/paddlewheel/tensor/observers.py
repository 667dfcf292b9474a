"""Extension point: learn of each leaf's gradient during a backward pass, as data parallelism must."""

from __future__ import annotations

import itertools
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


serials = itertools.count()
observers: WeakValueDictionary[int, Observer] = WeakValueDictionary()
"""By the id of the observed tensor. The observer must keep that tensor alive."""


class _Pass(threading.local):
    notified: set[Observer] | None = None


_current = _Pass()


@contextmanager
def observed_pass() -> Iterator[None]:
    """A pass that starts inside another, from a PyLayer or a hook, is part of that one."""
    if _current.notified is not None:
        yield
        return
    notified = _current.notified = set()
    try:
        yield
    finally:
        _current.notified = None
    for observer in sorted(notified, key=lambda observer: observer.serial):
        observer.finish()


def is_in_observed_pass() -> bool:
    return _current.notified is not None


def observer_of(tensor: Tensor) -> Observer | None:
    """The observer of a tensor that is about to get a gradient. It is told if that begins a pass."""
    if (notified := _current.notified) is None or (observer := observers.get(id(tensor))) is None:
        return None
    if observer not in notified:
        notified.add(observer)
        observer.begin()
    return observer
