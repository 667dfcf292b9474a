"""The process's one GPU: making it a thread's current device, and waiting for it."""

from __future__ import annotations

from typing import Any

import cupy

from paddlewheel.backend.cuda import forks
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.support.forks import ForkSafeLock
from paddlewheel.tensor.devices import placement

capturing = ForkSafeLock()
"""Held while a graph is captured. If any thread waited for the GPU then, CUDA would fail both."""


def select() -> Any:
    """Make the process's GPU current and return it. CUDA keeps a current device for each thread."""
    if forks.is_inherited:
        raise PreconditionNotMet(
            "a forked process, such as a loader's worker, cannot use its parent's GPU. Keep a dataset's "
            "tensors on the CPU with `.cpu()`, or load with `num_workers=0`"
        )
    chosen = cupy.cuda.Device(placement.gpu)
    chosen.use()
    return chosen


def synchronise() -> None:
    chosen = select()
    with capturing:
        chosen.synchronize()
