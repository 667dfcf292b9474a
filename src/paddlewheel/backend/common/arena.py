"""Memory planning: temporaries whose lifetimes do not overlap share bytes of one allocation."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import reduce

from paddlewheel.backend.common.buffers import Buffer, Role
from paddlewheel.backend.common.steps import Jump, Step
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.ir.dims import larger
from paddlewheel.ir.graph import freeze
from paddlewheel.ir.layout import ALIGNMENT
from paddlewheel.ir.symbolic import example


@dataclass(slots=True)
class _Slot:
    """A part of the arena that temporaries use one after another."""

    lines: dict[Buffer, int] = field(default_factory=dict)
    """The size of each, in cache lines."""
    busy_steps: int = 0
    """A bit for each step during which a temporary lives in it."""


def last_uses(steps: Sequence[Step]) -> dict[Buffer, int]:
    """The index of each buffer's last step. One that enters a loop stays live until the loop's end."""
    first: dict[object, int] = {}
    last: dict[Buffer, int] = {}
    for time, step in enumerate(steps):
        first[step] = time
        for buffer in step.buffers:
            first.setdefault(buffer, time)
            last[buffer] = time
        if isinstance(step, Jump) and step.label in first:
            last.update(
                {buffer: time for buffer in last if first[buffer] <= first[step.label] <= last[buffer]}
            )
    return last


def _lifetimes(steps: Sequence[Step], elsewhere: Container[Buffer]) -> dict[Buffer, int]:
    """For each temporary that is not `elsewhere`, a mask with a bit for each step that it lives through."""
    last, lifetimes = last_uses(steps), {}
    for time, step in enumerate(steps):
        for buffer in step.buffers:
            if buffer.role is Role.TEMPORARY and buffer not in lifetimes and buffer not in elsewhere:
                lifetimes[buffer] = (2 << last[buffer]) - (1 << time)
    return lifetimes


def plan_arena(steps: Sequence[Step], elsewhere: Container[Buffer]) -> tuple[dict[Buffer, int], int]:
    """Each temporary's offset, and the arena's size. The largest go first, each to the smallest free slot.

    Threads divide a tensor in order. Temporaries that share a slot are centred in it, so that a part of the
    slot tends to stay with one thread: taking memory over from another core's cache is slow.
    """
    lifetimes = _lifetimes(steps, elsewhere)
    slots: list[_Slot] = []
    for buffer in sorted(lifetimes, key=lambda buffer: -example(buffer.size)):
        slot = next((slot for slot in reversed(slots) if not slot.busy_steps & lifetimes[buffer]), None)
        if slot is None:
            slots.append(slot := _Slot())
        slot.busy_steps |= lifetimes[buffer]
        slot.lines[buffer] = ceil_div(buffer.size, ALIGNMENT)
    offsets: dict[Buffer, int] = {}
    end = 0
    for slot in slots:
        widest = reduce(larger, {freeze(lines): lines for lines in slot.lines.values()}.values())
        offsets |= {buffer: (end + (widest - lines) // 2) * ALIGNMENT for buffer, lines in slot.lines.items()}
        end += widest
    return offsets, end * ALIGNMENT
