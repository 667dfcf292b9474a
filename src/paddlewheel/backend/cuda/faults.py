"""Bad data that kernels meet, such as an index out of range. It is reported at the next wait for the GPU.

The first kernel to meet any notes it in a record in the GPU's memory. From then on, kernels that would write
in place do nothing, so weights and other state stay as if the error had been raised at once.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import cupy
import numpy as np

from paddlewheel.backend.cuda import gpu
from paddlewheel.backend.cuda.memory import Block
from paddlewheel.support.errors import Fault

_WORDS = 4  # the site, the fault's number there, and two values for its message

_sites: dict[tuple[str, tuple[Fault, ...]], int] = {}
is_possible = False
"""A kernel that checks its data has been launched since the last report."""


def site(op: str, faults: Sequence[Fault]) -> int:
    """The number, never 0, by which a kernel of `op` that has these checks is known in the record."""
    with gpu.launching:
        return _sites.setdefault((op, tuple(faults)), len(_sites) + 1)


@cache
def record() -> Block:
    gpu.select()
    return _cleared(Block(8 * _WORDS))


def _cleared(block: Block) -> Block:
    cupy.cuda.runtime.memsetAsync(block.address, 0, 8 * _WORDS, gpu.DEFAULT_STREAM)
    return block


def report() -> None:
    """Raise the first fault since the last report. It waits for the GPU only if there could be one."""
    global is_possible
    if not is_possible:
        return
    gpu.select()
    words, runtime = np.empty(_WORDS, np.int64), cupy.cuda.runtime
    with gpu.launching:
        runtime.memcpy(words.ctypes.data, record().address, words.nbytes, runtime.memcpyDeviceToHost)
        number, index, *values = words.tolist()
        if number:
            _cleared(record())
        is_possible = False
    if number:
        op, faults = list(_sites)[number - 1]
        error = faults[index].error(*values, op=op)
        error.add_note(
            "A GPU runs behind Python, so this comes from an earlier call. No later one wrote in place."
        )
        raise error
