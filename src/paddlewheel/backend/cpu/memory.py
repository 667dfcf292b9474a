"""Aligned memory for native kernels. Freed blocks are reused, because fresh pages cost a fault each."""

from __future__ import annotations

import weakref
from collections import defaultdict, deque
from typing import Any

import numpy as np

from paddlewheel.ir.graph import Array
from paddlewheel.ir.layout import ALIGNMENT

_WORTH_POOLING = 16 << 10
_MAX_IDLE = 1 << 30
_SLACK = 1.5  # the size classes do not all peak at once

_peak = 32 << 20

# Only single dict, set and deque operations touch these, so they need no lock, also inside a finaliser.
_idle: dict[int, deque[memoryview]] = {}
_leases: dict[int, tuple[weakref.ref[Array], memoryview]] = {}
_leased: defaultdict[int, set[int]] = defaultdict(set)  # their keys by size, which is quick to add up


def new_array(size: int, shape: tuple[int, ...], dtype: np.dtype[Any], strides: tuple[int, ...]) -> Array:
    """An array that fills `size` bytes. It is aligned unless it is small."""
    return np.ndarray(shape, dtype, None if size < _WORTH_POOLING else allocate(size), 0, strides)


def new_aligned_array(
    size: int, shape: tuple[int, ...], dtype: np.dtype[Any], strides: tuple[int, ...]
) -> Array:
    return np.ndarray(shape, dtype, _aligned(size) if size < _WORTH_POOLING else allocate(size), 0, strides)


def allocate(size: int) -> Array:
    """At least `size` bytes. They return to the pool once this array and all views of it are gone."""
    step = 1 << (size.bit_length() - 4)  # eight size classes per doubling
    size = -(-size // step) * step
    try:
        block = _idle[size].pop()
    except (KeyError, IndexError):
        block = _new_block(size)
    array = np.frombuffer(block, np.uint8)
    lease = weakref.ref(array, _release)
    _leases[id(lease)] = lease, block
    _leased[size].add(id(lease))
    return array


def release_idle() -> int:
    """Free the blocks that nobody uses, and tell how many bytes they had."""
    freed = 0
    for size, blocks in list(_idle.items()):
        freed += size * len(blocks)
        blocks.clear()
    return freed


def _release(
    lease: weakref.ref[Array], leases: dict = _leases, leased: dict = _leased, idle: dict = _idle
) -> None:
    """Return a lease's block to the pool. The defaults keep this working while Python shuts down."""
    block = leases.pop(id(lease))[1]
    leased[len(block)].discard(id(lease))
    if len(block) in idle:
        idle[len(block)].append(block)


def _new_block(size: int) -> memoryview:
    global _peak
    peak = _make_room(size)
    if size <= _MAX_IDLE // 4:
        _idle[size] = _idle.pop(size, deque())  # to the end, as the most recently wanted
    block = _aligned(size).data
    _peak = peak  # only now, since a request that fails was never in use
    return block


def _aligned(size: int) -> Array:
    raw = np.empty(size + ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % ALIGNMENT
    return raw[start : start + size]


def _make_room(wanted: int) -> int:
    """Free idle blocks, so that the pool stays within `_SLACK` times the peak use while sizes change.

    Returns that peak, counting `wanted` more bytes as in use.
    """
    in_use = wanted + sum(size * len(keys) for size, keys in list(_leased.items()))
    peak = max(_peak, in_use)
    spare = sum(size * len(blocks) for size, blocks in list(_idle.items()))
    allowed = min(peak * _SLACK - in_use, _MAX_IDLE)
    for size, blocks in list(_idle.items()):
        if spare <= allowed:
            break
        spare -= size * len(blocks)
        blocks.clear()
    return peak
