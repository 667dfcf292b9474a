"""How much memory tensors take on the GPU, in bytes, and giving back what is idle."""

from __future__ import annotations

from types import ModuleType

from paddle.device.accelerators import gpu_number
from paddle.device.places import PlaceLike
from paddlewheel.backend.cpu import memory as host_memory
from paddlewheel.backend.cuda import startup

__all__ = [
    "empty_cache",
    "ipc_collect",
    "max_memory_allocated",
    "max_memory_reserved",
    "memory_allocated",
    "memory_reserved",
    "reset_max_memory_allocated",
    "reset_max_memory_reserved",
    "reset_peak_memory_stats",
]


def _memory_of(device: PlaceLike) -> ModuleType:
    startup.activate(gpu_number(device))
    from paddlewheel.backend.cuda import memory

    return memory


def release_idle() -> int:
    return host_memory.release_idle() + (_memory_of(None).release_idle() if startup.is_in_use() else 0)


def empty_cache() -> None:
    """Give the memory that is kept for later tensors back to the system."""
    release_idle()


def ipc_collect() -> None:
    """Free the GPU memory that was lent to other processes. They get copies, so there never is any."""


def vmm_compact(device: PlaceLike = None) -> int:
    """Give a GPU's idle memory back to the driver, which can join it up. Returns the number of bytes."""
    return _memory_of(device).release_idle()


def memory_summary(device: PlaceLike = None) -> None:
    """Print what is allocated and reserved on a GPU, now and at the peak."""
    memory = _memory_of(device)
    for label, usage in (("now", memory.usage()), ("peak", memory.peak)):
        print(
            f"{label}: {usage.allocated / 2**20:.1f} MiB allocated, {usage.reserved / 2**20:.1f} MiB reserved"
        )


def memory_allocated(device: PlaceLike = None) -> int:
    """What is in use now."""
    return _memory_of(device).usage().allocated


def memory_reserved(device: PlaceLike = None) -> int:
    """What is in use now, or kept for later tensors."""
    return _memory_of(device).usage().reserved


def max_memory_allocated(device: PlaceLike = None) -> int:
    """The highest `memory_allocated`, without the scratch memory of NVIDIA's libraries."""
    return _memory_of(device).peak.allocated


def max_memory_reserved(device: PlaceLike = None) -> int:
    """The highest `memory_reserved`."""
    return _memory_of(device).peak.reserved


def reset_max_memory_allocated(device: PlaceLike = None) -> None:
    """Start `max_memory_allocated` again from the present."""
    _memory_of(device).peak.allocated = memory_allocated(device)


def reset_max_memory_reserved(device: PlaceLike = None) -> None:
    """Start `max_memory_reserved` again from the present."""
    _memory_of(device).peak.reserved = memory_reserved(device)


def reset_peak_memory_stats(device: PlaceLike = None) -> None:
    """Both of the above."""
    reset_max_memory_allocated(device)
    reset_max_memory_reserved(device)
