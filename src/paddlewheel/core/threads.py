"""How many threads the machine offers."""

from __future__ import annotations

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def thread_count() -> int:
    """The cores that this process may use, or fewer if `OMP_NUM_THREADS` or a container's quota says so."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    with suppress(ValueError):
        limits.append(int(os.environ.get("OMP_NUM_THREADS", "").split(",")[0]))
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = " ".join(Path("/sys/fs/cgroup", file).read_text() for file in files).split()
            limits.append(math.ceil(int(quota) / int(period)))
    return min(limit for limit in limits if limit > 0)


def use_one_thread() -> None:
    """For a process that is one of many: leave the other cores to the others."""
    os.environ["OMP_NUM_THREADS"] = "1"
    thread_count.cache_clear()
