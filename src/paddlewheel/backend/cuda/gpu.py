"""The process's one GPU: making it a thread's current device, and waiting for it."""

from __future__ import annotations

import cupy

from paddlewheel.backend.cuda import forks
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.support.forks import ForkSafeLock
from paddlewheel.tensor.devices import placement

DEFAULT_STREAM = 0

launching = ForkSafeLock()
"""Held while work is queued, since threads share the kernels' arguments and the libraries' handles."""
capturing = ForkSafeLock()
"""Held while a graph is captured. If any thread waited for the whole GPU then, CUDA would fail both."""

_set_device = cupy.cuda.runtime.setDevice


def select() -> None:
    """Make the process's GPU current. CUDA keeps a current device for each thread."""
    if forks.is_inherited:
        raise PreconditionNotMet(
            "a forked process, such as a loader's worker, cannot use its parent's GPU. Keep a dataset's "
            "tensors on the CPU with `.cpu()`, or load with `num_workers=0`"
        )
    _set_device(placement.gpu)


def architecture() -> str:
    """The compute capability, such as "90"."""
    select()
    return cupy.cuda.Device().compute_capability


def wait() -> None:
    select()
    with capturing:
        cupy.cuda.runtime.deviceSynchronize()
