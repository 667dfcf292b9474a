"""Steps made ready to run: one table for the native runtime, which returns to Python only for host steps."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from paddlewheel.compiler.arena import last_uses, plan_arena
from paddlewheel.compiler.profile import Profile, current
from paddlewheel.compiler.steps import HostStep, Jump, Label, Step, view
from paddlewheel.core.errors import BadData
from paddlewheel.core.ir import Array
from paddlewheel.cpu.launch import Buffer, Launch, Role
from paddlewheel.cpu.memory import allocate
from paddlewheel.cpu.runtime import COMMAND_WORDS, Command, pool
from paddlewheel.cpu.target import Target

_NOTHING = np.empty(0, np.uint8)


class Schedule:
    """Takes an array for each of `given`, and returns one for each of `kept`. Threads may share it."""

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

        commands = [step for step in steps if not isinstance(step, Label)]
        rows = dict(
            zip(steps, itertools.accumulate((not isinstance(step, Label) for step in steps), initial=0))
        )
        self._table = _table(commands, rows, self._locate, target)
        self._address, self._row_count = self._table.ctypes.data, len(commands)
        self._launches = [
            (step.kernel.__name__.lstrip("_"), step.purpose) if isinstance(step, Launch) else None
            for step in commands
        ]
        self._host_steps: dict[int, tuple[HostStep, list[int]]] = {}
        """By row, each with the slots of the host results that are dead by then."""
        alive: list[Buffer] = []
        for time, step in enumerate(steps):
            if isinstance(step, HostStep):
                self._host_steps[rows[step]] = (
                    step,
                    [self._slots[each] for each in alive if last[each] < time],
                )
                alive = [each for each in (*alive, *step.writes) if last[each] >= time and each not in kept]

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for schedules without host steps that compute the same."""
        parts = (self._table, np.array(self._sizes + self._kept), *self._rest)
        return hashlib.sha256(b"".join(array.tobytes() for array in parts)).digest()

    def _locate(self, buffer: Buffer) -> tuple[int, int]:
        """A slot and an offset. The arena's slot is the last."""
        return (
            (len(self._slots), self._offsets[buffer]) if buffer in self._offsets else (self._slots[buffer], 0)
        )

    def __call__(self, given: Sequence[Array]) -> list[Array]:
        arena = allocate(self._arena_size) if self._arena_size else _NOTHING
        arrays = [*given, *map(allocate, self._sizes), *self._rest, arena]
        row, profile = 0, current.profile
        while row < self._row_count:
            if profile is not None:
                row = self._run_timed(profile, row, arrays)
            elif row in self._host_steps:
                self._run_on_host(*self._host_steps[row], arrays)
                row += 1
            elif (row := pool().run(self._address, row, self._row_count, tuple(arrays))) < 0:
                raise BadData
        return [arrays[slot] for slot in self._kept]

    def _run_timed(self, profile: Profile, row: int, arrays: list[Array]) -> int:
        """Run one row, and give the next."""
        if row in self._host_steps:
            step, dead = self._host_steps[row]
            profile.timed("numpy", step.purpose, self._run_on_host, step, dead, arrays)
            return row + 1
        if self._table[row * COMMAND_WORDS] == Command.JUMP:  # natively, one backward would run a whole loop
            return int(self._table[row * COMMAND_WORDS + 1])
        launch, args = self._launches[row], (self._address, row, row + 1, tuple(arrays))
        if (row := profile.timed(*launch, pool().run, *args) if launch else pool().run(*args)) < 0:
            raise BadData
        return row

    def _run_on_host(self, step: HostStep, dead: list[int], arrays: list[Array]) -> None:
        for slot in dead:
            arrays[slot] = _NOTHING
        inputs = []
        for place in step.inputs:
            slot, offset = self._locate(place.buffer)
            inputs.append(view(arrays[slot], place, offset))
        for place, array in zip(step.outputs, step.run(inputs)):
            arrays[self._slots[place.buffer]] = array


def _table(
    commands: Sequence[Step],
    rows: Mapping[Step, int],
    locate: Callable[[Buffer], tuple[int, int]],
    target: Target,
) -> Array:
    head: list[int] = []
    parameters: list[int] = []
    for command in commands:
        start = len(commands) * COMMAND_WORDS + len(parameters)
        if isinstance(command, Launch):
            head += command.load(target), command.tasks, start
            parameters += command.words(locate)
        elif isinstance(command, Jump):
            head += Command.JUMP_UNLESS if command.unless else Command.JUMP, rows[command.label], start
            if command.unless:
                slot, offset = locate(command.unless.buffer)
                parameters += slot, offset + command.unless.layout.offset
        else:
            head += Command.RETURN, 0, 0
    return np.array(head + parameters, np.int64)
