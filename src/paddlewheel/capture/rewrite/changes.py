"""What a recorded branch or loop body changes in Python's state, and the way back."""

from __future__ import annotations

import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.capture.rewrite.jumps import RESULT
from paddlewheel.capture.state import journal
from paddlewheel.capture.state.bytecode import is_rewritten, summary_of
from paddlewheel.capture.state.libraries import Origin, origin_of
from paddlewheel.capture.state.locations import (
    ABSENT,
    Contents,
    Entry,
    Location,
    Variable,
    is_a,
    variables_of,
)
from paddlewheel.capture.tracer import enclosing_tracer, refuse
from paddlewheel.tensor.tensor import Tensor

Dead: TypeAlias = Callable[[], Any] | None
"""A function whose closure holds the variables that nothing reads any more."""

_CANNOT_HOLD = "a branch or a loop that depends on a tensor changes {}, which a graph cannot hold"


class Changes(journal.Journal):
    """The undo log of `blocks`, which are inner functions of rewritten code."""

    def __init__(self, blocks: Iterable[Callable[..., Any]], dead: Dead) -> None:
        super().__init__()
        self._dead = [Variable.of(cell) for cell in (dead and dead.__closure__) or ()]
        for block in blocks:
            self._enter(block)

    def _enter(self, block: Any) -> None:
        """A function's own variables report nothing. No other thread has them, so they are noted now."""
        self.admit(block)
        assigned = summary_of(block.__code__).stored_variables
        for name, cell in variables_of(block).items():
            place = Variable.of(cell, "the result" if name == RESULT else f"`{name}`")
            value = place.get()
            is_new = id(value) not in self.old
            self.read(place, value)
            self.use(value)
            if name in assigned:
                self.write(place)
            if is_new and _is_block(value):
                self._enter(value)

    def escaped(self, value: Any) -> None:
        if is_a(value, Iterator) and enclosing_tracer():
            refuse(_CANNOT_HOLD.format("an iterator"))

    def write(self, place: Location) -> None:
        if place.holder not in self or place in self.writes:
            return
        if is_a(place.holder, (Tensor, np.ndarray, Iterator)):
            refuse(_CANNOT_HOLD.format(f"{place.name} from outside it"))
        if type(place) is Contents:
            self.use(place.holder)
            for entry in _entries(place):
                self.write(entry)
        before = place.get()
        self.read(place, before)
        self.use(before)
        self.writes[place] = before

    def before(self, place: Location) -> Any:
        if place in self.writes or (type(place) is Entry and Contents(place.holder) in self.writes):
            return self.writes.get(place, ABSENT)
        return place.get()

    def changed(self) -> list[Location]:
        """Apart from dead variables."""
        return [place for place in self._changed() if place not in self._dead]

    def _changed(self) -> list[Location]:
        added = [entry for place in self.writes for entry in _entries(place) if entry not in self.writes]
        changed = [x for x, before in self.writes.items() if not _is_whole_dict(x) and not x.holds(before)]
        for place in changed:
            if type(place) is Contents and not is_a(place.holder, list):
                refuse(_CANNOT_HOLD.format(place.name))
        return changed + added

    def restore(self) -> None:
        for place in self._changed():
            place.set(self.before(place))

    def commit(self, values: dict[Location, Any]) -> None:
        """Make the changes that remain after the region. To the code around it they are ordinary writes."""
        for place, value in (values | dict.fromkeys(self._dead, ABSENT)).items():
            journal.write(place)
            place.set(value)

    def replace(self, old: object, new: object) -> None:
        """In each place where the blocks found `old`."""
        for place in [x for read in self.reads for x in (read, *_entries(read))]:
            if is_a(place.holder, list) and any(item is old for item in place.holder):
                journal.write(Contents(place.holder))
                Contents(place.holder).set([new if item is old else item for item in place.holder])
            elif type(place) is not Contents and place.get() is old:
                journal.write(place)
                place.set(new)


def _is_block(value: Any) -> bool:
    """The runtime wraps blocks in functions of its own."""
    if type(value) is not types.FunctionType:
        return False
    return is_rewritten(value.__code__) or origin_of(value.__module__) is Origin.ENGINE


def _is_whole_dict(place: Location) -> bool:
    return type(place) is Contents and is_a(place.holder, dict)


def _entries(place: Location) -> list[Location]:
    return [Entry(place.holder, key) for key in dict.copy(place.holder)] if _is_whole_dict(place) else []
