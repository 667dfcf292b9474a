"""Recording the blocks of rewritten code as regions.

A block runs, what it changed is noted, and Python's state is put back. The changes become the results.
"""

from __future__ import annotations

import dis
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from paddlewheel.capture.control_flow import as_condition
from paddlewheel.capture.nests import mapped
from paddlewheel.capture.numbers import RecordedNumber
from paddlewheel.capture.rewrite.changes import Changes, Dead
from paddlewheel.capture.rewrite.conditions import Truth, not_, require
from paddlewheel.capture.rewrite.handlers import open_handlers
from paddlewheel.capture.rewrite.merging import Conflict, Slot, matched
from paddlewheel.capture.rewrite.sequences import Moved, RecordedList
from paddlewheel.capture.state.frames import watching
from paddlewheel.capture.state.libraries import is_library
from paddlewheel.capture.state.locations import ABSENT, Location, Variable
from paddlewheel.capture.tracer import enclosing_tracer, may_run_eagerly, refuse, watch_for_writes
from paddlewheel.ops.casting import assign
from paddlewheel.ops.control.control_flow import branch, loop
from paddlewheel.ops.control.regions import Region
from paddlewheel.recording.recorder import Recorder
from paddlewheel.support.errors import NeedsData
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

MAX_NESTING = 48
"""A recursion that a tensor ends would be recorded without end."""


class _Again(Exception):
    """The block was recorded on assumptions that it proved wrong."""


class _Grows(Exception):
    """The block appends tensors to a list: its arguments are the list and their dtype."""


class _Raises(NeedsData):
    """The block comes to a `raise` statement."""


class _Change(NamedTuple):
    value: Any
    contents: Any
    """A copy, because restoring the state can change containers inside `value`."""


def record_branch(
    condition: RecordedNumber, then: Callable[[], Any], otherwise: Callable[[], Any], dead: Dead
) -> Any:
    """`then() if condition else otherwise()`, with the changes that either makes."""
    if _nesting(context.recorder) > MAX_NESTING:
        refuse(f"branches that depend on tensors nest more than {MAX_NESTING} deep, as in a recursion")
    while True:
        state, sides, raising = Changes([then, otherwise], dead), [], None
        try:
            for function in (then, otherwise):
                sides.append(_Side(function, state))
        except _Grows as growth:
            _make_recorded(state, *growth.args)
            continue
        except _Raises as error:
            if may_run_eagerly():  # which raises the very exception
                raise
            raising = error
        if raising is None:
            return _join(condition, sides, state)
        require(condition if sides else not_(condition), str(raising.__cause__))
        return then() if sides else otherwise()


def _nesting(recorder: Recorder | None) -> int:
    return 0 if recorder is None else 1 + _nesting(recorder.parent)


class _Side:
    def __init__(self, function: Callable[[], Any], state: Changes) -> None:
        self.region, grad_enabled = Region(list), context.grad_enabled
        with self.region.active(grad_enabled=grad_enabled), _restoring(state):
            self.result = _noted(function())
            self.changes = _changes(state)


def _join(condition: RecordedNumber, sides: list[_Side], state: Changes) -> Any:
    places = list({**sides[0].changes, **sides[1].changes})
    pairs = [[side.changes.get(place) or _noted(state.before(place)) for side in sides] for place in places]
    for changed, pair in zip(places, pairs):
        _require_on_all_paths(changed, *pair)
    pairs.append([side.result for side in sides])
    names = [*(place.name for place in places), "this expression"]
    merges = [_Merge(name, *pair) for name, pair in zip(names, pairs)]
    varying = [leaf for merge in merges for leaf in merge.leaves if leaf[2] is not None]
    are_shared = [False] * len(varying)
    for number, side in enumerate(sides):
        given = [leaf[number] for leaf in varying]
        with side.region.active():
            side.region.outputs = [side.region.symbolic(x[2].tensor(x[number])) for x in varying]
            for place, x in enumerate(given):
                are_shared[place] |= watch_for_writes(x) or sum(x is other for other in given) > 1
    results = branch(condition, sides[0].region, sides[1].region)
    for result, is_shared in zip(results, are_shared):
        if is_shared:
            watch_for_writes(result)
    remaining = iter(results)
    *values, value = [merge.value(remaining) for merge in merges]
    state.commit(dict(zip(places, values)))
    return value


def _require_on_all_paths(place: Location, first: _Change, second: _Change) -> None:
    """A variable has a flag that tells whether it is set. A key or an attribute has none."""
    is_in_doubt = (first.value is ABSENT) != (second.value is ABSENT)
    if is_in_doubt and type(place) is not Variable and enclosing_tracer():
        refuse(f"a tensor decides whether {place.name} exists")


class _Merge:
    """Two values of one place."""

    def __init__(self, name: str, first: _Change, second: _Change) -> None:
        self._is_settled = first.value is second.value
        self._model = second if first.value is ABSENT else first
        self.leaves: list[Any] = []
        if not self._is_settled:
            self.leaves = list(matched(name, first.contents, second.contents))

    def value(self, results: Iterator[Tensor]) -> Any:
        """Takes a result for each of its slots."""
        slots = [slot for _, _, slot in self.leaves]
        return _filled(self._model.contents, slots, results) if any(slots) else self._model.value


def record_loop(condition: RecordedNumber, turn: Callable[[], Truth], dead: Dead) -> None:
    """`while condition: condition = turn()`, with the changes that the turns make."""
    try:
        return _record_loop(condition, turn, dead)
    except Conflict as conflict:
        if may_run_eagerly():
            raise
        # Such as a variable that starts as None: the first turn may settle its type.
        require(condition, f"this loop must run at least once, because {conflict.args[0]}")
    return _record_loop(turn(), turn, dead)


def _record_loop(condition: Truth, turn: Callable[[], Truth], dead: Dead) -> None:
    while True:
        state = Changes([turn], dead)
        body = _Body(turn, state)
        try:
            while True:
                with suppress(_Again):
                    results = loop(as_condition(condition, "while"), body.initial(), body)
                    break
        except _Grows as growth:
            _make_recorded(state, *growth.args)
        else:
            return state.commit(body.values(results))


class _Carried(NamedTuple):
    model: Any
    """A value of the right structure, with the leaves that never change."""
    first: list[Any]
    """The leaves before the first turn."""
    slots: list[Slot | None]


class _Body:
    """It carries nothing at first, and more each time that a turn changes something else."""

    def __init__(self, turn: Callable[[], Truth], state: Changes) -> None:
        self._turn, self._state, self._grad_enabled = turn, state, context.grad_enabled
        self._carried: dict[Location, _Carried] = {}

    def initial(self) -> list[Tensor]:
        pairs = [pair for x in self._carried.values() for pair in zip(x.slots, x.first)]
        return [slot.tensor(_watched(leaf)) for slot, leaf in pairs if slot]

    def values(self, tensors: Any) -> dict[Location, Any]:
        remaining = map(_watched, tensors)
        return {place: _filled(x.model, x.slots, remaining) for place, x in self._carried.items()}

    def __call__(self, *tensors: Tensor) -> list[Tensor]:
        values = self.values(tensors)
        before = {place: _noted(value) for place, value in values.items()}
        with context.using(grad_enabled=self._grad_enabled), _restoring(self._state):
            for place, value in values.items():
                place.set(value)
            condition = as_condition(self._turn(), "while")
            after = _changes(self._state) | {place: _noted(place.get()) for place in values}
        successors, is_stable = {}, True
        for place, change in after.items():
            start = before.get(place) or _noted(self._state.before(place))
            _require_on_all_paths(place, start, change)
            if change.value is not ABSENT or place in values:
                successors[place] = list(matched(place.name, start.contents, change.contents))
                is_stable &= self._widen(place, start, change, successors[place])
        if not is_stable:
            raise _Again
        return [
            condition,
            *(
                assign(slot.tensor(_watched(leaf)))
                for place, carried in self._carried.items()
                for slot, (_, leaf, _) in zip(carried.slots, successors[place])
                if slot
            ),
        ]

    def _widen(self, place: Location, start: _Change, end: _Change, leaves: list[Any]) -> bool:
        """Make room for what a turn left in `place`. Returns whether there was room already."""
        known = self._carried.get(place)
        if known is None:
            model = (end if start.value is ABSENT else start).contents
            self._carried[place] = _Carried(model, [x for x, _, _ in leaves], [slot for *_, slot in leaves])
            return False
        slots = [
            new if old is None or (new and _outgrows(new, old)) else old
            for old, (*_, new) in zip(known.slots, leaves)
        ]
        self._carried[place] = known._replace(slots=slots)
        return slots == known.slots


def _outgrows(new: Slot, old: Slot) -> bool:
    """Under mixed precision a loop value keeps its first float dtype."""
    return new != old if old.is_number else new.dtype.kind > old.dtype.kind


def _watched(leaf: Any) -> Any:
    watch_for_writes(leaf)
    return leaf


def _noted(value: Any) -> _Change:
    return _Change(value, mapped(lambda leaf: leaf, value))


def _filled(model: Any, slots: list[Slot | None], results: Iterator[Tensor]) -> Any:
    remaining = iter(slots)
    return mapped(lambda leaf: slot.value(next(results)) if (slot := next(remaining)) else leaf, model)


def _changes(state: Changes) -> dict[Location, _Change]:
    changed = state.changed()
    for place in changed:
        if isinstance(place.holder, list) and place.holder:
            first, last = place.holder[0], place.holder[-1]
            if isinstance(first, Moved):
                raise _Grows(place.holder, first.target.dtype)
            if len(place.holder) > len(state.before(place)) and isinstance(last, Tensor):
                raise _Grows(place.holder, last.dtype)
    return {place: _noted(place.get()) for place in changed}


def _make_recorded(state: Changes, items: list[Any], dtype: Any) -> None:
    if items and isinstance(items[0], Moved):
        raise NeedsData("a tensor decides the length of a list that is held in a tuple or by a bound method")
    recorded = RecordedList(dtype)
    recorded.extend(items)
    state.replace(items, recorded)
    items[:] = [Moved(recorded)]


@contextmanager
def _restoring(state: Changes) -> Iterator[None]:
    """Around a block that eager mode might not run, and whose errors therefore are not the function's."""
    try:
        with watching(state):
            yield
        for handler in open_handlers.get():  # now, while the region still has the ops that nothing uses
            handler.check(context.recorder.operations if context.recorder else ())
    except (NeedsData, _Grows):
        raise
    except Exception as error:
        kind = _Raises if _is_deliberate(error) else NeedsData
        reason = f"a branch or a loop that depends on a tensor raised {type(error).__name__}: {error}"
        raise kind(reason).with_traceback(error.__traceback__) from error
    finally:
        state.restore()


def _is_deliberate(error: Exception) -> bool:
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    is_raise = dis.opname[frame.f_code.co_code[frame.f_lasti]] == "RAISE_VARARGS"
    return is_raise and not is_library(frame.f_globals.get("__name__"))
