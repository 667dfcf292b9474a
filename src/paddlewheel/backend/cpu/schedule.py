"""Steps as one table for the native runtime, which returns to Python only for host steps."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.memory_map import Allocation, HostCall, MemoryMap, Placement, row_numbers
from paddlewheel.backend.common.schedule import Schedule
from paddlewheel.backend.common.steps import HostStep, Jump, Label, Step
from paddlewheel.backend.cpu.kernel import load_all
from paddlewheel.backend.cpu.memory import WORTH_POOLING, new_array
from paddlewheel.backend.cpu.runtime import ROW_WORDS, Opcode, pool
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.profile import Profile, Provenance, current
from paddlewheel.ir.graph import Array
from paddlewheel.ir.symbolic import deferred, signature, value_at
from paddlewheel.support.errors import BadData


def cpu_schedule(
    steps: Sequence[Step], inputs: Sequence[BufferView], outputs: Sequence[BufferView], target: Target
) -> CpuSchedule:
    memory = MemoryMap(steps, inputs, outputs)
    rows = [step for step in steps if not isinstance(step, Label)]
    words = _table(rows, row_numbers(steps), memory, target)
    table = deferred(struct.Struct(f"{len(words)}q").pack, *words)
    fields = memory.allocations, memory.preset, memory.outputs, memory.host_calls
    return deferred(CpuSchedule, _Rows(rows, memory.output_slots), signature(), table, *fields)


class _Rows:
    """What the schedules of all sizes have in common."""

    def __init__(self, steps: Sequence[Step], output_slots: slice | None) -> None:
        self.count = len(steps)
        self.outputs = output_slots
        # Aligning a small block takes a microsecond, which pays only in a loop.
        self.least_aligned = 0 if any(isinstance(step, Jump) for step in steps) else WORTH_POOLING
        self._provenances = [
            (step.kernel.__name__.lstrip("_") if isinstance(step, Launch) else "numpy", step.provenance)
            if isinstance(step, Launch | HostStep)
            else None
            for step in steps
        ]

    def provenance(self, row: int, sizes: tuple[Any, ...]) -> tuple[str, Provenance] | None:
        return value_at(self._provenances[row], sizes)


class CpuSchedule(Schedule):
    """Holds the table: a row for each step, then the parameters of all rows."""

    __slots__ = ("_host_calls", "_rows", "_sizes", "_table")

    def __init__(
        self,
        rows: _Rows,
        sizes: tuple[Any, ...],
        table: bytes,
        allocations: Sequence[Allocation],
        preset: Sequence[Array],
        outputs: Sequence[Placement],
        host_calls: Sequence[tuple[int, HostCall]],
    ) -> None:
        self._rows, self._sizes, self._table, self._host_calls = rows, sizes, table, host_calls
        self._allocations, self._preset, self._outputs = allocations, preset, outputs

    def run(self, arrays: list[Array]) -> list[Array]:
        rows = self._rows
        for size, shape, dtype, strides in self._allocations:
            if size < rows.least_aligned:
                arrays.append(np.ndarray(shape, dtype, None, 0, strides))
            else:
                arrays.append(new_array(size, shape, dtype, strides))
        arrays += self._preset
        is_stepwise = self._host_calls or current.profile is not None
        if (row := 0 if is_stepwise else pool().run(self._table, 0, rows.count, arrays)) != rows.count:
            self._run_from(row, arrays)
        return arrays[rows.outputs] if rows.outputs else self._placed(self._outputs, arrays)

    def _run_from(self, row: int, arrays: list[Array]) -> None:
        host_calls, profile = dict(self._host_calls), current.profile
        while 0 <= row < self._rows.count:
            if profile is not None:
                row = self._run_timed(profile, row, host_calls.get(row), arrays)
            elif row in host_calls:
                self._run_host_call(host_calls[row], arrays)
                row += 1
            else:
                row = pool().run(self._table, row, self._rows.count, arrays)
        if row < 0:
            raise BadData

    def _run_timed(self, profile: Profile, row: int, host_call: HostCall | None, arrays: list[Array]) -> int:
        """Run one row, and give the next."""
        provenance = self._rows.provenance(row, self._sizes)
        if provenance is None:
            opcode, destination = struct.unpack_from("2q", self._table, row * ROW_WORDS * 8)
            # Natively, one jump backward would run a whole loop.
            return destination if opcode == Opcode.JUMP else pool().run(self._table, row, row + 1, arrays)
        if host_call is None:
            return profile.timed(*provenance, pool().run, self._table, row, row + 1, arrays)
        profile.timed(*provenance, self._run_host_call, host_call, arrays)
        return row + 1

    @staticmethod
    def view(
        memory: Array, offset: int, shape: tuple[int, ...], dtype: Any, strides: tuple[int, ...]
    ) -> Array:
        if 0 in shape:
            return np.empty(shape, dtype)
        if memory.flags.c_contiguous:
            return np.ndarray(shape, dtype, memory, offset, strides)
        address, read_only = memory.__array_interface__["data"]
        interface = {"version": 3, "shape": shape, "strides": strides, "typestr": f"|V{dtype.itemsize}"}
        interface["data"] = (address + offset, read_only)
        return np.asarray(SimpleNamespace(__array_interface__=interface, base=memory)).view(dtype)

    @staticmethod
    def _row_major(result: Any) -> Array:
        return np.asarray(result, order="C")

    def _code(self) -> bytes:
        return self._table


def _table(row_steps: Sequence[Step], rows: dict[Step, int], memory: MemoryMap, target: Target) -> list[int]:
    head: list[int] = []
    parameters: list[int] = []
    kernels = iter(load_all([step for step in row_steps if isinstance(step, Launch)], target))
    for step in row_steps:
        start = len(row_steps) * ROW_WORDS + len(parameters)
        if isinstance(step, Launch):
            head += next(kernels), step.tasks, start, step.is_light
            parameters += step.words(memory.locate)
        elif isinstance(step, Jump):
            head += Opcode.JUMP_UNLESS if step.unless else Opcode.JUMP, rows[step.label], start, 0
            if step.unless:
                slot, offset = memory.locate(step.unless.buffer)
                parameters += slot, offset + step.unless.layout.offset
        else:
            head += Opcode.RETURN, 0, 0, 0
    return head + parameters
