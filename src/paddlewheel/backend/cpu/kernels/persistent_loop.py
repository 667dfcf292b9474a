"""Several turns of a tiny loop in one kernel: calling its kernels would cost more than they do."""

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
_TURNS, _MOST_LAUNCHES, _MOST_ELEMENTS = 32, 8, 1024


def turns_kernel(kernel: Kernel, goes_on: Pointer, body: Sequence[tuple[Callable[..., None], Any]]) -> None:
    turn = kernel.variable(0)
    with kernel.loop() as leave_if:
        for write, arguments in body:
            write(kernel, *arguments)
            leave_if(kernel.status.value != 0)
        turn.value += 1
        leave_if(~kernel.load(goes_on, BOOL) | (turn.value == _TURNS))


def _is_tiny(step: Step) -> bool:
    if not isinstance(step, Launch) or step.tasks != 1:
        return False
    is_map_reduce = step.kernel.__module__ == Axis.__module__
    return is_map_reduce and math.prod(axis.extent for axis in find(Axis, step.arguments)) <= _MOST_ELEMENTS


def several_turns(body: Sequence[Any], goes_on: BufferView) -> Sequence[Step]:
    if not 0 < len(body) <= _MOST_LAUNCHES or not all(map(_is_tiny, body)):
        return body
    arguments = goes_on.address, tuple((launch.kernel, launch.arguments) for launch in body)
    writes = [buffer for launch in body for buffer in launch.writes]
    ops = tuple(dict.fromkeys(op for launch in body for op in launch.provenance.ops))
    return [
        Launch(turns_kernel, 1, arguments, writes, any(launch.can_fail for launch in body), Provenance(ops))
    ]
