"""A persistent kernel for a tiny `while` or `scan`, whose launches would cost more than their work.

The templates of the loop's body are inlined, in a single task:

    repeat, up to a fixed number of times:
        the code of each launch in the body
        leave on a failure, or once the loop's condition is false
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import BOOL
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.steps import Step
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.map_reduce import Axis
from paddlewheel.backend.cpu.values import Pointer
from paddlewheel.backend.profile import Provenance
from paddlewheel.ir.graph import find

# The three bound the time between two chances for Ctrl-C.
_ITERATIONS, _MAX_LAUNCHES, _MAX_ELEMENTS = 32, 8, 1024


def turns_kernel(kernel: Kernel, condition: Pointer, body: Sequence[tuple[Callable[..., None], Any]]) -> None:
    """Each of `body` is a kernel template with its arguments."""
    iteration = kernel.variable(0)
    with kernel.loop() as leave_if:
        for write, arguments in body:
            write(kernel, *arguments)
            leave_if(kernel.status.value != 0)
        iteration.value += 1
        leave_if(~kernel.load(condition, BOOL) | (iteration.value == _ITERATIONS))


def _is_tiny(step: Step) -> bool:
    if not isinstance(step, Launch) or step.tasks != 1:
        return False
    is_map_reduce = step.kernel.__module__ == Axis.__module__
    return is_map_reduce and math.prod(axis.extent for axis in find(Axis, step.arguments)) <= _MAX_ELEMENTS


def persistent_loop(body: Sequence[Any], condition: BufferView) -> Sequence[Step]:
    """One launch for several iterations if all steps of the body are tiny, otherwise the body as it is."""
    if not 0 < len(body) <= _MAX_LAUNCHES or not all(map(_is_tiny, body)):
        return body
    arguments = condition.address, tuple((launch.kernel, launch.arguments) for launch in body)
    writes = [buffer for launch in body for buffer in launch.writes]
    ops = tuple(dict.fromkeys(op for launch in body for op in launch.provenance.ops))
    return [
        Launch(turns_kernel, 1, arguments, writes, any(launch.can_fail for launch in body), Provenance(ops))
    ]
