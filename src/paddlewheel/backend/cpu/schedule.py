"""Steps as one table for the native runtime, which returns to Python only for host steps."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from paddlewheel.backend.common.buffers import Buffer, BufferView
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.schedule import NO_MEMORY, Schedule, row_numbers
from paddlewheel.backend.common.steps import Jump, Label, Step
from paddlewheel.backend.cpu.kernel import load
from paddlewheel.backend.cpu.memory import allocate
from paddlewheel.backend.cpu.runtime import ROW_WORDS, Opcode, pool
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.profile import Profile, current
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import BadData


class CpuSchedule(Schedule):
    """Holds the table: a row for each step, then the parameters of all rows."""

    def __init__(
        self, steps: Sequence[Step], inputs: Sequence[Buffer], outputs: Sequence[Buffer], target: Target
    ) -> None:
        super().__init__(steps, inputs, outputs)
        row_steps = [step for step in steps if not isinstance(step, Label)]
        self._table = _table(row_steps, row_numbers(steps), self._locate, target)
        self._address, self._row_count = self._table.ctypes.data, len(row_steps)
        has_jumps = any(isinstance(step, Jump) for step in row_steps)
        self._allocate = partial(allocate, is_hot=True) if has_jumps else allocate
        self._launches = [
            (step.kernel.__name__.lstrip("_"), step.provenance) if isinstance(step, Launch) else None
            for step in row_steps
        ]

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        arena = self._allocate(self._arena_size) if self._arena_size else NO_MEMORY
        arrays = [*inputs, *map(self._allocate, self._sizes), *self._preset, arena]
        row, profile = 0, current.profile
        while row < self._row_count:
            if profile is not None:
                row = self._run_timed(profile, row, arrays)
            elif row in self._host_steps:
                self._run_host_step(row, arrays)
                row += 1
            elif (row := pool().run(self._address, row, self._row_count, tuple(arrays))) < 0:
                raise BadData
        return [*map(arrays.__getitem__, self._output_slots)]

    def _run_timed(self, profile: Profile, row: int, arrays: list[Array]) -> int:
        """Run one row, and give the next."""
        if row in self._host_steps:
            profile.timed("numpy", self._host_steps[row][0].provenance, self._run_host_step, row, arrays)
            return row + 1
        if self._table[row * ROW_WORDS] == Opcode.JUMP:  # natively, one backward would run a whole loop
            return int(self._table[row * ROW_WORDS + 1])
        launch, args = self._launches[row], (self._address, row, row + 1, tuple(arrays))
        if (row := profile.timed(*launch, pool().run, *args) if launch else pool().run(*args)) < 0:
            raise BadData
        return row

    @staticmethod
    def view(memory: Array, tensor: BufferView, offset: int = 0) -> Array:
        shape, strides, itemsize, start = tensor.layout
        dtype = tensor.dtype.numpy
        if 0 in shape:
            return np.empty(shape, dtype)
        if memory.flags.c_contiguous:
            return np.ndarray(shape, dtype, memory, offset + start, strides)
        address, read_only = memory.__array_interface__["data"]
        interface = {"version": 3, "shape": shape, "strides": strides, "typestr": f"|V{itemsize}"}
        interface["data"] = (address + offset + start, read_only)
        return np.asarray(SimpleNamespace(__array_interface__=interface, base=memory)).view(dtype)

    @staticmethod
    def _row_major(result: Any) -> Array:
        return np.asarray(result, order="C")

    def _code(self) -> bytes:
        return self._table.tobytes()


def _table(
    row_steps: Sequence[Step],
    rows: Mapping[Step, int],
    locate: Callable[[Buffer], tuple[int, int]],
    target: Target,
) -> Array:
    head: list[int] = []
    parameters: list[int] = []
    for step in row_steps:
        start = len(row_steps) * ROW_WORDS + len(parameters)
        if isinstance(step, Launch):
            head += load(step, target), step.tasks, start
            parameters += step.words(locate)
        elif isinstance(step, Jump):
            head += Opcode.JUMP_UNLESS if step.unless else Opcode.JUMP, rows[step.label], start
            if step.unless:
                slot, offset = locate(step.unless.buffer)
                parameters += slot, offset + step.unless.layout.offset
        else:
            head += Opcode.RETURN, 0, 0
    return np.array(head + parameters, np.int64)
