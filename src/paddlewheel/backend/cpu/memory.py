"""Aligned memory for native kernels. Freed blocks are reused, because fresh pages cost a fault each."""

from __future__ import annotations

import ctypes
import itertools
import weakref
from collections import deque
from functools import cache
from typing import Any

import numpy as np

from paddlewheel.ir.graph import Array
from paddlewheel.ir.layout import ALIGNMENT

WORTH_POOLING = 16 << 10
_COARSE = 1 << 20
_MAX_IDLE = 1 << 30
_SLACK = 1.5  # the size classes do not all peak at once
_peak = 32 << 20


class _Lease(weakref.ref[Array]):
    """Watches the array over a block. When that and all its views are gone, it joins the idle ones."""

    __slots__ = ("block",)
    block: Any


# Only single dict and deque operations touch these, so they need no lock, also inside a finaliser.
_idle: dict[int, deque[_Lease]] = {}
"""By size."""
_leases: dict[int, _Lease] = {}
"""The latest of each block, by the block's id. A weak reference must itself be alive to report."""
_blocks: dict[int, set[int]] = {}
"""The ids of the blocks of each size."""
_wanted: dict[int, int] = {}
"""When each size last ran out, by `_clock`."""
_clock = itertools.count()


def new_array(size: int, shape: tuple[int, ...], dtype: np.dtype[Any], strides: tuple[int, ...]) -> Array:
    """An aligned array that fills `size` bytes."""
    if size < WORTH_POOLING:
        return np.ndarray(shape, dtype, _aligned(size), 0, strides)
    if size > _MAX_IDLE // 4:
        _make_room(size)
        return np.ndarray(shape, dtype, _aligned(size), 0, strides)
    # Few size classes let a new size reuse a block. Large blocks have eight per doubling, to waste less.
    size = (size - 1 | (1 << (size - 1).bit_length() - (0 if size <= _COARSE else 4)) - 1) + 1
    try:
        block = (idle := _idle[size]).pop().block
    except (KeyError, IndexError):
        block, idle = _new_block(size)
    array = np.ndarray(shape, dtype, block, 0, strides)
    lease = _leases[id(block)] = _Lease(array, idle.append)
    lease.block = block
    return array


def release_idle() -> int:
    """Free the blocks that nobody uses, and tell how many bytes they had."""
    return sum(map(_free, list(_idle)))


def _free(size: int) -> int:
    for freed in itertools.count():  # noqa: B007
        try:
            block = _idle[size].pop().block
        except (KeyError, IndexError):
            break
        _blocks[size].discard(id(block))
        del _leases[id(block)]
    return freed * size


def _new_block(size: int) -> tuple[Any, deque[_Lease]]:
    global _peak
    peak = _make_room(size)
    # NumPy would make an array, or the one under a memoryview, the base of all views, and not the leased one.
    block = _bytes_type(size).from_buffer(_aligned(size))
    _peak = peak  # only now, since a request that fails was never in use
    _blocks.setdefault(size, set()).add(id(block))
    _wanted[size] = next(_clock)
    return block, _idle.setdefault(size, deque())


@cache
def _bytes_type(size: int) -> Any:
    return ctypes.c_char * size


def _aligned(size: int) -> Array:
    raw = np.empty(size + ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % ALIGNMENT
    return raw[start : start + size]


def _make_room(wanted: int) -> int:
    """Free idle blocks, so that the pool stays within `_SLACK` times the peak use while sizes change.

    Returns that peak, counting `wanted` more bytes as in use.
    """
    spare = sum(size * len(leases) for size, leases in list(_idle.items()))
    in_use = wanted + sum(size * len(blocks) for size, blocks in list(_blocks.items())) - spare
    peak = max(_peak, in_use)
    allowed = min(peak * _SLACK - in_use, _MAX_IDLE)
    for size in sorted(_wanted.copy(), key=_wanted.__getitem__) if spare > allowed else ():
        if spare <= allowed:
            break
        spare -= _free(size)
    return peak
