"""Steps made ready to run: one table for the native runtime, cut only where a host step comes between."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from paddlewheel.compiler.arena import last_uses, plan_arena
from paddlewheel.compiler.steps import HostStep, Step, view
from paddlewheel.core.ir import Array
from paddlewheel.cpu.launch import Buffer, Launch, Role
from paddlewheel.cpu.memory import allocate
from paddlewheel.cpu.runtime import COMMAND_WORDS, pool
from paddlewheel.cpu.target import Target

_NOTHING = np.empty(0, np.uint8)


class BadData(Exception):
    """A native kernel met a value that its op refuses, such as an index out of range."""


class Schedule:
    """Takes an array for each of `given`, and returns one for each of `kept`. It holds no state between runs."""

    def __init__(
        self, steps: Sequence[Step], given: Sequence[Buffer], kept: Sequence[Buffer], target: Target
    ) -> None:
        self._offsets, arena_size = plan_arena(steps, {*given, *kept})
        last = last_uses(steps)
        others = [
            buffer
            for buffer in dict.fromkeys([*kept, *last])
            if buffer not in self._offsets and buffer not in given
        ]
        allocated = [buffer for buffer in others if buffer.role is Role.TEMPORARY]
        rest = [buffer for buffer in others if buffer.role is not Role.TEMPORARY]
        self._slots = {buffer: slot for slot, buffer in enumerate([*given, *allocated, *rest])}
        self._sizes = [buffer.size for buffer in allocated]
        self._rest = [_NOTHING if buffer.contents is None else buffer.contents for buffer in rest]
        self._arena_size = arena_size
        self._kept = [self._slots[buffer] for buffer in kept]

        launches = [step for step in steps if isinstance(step, Launch)]
        rows: list[int] = []
        parameters: list[int] = []
        for launch in launches:
            rows += launch.load(target), launch.tasks, len(launches) * COMMAND_WORDS + len(parameters)
            parameters += launch.words(self._locate)
        self._table = np.array(rows + parameters, np.int64)
        self._address = self._table.ctypes.data

        self._row_count = len(launches)
        self._host_steps: list[tuple[int, HostStep, list[int]]] = []
        """Each with the number of rows before it, and the host results that are dead by then."""
        alive: list[Buffer] = []
        for time, step in enumerate(steps):
            if isinstance(step, HostStep):
                dead = [self._slots[buffer] for buffer in alive if last[buffer] < time]
                alive = [buffer for buffer in alive if last[buffer] >= time] + [
                    b for b in step.writes if b not in kept
                ]
                self._host_steps.append((time - len(self._host_steps), step, dead))

    @property
    def fingerprint(self) -> bytes:
        """Equal for schedules without host steps that compute the same."""
        return b"".join(
            array.tobytes() for array in (self._table, np.array(self._sizes + self._kept), *self._rest)
        )

    def _locate(self, buffer: Buffer) -> tuple[int, int]:
        """A slot and an offset. The arena's slot is the last."""
        return (
            (len(self._slots), self._offsets[buffer]) if buffer in self._offsets else (self._slots[buffer], 0)
        )

    def __call__(self, given: Sequence[Array]) -> list[Array]:
        arena = allocate(self._arena_size) if self._arena_size else _NOTHING
        arrays = [*given, *map(allocate, self._sizes), *self._rest, arena]
        row = 0
        for stop, step, dead in self._host_steps:
            self._run_rows(row, stop, arrays)
            row = stop
            for slot in dead:
                arrays[slot] = _NOTHING
            inputs = []
            for place in step.inputs:
                slot, offset = self._locate(place.buffer)
                inputs.append(view(arrays[slot], place, offset))
            for place, array in zip(step.outputs, step.run(inputs)):
                arrays[self._slots[place.buffer]] = array
        self._run_rows(row, self._row_count, arrays)
        return [arrays[slot] for slot in self._kept]

    def _run_rows(self, start: int, stop: int, arrays: list[Array]) -> None:
        if start < stop and not pool().run(self._address, start, stop, tuple(arrays)):
            raise BadData
