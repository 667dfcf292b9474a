"""The undo log: what a recorded branch or loop body changes in Python's state, and how to roll that back."""

from __future__ import annotations

import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.capture.rewrite.passes.syntax import RESULT
from paddlewheel.capture.state import journal
from paddlewheel.capture.state.bytecode import is_rewritten, summary_of
from paddlewheel.capture.state.libraries import Origin, origin_of
from paddlewheel.capture.state.locations import (
    ABSENT,
    Cell,
    Contents,
    DictEntry,
    Location,
    closure_cells,
    is_a,
)
from paddlewheel.capture.tracer import abort_trace, enclosing_tracer
from paddlewheel.tensor.tensor import Tensor

DeadVariables: TypeAlias = Callable[[], Any] | None
"""A thunk whose closure holds the variables that nothing reads any more. It is never called."""

_CANNOT_HOLD = "a branch or a loop that depends on a tensor changes {}, which a graph cannot hold"


class UndoLog(journal.Journal):
    """The journal of the outlined `blocks`. It lets writes happen, and keeps the values from before."""

    def __init__(self, blocks: Iterable[Callable[..., Any]], dead: DeadVariables) -> None:
        super().__init__()
        self._dead = [Cell.of(cell) for cell in (dead and dead.__closure__) or ()]
        for block in blocks:
            self._scan_closure(block)

    def _scan_closure(self, block: Any) -> None:
        """Log the block's reads and writes of the function's local variables, which report nothing.

        No other thread has these variables, so they can be logged before the block runs.
        """
        self.mark_preexisting(block)
        assigned = summary_of(block.__code__).stored_cells
        for name, cell in closure_cells(block).items():
            location = Cell.of(cell, "the result" if name == RESULT else f"`{name}`")
            value = location.get()
            is_new = id(value) not in self.preexisting
            self.read(location, value)
            self.escape(value)
            if name in assigned:
                self.write(location)
            if is_new and _is_block(value):
                self._scan_closure(value)

    def escape_object(self, value: Any) -> None:
        if is_a(value, Iterator) and enclosing_tracer():
            abort_trace(_CANNOT_HOLD.format("an iterator"))

    def write(self, location: Location) -> None:
        if location.holder not in self or location in self.writes:
            return
        if is_a(location.holder, (Tensor, np.ndarray, Iterator)):
            abort_trace(_CANNOT_HOLD.format(f"{location.name} from outside it"))
        if type(location) is Contents:
            self.escape(location.holder)
            for entry in _entries(location):
                self.write(entry)
        before = location.get()
        self.read(location, before)
        self.escape(before)
        self.writes[location] = before

    def before(self, location: Location) -> Any:
        """The value that `location` had before the blocks ran."""
        if location in self.writes or (
            type(location) is DictEntry and Contents(location.holder) in self.writes
        ):
            return self.writes.get(location, ABSENT)
        return location.get()

    def changed(self) -> list[Location]:
        """The locations whose values have changed, apart from dead variables."""
        return [location for location in self._changed() if location not in self._dead]

    def _changed(self) -> list[Location]:
        added = [
            entry for location in self.writes for entry in _entries(location) if entry not in self.writes
        ]
        changed = [x for x, before in self.writes.items() if not _is_dict_contents(x) and not x.holds(before)]
        for location in changed:
            if type(location) is Contents and not is_a(location.holder, list):
                abort_trace(_CANNOT_HOLD.format(location.name))
        return changed + added

    def restore(self) -> None:
        for location in self._changed():
            location.set(self.before(location))

    def commit(self, values: dict[Location, Any]) -> None:
        """Make the changes that remain after the region. To the code around it they are ordinary writes."""
        for location, value in (values | dict.fromkeys(self._dead, ABSENT)).items():
            journal.write(location)
            location.set(value)

    def replace(self, old: object, new: object) -> None:
        """Put `new` in each location where the blocks found `old`."""
        for location in [x for read in self.reads for x in (read, *_entries(read))]:
            if is_a(location.holder, list) and any(item is old for item in location.holder):
                journal.write(Contents(location.holder))
                Contents(location.holder).set([new if item is old else item for item in location.holder])
            elif type(location) is not Contents and location.get() is old:
                journal.write(location)
                location.set(new)


def _is_block(value: Any) -> bool:
    """Whether `value` is an outlined block, or one of the functions that the overloads wrap blocks in."""
    if type(value) is not types.FunctionType:
        return False
    return is_rewritten(value.__code__) or origin_of(value.__module__) is Origin.ENGINE


def _is_dict_contents(location: Location) -> bool:
    return type(location) is Contents and is_a(location.holder, dict)


def _entries(location: Location) -> list[Location]:
    return (
        [DictEntry(location.holder, key) for key in dict.copy(location.holder)]
        if _is_dict_contents(location)
        else []
    )
