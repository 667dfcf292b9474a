"""Horizontal fusion: small, independent launches of one kernel become one launch.

So an optimizer updates dozens of parameters at once, and mixed precision casts them at once. Launching a
kernel takes a GPU as long as moving several megabytes.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

from paddlewheel.backend.common.buffers import Buffer
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.steps import Step
from paddlewheel.backend.cuda.builder import BATCH_WORDS
from paddlewheel.backend.cuda.c_api import LibraryCall
from paddlewheel.backend.cuda.timeline import Timeline, joint_provenance
from paddlewheel.ir.symbolic import roughly_exceeds

_MAX_BLOCKS = 1024
"""Of a member. Moving a launch keeps its tensors alive for longer, and a larger one gains little."""
_MIN_MEMBERS = 4  # a batch has a kernel of its own to compile


class Batch(Launch):
    """The members' blocks, one after another."""

    def __init__(self, members: Sequence[Launch]) -> None:
        first, self._members = members[0], members
        writes = [buffer for member in members for buffer in member.writes]
        super().__init__(first.kernel, sum(member.tasks for member in members), first.arguments, writes)
        self.provenance = joint_provenance(members)
        self.buffers = [buffer for member in members for buffer in member.buffers]
        self.specialisation: Any = Batch, first.specialisation

    def words(self, locate: Callable[[Buffer], tuple[int, int]]) -> list[int]:
        return [word for member in self._members for word in (member.tasks, *member.words(locate))]


def batch_launches(steps: Sequence[Step], inputs: Collection[Buffer]) -> list[Step]:
    """Launches first move back, as the casts of weights can; then forward, as those of gradients can."""
    return _batched(_batched(steps, inputs)[::-1], inputs)[::-1]


def _batched(steps: Sequence[Step], inputs: Collection[Buffer]) -> list[Step]:
    """Each launch joins the last batch of its kind, if all that it depends on comes before that."""
    timeline, open_batches = Timeline(inputs), dict[object, int]()
    for step in steps:
        if not _is_small(step):
            timeline.add(step)
            continue
        assert isinstance(step, Launch)
        kind, capacity = (step.specialisation, timeline.writes_inputs(step)), BATCH_WORDS // _word_count(step)
        number = open_batches.get(kind, -1)
        joins = number > timeline.last_conflict(step) and len(timeline.groups[number]) < capacity
        open_batches[kind] = timeline.add(step, number if joins else None)
    groups: list[Any] = timeline.groups
    return [step for group in groups for step in ([Batch(group)] if len(group) >= _MIN_MEMBERS else group)]


def _is_small(step: Step) -> bool:
    if not isinstance(step, Launch) or isinstance(step, Batch | LibraryCall) or step.can_fail:
        return False
    return not roughly_exceeds(step.tasks, _MAX_BLOCKS)


def _word_count(launch: Launch) -> int:
    return 1 + len(launch.words(lambda _: (0, 0)))
