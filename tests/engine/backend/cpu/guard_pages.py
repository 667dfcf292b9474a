"""Native code with every buffer next to pages that it cannot touch: a stray access ends the process."""

import ctypes
import mmap
import os
import sys
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import numpy as np
from numpy.lib.array_utils import byte_bounds

from paddlewheel.backend.cpu.runtime import pool
from paddlewheel.testing.executions import compiled

_IS_OFF = sys.platform == "win32" or os.environ.get("PADDLEWHEEL_GUARD_PAGES") == "0"
SIDES = () if _IS_OFF else ("end", "start")
_GUARD = 1 << 20  # wide, so that a step of one row too many lands in it too


def fenced(size, side):
    """`size` bytes whose `side` touches a guard."""
    pages = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, pages + 2 * _GUARD, mmap.MAP_PRIVATE), np.uint8)
    for guard in (memory[:_GUARD], memory[-_GUARD:]):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard.ctypes.data), ctypes.c_size_t(_GUARD), 0) == 0
    return memory[_GUARD + (pages - size if side == "end" else 0) :][:size]


def _span(array):
    """The bytes from the lowest element to the highest, and where in them the first element is."""
    low, high = byte_bounds(array) if array.size else (array.ctypes.data,) * 2
    interface = {"version": 3, "shape": (high - low,), "typestr": "|u1", "data": (low, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface)), array.ctypes.data - low


def _poisoned(size, shape, dtype, strides):
    return np.ndarray(shape, dtype, np.full(size, 0xFF, np.uint8), 0, strides)


@contextmanager
def guard_pages(side):
    """Plans made inside have no arena, and each native call works on fenced copies of all its buffers.

    Temporaries start as NaN, so that a read before the first write shows in the results.
    """
    unguarded = pool().run

    def run(table, start, stop, arrays):
        spans, firsts = zip(*map(_span, arrays))
        before, copies = [span.copy() for span in spans], [fenced(span.size, side) for span in spans]
        for copy, span in zip(copies, spans):
            copy[:] = span
        row = unguarded(table, start, stop, [copy[first:] for copy, first in zip(copies, firsts)])
        for span, old, new in zip(spans, before, copies):
            if not np.array_equal(old, new):
                np.copyto(span, new, where=old != new)  # buffers may overlap
        return row

    with (
        mock.patch.object(pool(), "run", run),
        mock.patch("paddlewheel.backend.common.memory_map.plan_arena", lambda steps, elsewhere: ({}, 0)),
        mock.patch.multiple("paddlewheel.backend.cpu.schedule", new_array=_poisoned, WORTH_POOLING=0),
    ):
        yield


def guarded(function, arrays, execution=compiled):
    """The results of `execution`, which must be the same with guards on either side of all buffers."""
    results = execution(function, arrays)
    for side in SIDES:
        with guard_pages(side):
            for actual, expected in zip(execution(function, arrays), results, strict=True):
                assert actual.tobytes() == expected.tobytes(), f"results differ with guards at the {side}"
    return results
