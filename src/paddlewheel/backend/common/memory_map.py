"""Where each buffer lives during a run: in a slot of the run's list of arrays, or in a part of the arena."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.backend.common.arena import last_uses, plan_arena
from paddlewheel.backend.common.buffers import Buffer, BufferView, Role, bytes_of
from paddlewheel.backend.common.steps import HostStep, Label, Step

NO_MEMORY = np.empty(0, np.uint8)

# These are plain tuples, since a sizing function builds them for each new size.
Allocation: TypeAlias = tuple[int, tuple[int, ...], Any, tuple[int, ...]]
"""A new array's size in bytes, its shape, its dtype and its strides."""
Placement: TypeAlias = int | tuple[int, int, tuple[int, ...], Any, tuple[int, ...]]
"""A slot whose array is the tensor; or a slot and a byte offset, with the shape, dtype and strides there."""
HostCall: TypeAlias = tuple[str, Any, Sequence[Placement], Sequence[tuple[int, Any, Any]], Sequence[int]]
"""An op's name, its kernel and its operands; each result's slot, shape and dtype; and the slots to free."""


class MemoryMap:
    """The slots hold the inputs, then `allocations` with the arena last, and then `preset`."""

    def __init__(
        self, steps: Sequence[Step], inputs: Sequence[BufferView], outputs: Sequence[BufferView]
    ) -> None:
        given, returned = [view.buffer for view in inputs], [view.buffer for view in outputs]
        self._offsets, arena_size = plan_arena(steps, {*given, *returned})
        self._arena = Buffer(Role.TEMPORARY, arena_size)
        self._last, located = last_uses(steps), {*given, *self._offsets}
        others = [buffer for buffer in dict.fromkeys([*returned, *self._last]) if buffer not in located]
        allocated = [buffer for buffer in others if buffer.role is Role.TEMPORARY] + [self._arena] * bool(
            self._offsets
        )
        preset = [buffer for buffer in others if buffer.role is not Role.TEMPORARY]
        self._slots = {buffer: slot for slot, buffer in enumerate([*given, *allocated, *preset])}
        host_results = [view for step in steps if isinstance(step, HostStep) for view in step.outputs]
        self._arrays = {
            view.buffer: view for view in (*filter(_fills_buffer, outputs), *inputs, *host_results)
        }
        """The view that a slot's array has. A result is allocated under its own, and so needs no second."""
        self.allocations: list[Allocation] = [
            (buffer.size, *_array_type(self._arrays.get(buffer) or bytes_of(buffer))) for buffer in allocated
        ]
        self.preset = [NO_MEMORY if buffer.contents is None else buffer.contents for buffer in preset]
        """Constants, and stand-ins for the results of host steps."""
        self.outputs = [*map(self.place, outputs)]
        self.host_calls = self._host_calls(steps, returned)
        """Each with its row."""

    @property
    def slot_count(self) -> int:
        return len(self._slots)

    @property
    def output_slots(self) -> slice | None:
        """Usually the results are the first arrays that a run allocates, as they are."""
        outputs = self.outputs
        first = outputs[0] if outputs and isinstance(outputs[0], int) else 0
        is_range = all(isinstance(slot, int) and slot == due for due, slot in enumerate(outputs, first))
        return slice(first, first + len(outputs)) if is_range else None

    def locate(self, buffer: Buffer) -> tuple[int, int]:
        """The slot of the array that holds the buffer, and its byte offset there."""
        if buffer in self._offsets:
            return self._slots[self._arena], self._offsets[buffer]
        return self._slots[buffer], 0

    def place(self, view: BufferView) -> Placement:
        slot, offset = self.locate(view.buffer)
        if self._arrays.get(view.buffer) is view:
            return slot
        return slot, offset + view.layout.offset, *_array_type(view)

    def _host_calls(self, steps: Sequence[Step], returned: Sequence[Buffer]) -> list[tuple[int, HostCall]]:
        rows, calls = row_numbers(steps), []
        alive: list[Buffer] = []
        for time, step in enumerate(steps):
            if isinstance(step, HostStep):
                dead = [self._slots[each] for each in alive if self._last[each] < time]
                alive = [x for x in (*alive, *step.writes) if self._last[x] >= time and x not in returned]
                results = [(self._slots[x.buffer], x.shape, x.dtype.numpy) for x in step.outputs]
                calls.append(
                    (rows[step], (step.name, step.kernel, [*map(self.place, step.inputs)], results, dead))
                )
        return calls  # type: ignore[return-value]


def _fills_buffer(view: BufferView) -> bool:
    shape, strides, itemsize, offset = view.layout
    return (
        view.buffer.role is Role.TEMPORARY
        and offset == 0
        and math.prod(shape) * itemsize == view.buffer.size != 0
        and all(size == 1 or stride > 0 for size, stride in zip(shape, strides))
    )


def _array_type(view: BufferView) -> tuple[tuple[int, ...], Any, tuple[int, ...]]:
    return view.shape, view.dtype.numpy, view.strides


def row_numbers(steps: Sequence[Step]) -> dict[Step, int]:
    """The steps other than labels are numbered, and called rows. A label has the row that follows it."""
    return dict(zip(steps, itertools.accumulate((not isinstance(step, Label) for step in steps), initial=0)))
