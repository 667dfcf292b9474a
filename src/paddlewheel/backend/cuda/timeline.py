"""Which earlier steps a launch must follow, for the passes that move launches to join others."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from paddlewheel.backend.common.buffers import Buffer
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.steps import Step
from paddlewheel.backend.profile import Provenance

_RECORD = object()
"""Stands for the record of faults, which checks write and in-place writes read."""


class Timeline:
    """Steps in running order, in groups. No launch moves past a step of another kind, such as a jump."""

    def __init__(self, inputs: Collection[Buffer]) -> None:
        self.groups: list[list[Step]] = []
        self._inputs, self._barrier = inputs, -1
        self._last_use: dict[object, int] = {}
        self._last_write: dict[object, int] = {}

    def writes_inputs(self, launch: Launch) -> bool:
        return any(buffer in self._inputs for buffer in launch.writes)

    def _accesses(self, launch: Launch) -> tuple[list[object], list[object]]:
        used, written = list[object](launch.buffers), list[object](launch.writes)
        return used + [_RECORD] * self.writes_inputs(launch), written + [_RECORD] * launch.can_fail

    def last_conflict(self, launch: Launch) -> int:
        """The number of the last group that the launch cannot run before."""
        used, written = self._accesses(launch)
        times = [self._last_write.get(x, -1) for x in used] + [self._last_use.get(x, -1) for x in written]
        return max([self._barrier, *times])

    def add(self, step: Step, number: int | None = None) -> int:
        """To the group with this number, or as a new one. Returns the number."""
        if number is None:
            number = len(self.groups)
            self.groups.append([])
        self.groups[number].append(step)
        if not isinstance(step, Launch):
            self._barrier = number
            return number
        used, written = self._accesses(step)
        self._last_use.update({x: max(number, self._last_use.get(x, -1)) for x in (*used, *written)})
        self._last_write.update(dict.fromkeys(written, number))
        return number


def joint_provenance(launches: Sequence[Launch]) -> Provenance:
    ops = dict.fromkeys(op for launch in launches for op in launch.provenance.ops)
    return Provenance(tuple(ops), launches[0].provenance.operands, launches[-1].provenance.result)
