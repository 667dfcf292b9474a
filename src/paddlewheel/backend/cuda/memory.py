"""The GPU's memory: lists of idle blocks by size, in front of CuPy's pool.

All work is on one stream, so a freed block can serve again at once. The idle block with the lowest address
serves first. Each step of a loop therefore gets the addresses of the step before, which CUDA graphs need.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Any, TypeVar

import cupy

from paddlewheel.backend.cuda import gpu
from paddlewheel.tensor.devices import placement

T = TypeVar("T")

_FINEST, _COARSEST = 9, 21
"""Sizes are rounded up by at most an eighth, to a multiple of two to a power in this range."""
_MAX_IDLE = 2
"""Past so many times the peak use, idle blocks go back to CuPy's pool, which can join and split them."""


@dataclass(slots=True)
class Usage:
    """Bytes of the GPU's memory."""

    allocated: int = 0
    reserved: int = 0
    """What is allocated, plus the freed blocks that are kept."""


@dataclass(slots=True)
class _Counts:
    taken: int = 0
    """From CuPy's pool, when it was last asked."""
    idle: int = 0


peak, _counts = Usage(), _Counts()
_idle: defaultdict[int, list[int]] = defaultdict(list)
"""A heap of addresses for each size."""
_pointers: dict[int, Any] = {}
"""CuPy's pointer for each block's address, which keeps it out of the pool."""


class Block:
    """At least `size` bytes, for as long as this object lives. The caller has called `gpu.select`."""

    __slots__ = ("address", "size")

    def __init__(self, size: int) -> None:
        self.address = 0
        power = int(size).bit_length() - 4
        step = 1 << (_FINEST if power < _FINEST else _COARSEST if power > _COARSEST else power)
        self.size = size = (size + step - 1) & -step
        try:
            self.address = heappop(_idle[size])
        except IndexError:
            self.address = _take(size) if size else 0
            return
        _counts.idle -= size
        if _counts.taken - _counts.idle > peak.allocated:
            peak.allocated = _counts.taken - _counts.idle

    # The defaults keep these names alive while the interpreter shuts down.
    def __del__(self, idle: Any = _idle, counts: _Counts = _counts, push: Any = heappush) -> None:
        if self.address:
            counts.idle += self.size
            push(idle[self.size], self.address)


def _take(size: int) -> int:
    if _counts.idle > _MAX_IDLE * peak.allocated:
        _return_idle()
    pointer = with_room(cupy.cuda.alloc, size)
    _pointers[pointer.ptr] = pointer
    return pointer.ptr


def _return_idle() -> None:
    for size, addresses in list(_idle.items()):
        with suppress(IndexError):
            while True:
                del _pointers[heappop(addresses)]
                _counts.idle -= size


def with_room(function: Callable[..., T], *args: Any) -> T:
    """Call what allocates from CuPy's pool. If memory runs out, it is called again with the idle blocks."""
    for is_last in (False, True):
        try:
            result = function(*args)
            break
        except cupy.cuda.memory.OutOfMemoryError as error:
            _return_idle()
            if is_last:
                raise MemoryError(f"GPU {placement.gpu} has no room: {error}") from None
    usage()
    return result


def usage() -> Usage:
    """The present usage. It also brings `peak` up to date."""
    gpu.select()
    pool = cupy.get_default_memory_pool()
    _counts.taken = pool.used_bytes()
    now = Usage(_counts.taken - _counts.idle, pool.total_bytes())
    peak.allocated, peak.reserved = max(peak.allocated, now.allocated), max(peak.reserved, now.reserved)
    return now


def release_idle() -> int:
    """Free the blocks that nobody uses, and tell how many bytes they had."""
    before = usage().reserved
    _return_idle()
    with gpu.capturing:
        cupy.get_default_memory_pool().free_all_blocks()
    return before - usage().reserved
