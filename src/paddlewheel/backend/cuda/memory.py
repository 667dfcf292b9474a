"""The GPU's memory, from CuPy's pool. All work is on one stream, so a freed block can serve again at once."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import cupy

from paddlewheel.backend.cuda import gpu
from paddlewheel.tensor.devices import placement


@dataclass
class Usage:
    """Bytes of the GPU's memory."""

    allocated: int = 0
    reserved: int = 0
    """What is allocated, plus the freed blocks that the pool keeps."""


peak = Usage()


def usage() -> Usage:
    """The present usage. It also brings `peak` up to date."""
    gpu.select()
    pool = cupy.get_default_memory_pool()
    now = Usage(pool.used_bytes(), pool.total_bytes())
    peak.allocated, peak.reserved = max(peak.allocated, now.allocated), max(peak.reserved, now.reserved)
    return now


def allocate(size: int) -> Any:
    """A pointer that keeps its block alive. The caller has called `gpu.select`."""
    try:
        return cupy.cuda.alloc(size)
    except cupy.cuda.memory.OutOfMemoryError:
        raise MemoryError(
            f"GPU {placement.gpu} has no room for {size:,} more bytes, with {usage().allocated:,} in use"
        ) from None


def release_idle() -> int:
    """Free the blocks that nobody uses, and tell how many bytes they had."""
    before = usage().reserved
    cupy.get_default_memory_pool().free_all_blocks()
    return before - usage().reserved
