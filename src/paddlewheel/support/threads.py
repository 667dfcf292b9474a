"""How many threads the machine offers, and how many a caller may use."""

from __future__ import annotations

import ctypes
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

on_fewer_threads: list[Callable[[], None]] = []
"""Extension point: a thread pool adds its restart. Plans have scratch for `thread_count` threads only."""


@cache
def thread_count() -> int:
    """The cores that this process may use, or fewer if `OMP_NUM_THREADS` or a container's quota says so."""
    limits = [len(own_cores()), *_quotas()]
    with suppress(ValueError):
        limits.append(int(os.environ.get("OMP_NUM_THREADS", "").split(",")[0]))
    return min(limit for limit in limits if limit > 0)


def own_cores() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def _quotas() -> list[int]:
    limits = []
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = " ".join(Path("/sys/fs/cgroup", file).read_text() for file in files).split()
            limits.append(math.ceil(int(quota) / int(period)))
    return [limit for limit in limits if limit > 0]


def share_cores(processes: list[set[int]]) -> None:
    """Keep to a fair part of the machine, given the cores of each of its processes, this one included."""
    cores = own_cores()
    sharing = sum(not cores.isdisjoint(other) for other in processes)
    fair = min(thread_count(), len(cores) // sharing, *(quota // len(processes) for quota in _quotas()))
    _limit_threads(max(fair, 1))


def use_one_thread() -> None:
    """For a process that is one of many: leave the other cores to the others."""
    _limit_threads(1)


def _limit_threads(count: int) -> None:
    os.environ["OMP_NUM_THREADS"] = str(count)
    thread_count.cache_clear()
    for restart in on_fewer_threads:
        restart()


def _storage_function(name: str, *parameters: type) -> Callable[..., int]:
    """A function of CPython's thread-specific storage."""
    return ctypes.PYFUNCTYPE(ctypes.c_ssize_t, *parameters)((f"PyThread_tss_{name}", ctypes.pythonapi))


CAP_KEY = _storage_function("alloc")()
"""Where a thread keeps its cap, or 0. Native code reads it there, so a launch needs no argument for it."""
_storage_function("create", ctypes.c_void_p)(CAP_KEY)
_get_cap = _storage_function("get", ctypes.c_void_p)
_set_cap = _storage_function("set", ctypes.c_void_p, ctypes.c_void_p)


def usable_threads() -> int:
    """`thread_count`, or fewer under `at_most`. Plans never depend on it."""
    return min(thread_count(), _get_cap(CAP_KEY) or thread_count())


@contextmanager
def at_most(count: int) -> Iterator[None]:
    """In the block, the calling thread's work takes no more threads than these, itself included."""
    before = _get_cap(CAP_KEY)
    _set_cap(CAP_KEY, min(count, thread_count()))
    try:
        yield
    finally:
        _set_cap(CAP_KEY, before)
