"""Finds the launches that need not run every time: before a loop, or once per version of the weights."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from paddlewheel.backend.common.buffers import Buffer, Role
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.steps import Step


def hoistable(
    steps: Sequence[Step], stable: Collection[Buffer], pinned: Collection[Buffer]
) -> dict[Step, None]:
    """The launches that read only `stable` buffers, constants and each other's results, in order.

    Those that write a `pinned` buffer stay, and so do those that can fail: they might not have run at all.
    """
    written = {buffer for step in steps for buffer in step.writes}
    varying = set(pinned)

    def is_invariant(buffer: Buffer) -> bool:
        if buffer in written:
            return buffer.role is Role.TEMPORARY and buffer not in varying
        return buffer.role is Role.CONSTANT or buffer in stable

    while True:
        count = len(varying)
        hoisted: dict[Step, None] = {}
        for step in steps:
            may_move = isinstance(step, Launch) and step.may_hoist and not step.can_fail
            if may_move and all(map(is_invariant, step.buffers)):
                hoisted[step] = None
            else:
                varying.update(step.writes)  # another launch that writes part of these must stay too
        if len(varying) == count:
            return hoisted


def derived_from(sources: Collection[Buffer], hoisted: Collection[Step]) -> dict[Step, None]:
    """Of hoistable launches, those that depend on `sources` or serve one that does.

    The rest are constants, which may well differ from one input size to the next.
    """
    reached = set(sources)
    for step in hoisted:
        if not reached.isdisjoint(step.buffers):
            reached.update(step.writes)
    for step in reversed(list(hoisted)):
        if not reached.isdisjoint(step.writes):
            reached.update(step.buffers)
    return {step: None for step in hoisted if not reached.isdisjoint(step.writes)}
