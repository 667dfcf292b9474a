"""How much memory tensors take on the GPU, in bytes, and giving back what is idle."""

from __future__ import annotations

from types import ModuleType

from paddle.device.accelerators import gpu_number
from paddle.device.places import PlaceLike
from paddlewheel.backend.cpu import memory as host_memory
from paddlewheel.backend.cuda import startup

__all__ = [
    "empty_cache",
    "max_memory_allocated",
    "max_memory_reserved",
    "memory_allocated",
    "memory_reserved",
    "reset_max_memory_allocated",
    "reset_max_memory_reserved",
    "reset_peak_memory_stats",
]


def _memory_of(device: PlaceLike | int) -> ModuleType:
    startup.activate(gpu_number(device))
    from paddlewheel.backend.cuda import memory

    return memory


def release_idle() -> int:
    return host_memory.release_idle() + (_memory_of(None).release_idle() if startup.is_in_use() else 0)


def empty_cache() -> None:
    """Give the memory that is kept for later tensors back to the system."""
    release_idle()


def memory_allocated(device: PlaceLike | int = None) -> int:
    """What is in use now."""
    return _memory_of(device).usage().allocated


def memory_reserved(device: PlaceLike | int = None) -> int:
    """What is in use now, or kept for later tensors."""
    return _memory_of(device).usage().reserved


def max_memory_allocated(device: PlaceLike | int = None) -> int:
    """The highest `memory_allocated`, without the scratch memory of NVIDIA's libraries."""
    return _memory_of(device).peak.allocated


def max_memory_reserved(device: PlaceLike | int = None) -> int:
    """The highest `memory_reserved`."""
    return _memory_of(device).peak.reserved


def reset_max_memory_allocated(device: PlaceLike | int = None) -> None:
    """Start `max_memory_allocated` again from the present."""
    _memory_of(device).peak.allocated = memory_allocated(device)


def reset_max_memory_reserved(device: PlaceLike | int = None) -> None:
    """Start `max_memory_reserved` again from the present."""
    _memory_of(device).peak.reserved = memory_reserved(device)


def reset_peak_memory_stats(device: PlaceLike | int = None) -> None:
    """Both of the above."""
    reset_max_memory_allocated(device)
    reset_max_memory_reserved(device)
