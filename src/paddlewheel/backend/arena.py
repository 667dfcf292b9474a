"""Memory planning: temporaries whose lifetimes do not overlap share bytes of one allocation."""

from __future__ import annotations

import bisect
from collections.abc import Container, Sequence

from paddlewheel.backend.places import ALIGNMENT, Buffer, Role
from paddlewheel.backend.steps import Jump, Step


def last_uses(steps: Sequence[Step]) -> dict[Buffer, int]:
    """What a loop uses from before its start stays in use until its end."""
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


def plan_arena(steps: Sequence[Step], elsewhere: Container[Buffer]) -> tuple[dict[Buffer, int], int]:
    """Each temporary's offset, and the arena's size. The first gap that fits is likeliest to be cached."""
    last = last_uses(steps)
    offsets: dict[Buffer, int] = {}
    live: list[Buffer] = []  # in order of offset
    size = 0
    for time, step in enumerate(steps):
        for buffer in step.buffers:
            if buffer.role is Role.TEMPORARY and buffer not in offsets and buffer not in elsewhere:
                start = 0
                for other in live:
                    if start + buffer.size <= offsets[other]:
                        break
                    start = offsets[other] + -(-other.size // ALIGNMENT) * ALIGNMENT
                offsets[buffer], size = start, max(size, start + buffer.size)
                bisect.insort(live, buffer, key=offsets.__getitem__)
        live = [buffer for buffer in live if last[buffer] > time]
    return offsets, size
