"""Locks and pauses that survive a fork. Only the forking thread lives on in the child."""

from __future__ import annotations

import _imp
import gc
import importlib
import os
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_PATIENCE = 10.0
"""Seconds that a fork waits for other threads, in case they in turn wait for the forking one."""
_POLL = 0.002
_LOADED_ON_DEMAND = {"paddle", "paddlewheel", "numpy", "scipy", "llvmlite", "ml_dtypes", "PIL", "google"}

_locks: weakref.WeakSet[ForkSafeLock] = weakref.WeakSet()
_delaying: list[ForkSafeLock] = []
_forking = threading.local()


class ForkSafeLock:
    """A reentrant lock that is free in a forked child, unless the forking thread held it.

    With `delays_forks`, a fork first waits for the lock, so that what it guards is never copied half updated.
    Such a lock is never freed: it is meant for a module.
    """

    __slots__ = ("__weakref__", "_lock")

    def __init__(self, delays_forks: bool = False) -> None:
        self._lock = threading.RLock()
        _locks.add(self)
        if delays_forks:
            _delaying.append(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()


class _Pauses:
    def __init__(self) -> None:
        self.lock = ForkSafeLock(delays_forks=True)
        self.threads: list[int] = []
        self.must_resume = False

    def keep(self, threads: list[int]) -> None:
        self.threads = threads
        if not threads and self.must_resume:
            self.must_resume = False
            gc.enable()


_pauses = _Pauses()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Keep Python's cycle collector off until the last thread has left such a block."""
    thread = threading.get_ident()
    try:
        with _pauses.lock:
            _pauses.threads.append(thread)
            _pauses.must_resume |= gc.isenabled()
            gc.disable()
        yield
    finally:
        with _pauses.lock:
            _pauses.threads.remove(thread)
            _pauses.keep(_pauses.threads)


def _is_import_in_flight() -> bool:
    """A child would wait for ever for such a module. Python has no public way to ask."""
    for name, reference in list(importlib._bootstrap._module_locks.items()):  # type: ignore[attr-defined]
        lock = reference()
        if lock and lock.owner != threading.get_ident() and name.partition(".")[0] in _LOADED_ON_DEMAND:
            return True
    return False


def _hold_other_threads(held: ExitStack) -> bool:
    for lock in _delaying:
        if not lock._lock.acquire(timeout=_POLL):
            return False
        held.callback(lock._lock.release)
    _imp.acquire_lock()  # no import can start
    held.callback(_imp.release_lock)
    return not _is_import_in_flight()


def _before_fork() -> None:
    """All or nothing, since a thread that holds one lock may need another to finish."""
    _forking.held = held = ExitStack()
    deadline = time.monotonic() + _PATIENCE
    while not _hold_other_threads(held):
        held.close()
        if time.monotonic() > deadline:
            return
        time.sleep(_POLL)


def _after_fork() -> None:
    _forking.held.close()


def _in_child() -> None:
    _after_fork()
    for lock in _locks:
        if lock._lock.acquire(blocking=False):
            lock._lock.release()
        else:
            lock._lock = threading.RLock()
    _pauses.keep([thread for thread in _pauses.threads if thread == threading.get_ident()])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
