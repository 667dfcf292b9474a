"""Steps made ready to run: each buffer has a slot in the list of a run's arrays, or a part of the arena."""

from __future__ import annotations

import hashlib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddlewheel.backend.common.arena import last_uses, plan_arena
from paddlewheel.backend.common.buffers import Buffer, BufferView, Role
from paddlewheel.backend.common.steps import HostStep, Label, Step
from paddlewheel.support.caching import cached_property

NOTHING = np.empty(0, np.uint8)


class Schedule(ABC):
    """Takes an array for each of `given`, and returns one for each of `kept`. Threads may share it.

    Steps other than labels are numbered as rows. The arrays of a run are the given ones, one for each of
    `_sizes`, `_rest`, and the arena.
    """

    def __init__(self, steps: Sequence[Step], given: Sequence[Buffer], kept: Sequence[Buffer]) -> None:
        self._offsets, self._arena_size = plan_arena(steps, {*given, *kept})
        last, placed = last_uses(steps), {*given, *self._offsets}
        others = [buffer for buffer in dict.fromkeys([*kept, *last]) if buffer not in placed]
        allocated = [buffer for buffer in others if buffer.role is Role.TEMPORARY]
        rest = [buffer for buffer in others if buffer.role is not Role.TEMPORARY]
        self._slots = {buffer: slot for slot, buffer in enumerate([*given, *allocated, *rest])}
        self._sizes = [buffer.size for buffer in allocated]
        self._rest = [NOTHING if buffer.contents is None else buffer.contents for buffer in rest]
        self._kept = [self._slots[buffer] for buffer in kept]
        self._host_steps: dict[int, tuple[HostStep, list[int]]] = {}
        """By row, each with the slots of the host results that are dead by then."""
        rows = row_numbers(steps)
        alive: list[Buffer] = []
        for time, step in enumerate(steps):
            if isinstance(step, HostStep):
                dead = [self._slots[each] for each in alive if last[each] < time]
                self._host_steps[rows[step]] = step, dead
                alive = [each for each in (*alive, *step.writes) if last[each] >= time and each not in kept]

    @abstractmethod
    def __call__(self, given: Sequence[Any]) -> list[Any]: ...

    @staticmethod
    @abstractmethod
    def view(memory: Any, place: BufferView, offset: int = 0) -> Any:
        """The tensor at `place`, whose buffer starts `offset` bytes after the first element of `memory`."""

    @staticmethod
    @abstractmethod
    def _row_major(result: Any) -> Any: ...

    @abstractmethod
    def _code(self) -> bytes:
        """What tells the launches and their arguments from any others."""

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for schedules without host steps that compute the same."""
        parts = (np.array(self._sizes + self._kept), *self._rest)
        return hashlib.sha256(self._code() + b"".join(array.tobytes() for array in parts)).digest()

    def _locate(self, buffer: Buffer) -> tuple[int, int]:
        """A slot and an offset."""
        if buffer in self._offsets:
            return len(self._slots), self._offsets[buffer]
        return self._slots[buffer], 0

    def _find(self, place: BufferView, arrays: Sequence[Any]) -> Any:
        slot, offset = self._locate(place.buffer)
        return self.view(arrays[slot], place, offset)

    def _run_host_step(self, row: int, arrays: list[Any]) -> None:
        step, dead = self._host_steps[row]
        for slot in dead:
            arrays[slot] = NOTHING
        results = step.run([self._find(place, arrays) for place in step.inputs], self._row_major)
        for place, array in zip(step.outputs, results):
            arrays[self._slots[place.buffer]] = array


def row_numbers(steps: Sequence[Step]) -> dict[Step, int]:
    """A label has the number of the step that follows it."""
    return dict(zip(steps, itertools.accumulate((not isinstance(step, Label) for step in steps), initial=0)))
