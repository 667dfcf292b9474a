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

NO_MEMORY = np.empty(0, np.uint8)


class Schedule(ABC):
    """A callable that takes an array for each of `inputs`, and returns one for each of `outputs`.

    Threads may share it. The steps other than labels are numbered, and called rows. A run keeps a list of
    arrays, whose indices are slots: the inputs, a new allocation for each of `_sizes`, then `_preset`
    (constants, and stand-ins for the results of host steps), and last the arena.
    """

    def __init__(self, steps: Sequence[Step], inputs: Sequence[Buffer], outputs: Sequence[Buffer]) -> None:
        self._offsets, self._arena_size = plan_arena(steps, {*inputs, *outputs})
        last, located = last_uses(steps), {*inputs, *self._offsets}
        others = [buffer for buffer in dict.fromkeys([*outputs, *last]) if buffer not in located]
        allocated = [buffer for buffer in others if buffer.role is Role.TEMPORARY]
        preset = [buffer for buffer in others if buffer.role is not Role.TEMPORARY]
        self._slots = {buffer: slot for slot, buffer in enumerate([*inputs, *allocated, *preset])}
        self._sizes = [buffer.size for buffer in allocated]
        self._preset = [NO_MEMORY if buffer.contents is None else buffer.contents for buffer in preset]
        self._output_slots = [self._slots[buffer] for buffer in outputs]
        self._host_steps: dict[int, tuple[HostStep, list[int]]] = {}
        """By row. Each comes with the slots of earlier host results that it may free."""
        rows = row_numbers(steps)
        alive: list[Buffer] = []
        for time, step in enumerate(steps):
            if isinstance(step, HostStep):
                dead = [self._slots[each] for each in alive if last[each] < time]
                self._host_steps[rows[step]] = step, dead
                alive = [
                    each for each in (*alive, *step.writes) if last[each] >= time and each not in outputs
                ]

    @abstractmethod
    def __call__(self, inputs: Sequence[Any]) -> list[Any]: ...

    @staticmethod
    @abstractmethod
    def view(memory: Any, tensor: BufferView, offset: int = 0) -> Any:
        """An array for `tensor`, whose buffer starts `offset` bytes after the start of `memory`."""

    @staticmethod
    @abstractmethod
    def _row_major(result: Any) -> Any: ...

    @abstractmethod
    def _code(self) -> bytes:
        """Bytes that identify the launches and their arguments."""

    @cached_property
    def fingerprint(self) -> bytes:
        """A hash that is equal for schedules that compute the same, if they have no host steps."""
        parts = (np.array(self._sizes + self._output_slots), *self._preset)
        return hashlib.sha256(self._code() + b"".join(array.tobytes() for array in parts)).digest()

    def _locate(self, buffer: Buffer) -> tuple[int, int]:
        """The slot of the array that holds the buffer, and its byte offset there."""
        if buffer in self._offsets:
            return len(self._slots), self._offsets[buffer]
        return self._slots[buffer], 0

    def _array_of(self, tensor: BufferView, arrays: Sequence[Any]) -> Any:
        slot, offset = self._locate(tensor.buffer)
        return self.view(arrays[slot], tensor, offset)

    def _run_host_step(self, row: int, arrays: list[Any]) -> None:
        step, dead = self._host_steps[row]
        for slot in dead:
            arrays[slot] = NO_MEMORY
        results = step.run([self._array_of(tensor, arrays) for tensor in step.inputs], self._row_major)
        for tensor, array in zip(step.outputs, results):
            arrays[self._slots[tensor.buffer]] = array


def row_numbers(steps: Sequence[Step]) -> dict[Step, int]:
    """Each step's row. A label has the row of the step that follows it."""
    return dict(zip(steps, itertools.accumulate((not isinstance(step, Label) for step in steps), initial=0)))
