"""What the schedules of all sizes have in common: the kernels, and where their arguments are in a table.

The table is of int64s. It starts with what a run writes: the first row of the sequence that runs, the
address of the libraries' workspace, and that of the array in each slot. The launches' other words follow.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.common.buffers import Buffer, BufferView
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.memory_map import MemoryMap, Placement, row_numbers
from paddlewheel.backend.common.steps import HostStep, Jump, Label, Step
from paddlewheel.backend.cuda import faults, nvrtc
from paddlewheel.backend.cuda.c_api import LibraryCall
from paddlewheel.backend.profile import Provenance

_WORTH_A_GRAPH = 3  # launches; one call of a library takes the host as long


class KernelRow(NamedTuple):
    function: int
    blocks: int
    """Where their number is in the table."""
    number: int
    """Among the schedule's generated kernels."""


class LibraryRow(NamedTuple):
    number: int
    """Among the schedule's library calls."""
    addresses: list[tuple[int, int]]
    """For each tensor, where its array's address and its offset are in the table."""


@dataclass(slots=True)
class LaunchSequence:
    """Consecutive launches that need nothing from Python between them."""

    start: int
    launches: list[KernelRow | LibraryRow] = field(default_factory=list)
    first_word: int = 0
    sources: Any = field(default_factory=list)
    """For each word of its kernels' parameters, the position in the table. They start at `first_word`."""
    can_fail: bool = False
    is_worth_a_graph: bool = False


class _Slot(int):
    """Among a launch's words, it stands for the address of a run's array."""


class Rows:
    WORKSPACE, _FIRST_SLOT = 1, 2

    def __init__(self, memory: MemoryMap) -> None:
        self.count, self.returned = 0, memory.output_slots
        self.sequences: dict[int, LaunchSequence] = {}
        self.only_sequence: LaunchSequence | None = None
        self.jumps: dict[int, tuple[int | None, int]] = {}
        """The number of the condition, if there is one, and the row to go to."""
        self.descriptions: dict[int, tuple[str, Provenance]] = {}
        self.planners: list[Any] = []
        self.parameters: Any = []
        """For each kernel, the byte offset of its parameter among the words of all."""
        self.word_count = 0
        self.library_inputs: set[int] = set()
        self.written_inputs: set[int] = set()
        self.pack_addresses = struct.Struct(f"{self._FIRST_SLOT + memory.slot_count}q").pack

    @classmethod
    def of(
        cls, steps: Sequence[Step], inputs: Sequence[BufferView], memory: MemoryMap, architecture: str
    ) -> tuple[Rows, list[int], list[Any], list[Placement]]:
        """With what varies by size: the table's words, the libraries' problems and the jumps' conditions."""
        rows, numbers, given = cls(memory), row_numbers(steps), {view.buffer for view in inputs}
        words, problems, conditions = (
            [0] * (cls._FIRST_SLOT + memory.slot_count),
            list[Any](),
            list[Placement](),
        )

        def locate(buffer: Buffer) -> tuple[int, int]:
            slot, offset = memory.locate(buffer)
            return _Slot(slot), offset

        def position(word: int) -> int:
            if type(word) is _Slot:
                return cls._FIRST_SLOT + word
            words.append(word)
            return len(words) - 1

        sequence = None
        for step in steps:
            row = numbers[step]
            rows.count += not isinstance(step, Label)
            if not isinstance(step, Launch):
                sequence = None
                if isinstance(step, HostStep):
                    rows.descriptions[row] = "cupy", step.provenance
                elif isinstance(step, Jump):
                    rows.jumps[row] = len(conditions) if step.unless else None, numbers[step.label]
                    conditions += [memory.place(step.unless)] if step.unless else []
                continue
            sequence = sequence or rows.sequences.setdefault(
                row, LaunchSequence(row, first_word=rows.word_count)
            )
            rows.descriptions[row] = step.kernel.__name__, step.provenance
            written = {memory.locate(buffer)[0] for buffer in given.intersection(step.writes)}
            rows.written_inputs |= written
            if isinstance(step, LibraryCall):
                tensors = [(*locate(each.buffer), each.offset) for each in step.arguments[1:]]
                places = [(position(slot), position(start + offset)) for slot, start, offset in tensors]
                sequence.launches.append(LibraryRow(len(problems), places))
                problems.append(step.arguments[0])
                rows.planners.append(step.kernel)
                rows.library_inputs.update(int(slot) for slot, *_ in tensors if slot < len(inputs))
            else:
                function, checks = nvrtc.load(step, architecture)
                sequence.launches.append(KernelRow(function.ptr, position(step.tasks), len(rows.parameters)))
                site = faults.site(step.checked_op or "+".join(step.provenance.ops), checks) if checks else 0
                parameter = faults.record().address, site, int(bool(written)), *step.words(locate)
                sequence.sources += map(position, parameter)
                rows.parameters.append(8 * rows.word_count)
                rows.word_count += len(parameter)
                sequence.can_fail |= bool(checks)
            sequence.is_worth_a_graph |= (
                isinstance(step, LibraryCall) or len(sequence.launches) >= _WORTH_A_GRAPH
            )
        rows.parameters = np.array(rows.parameters, np.int64)
        for sequence in rows.sequences.values():
            sequence.sources = np.array(sequence.sources, np.intp)
        if (first := rows.sequences.get(0)) and len(first.launches) == rows.count:
            rows.only_sequence = first
        return rows, words, problems, conditions

    @property
    def code(self) -> object:
        """What identifies the launches, apart from the table."""
        return [(sequence.launches, sequence.sources.tobytes()) for sequence in self.sequences.values()]
