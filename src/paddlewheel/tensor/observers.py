"""Extension point: learn of each leaf's gradient during a backward pass, as data parallelism must."""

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


def notify_observer(tensor: Tensor) -> None:
    if (notified := _current.notified) is not None and (observer := observers.get(id(tensor))):
        if observer not in notified:
            notified.add(observer)
            observer.begin()
        observer.arrived(tensor)
