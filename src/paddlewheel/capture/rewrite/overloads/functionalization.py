"""Functionalization: recording outlined blocks, which have side effects, as pure regions.

A block runs under an undo log, what it changed is noted, and Python's state is rolled back. The changes
become the results of the branch, or the carry of the loop, and these are then assigned to the changed
locations.
"""

from __future__ import annotations

import dis
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from paddlewheel.capture.control_flow import as_condition
from paddlewheel.capture.numbers import RecordedNumber
from paddlewheel.capture.rewrite.overloads.conditions import Truth, not_, require
from paddlewheel.capture.rewrite.overloads.exceptions import open_try_bodies
from paddlewheel.capture.rewrite.overloads.merging import MergeConflict, Phi, merge_leaves
from paddlewheel.capture.rewrite.overloads.sequences import ForwardingPointer, RecordedList
from paddlewheel.capture.rewrite.overloads.undo_log import DeadVariables, UndoLog
from paddlewheel.capture.state.frames import journaling
from paddlewheel.capture.state.journal import require_plain_sizes
from paddlewheel.capture.state.libraries import is_library
from paddlewheel.capture.state.locations import ABSENT, Cell, Location
from paddlewheel.capture.structure import tree_map
from paddlewheel.capture.tracer import abort_trace, can_fall_back, enclosing_tracer, write_protect
from paddlewheel.ops.casting import assign
from paddlewheel.ops.control.control_flow import branch, loop
from paddlewheel.ops.control.regions import Region
from paddlewheel.recording.recorder import Recorder, active_recorder
from paddlewheel.support.errors import NeedsData
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

MAX_NESTING = 48
"""The deepest nesting of branches. A recursion that a tensor ends would be recorded without end."""


class _CarryChanged(Exception):
    """A loop body changed more than the loop carries, so it must be recorded again with the wider carry."""


class _ListGrows(Exception):
    """A block appends tensors to a list, and must be recorded again with a `RecordedList` for it.

    The exception's arguments are the list and the tensors' dtype.
    """


class _BlockRaises(NeedsData):
    """A block reached a `raise` statement of the user's."""


class _Snapshot(NamedTuple):
    """A value as a block left it."""

    value: Any
    contents: Any
    """A copy of the pytree, because rolling back can change the containers inside `value`."""


def record_branch(
    condition: RecordedNumber, then: Callable[[], Any], otherwise: Callable[[], Any], dead: DeadVariables
) -> Any:
    """`then() if condition else otherwise()`, with the changes that either makes."""
    if _nesting_depth(active_recorder()) > MAX_NESTING:
        abort_trace(f"branches that depend on tensors nest more than {MAX_NESTING} deep, as in a recursion")
    while True:
        log, sides, raising = UndoLog([then, otherwise], dead), [], None
        try:
            for function in (then, otherwise):
                sides.append(_RecordedBranch(function, log))
        except _ListGrows as growth:
            _promote_list(log, *growth.args)
            continue
        except _BlockRaises as error:
            if can_fall_back():  # the eager call raises the user's own exception
                raise
            raising = error
        if raising is None:
            return _join(condition, sides, log)
        # One side raises, so the graph checks that it is not taken, and the other side runs inline.
        require(condition if sides else not_(condition), str(raising.__cause__))
        return then() if sides else otherwise()


def _nesting_depth(recorder: Recorder | None) -> int:
    return 0 if recorder is None else 1 + _nesting_depth(recorder.parent)


class _RecordedBranch:
    """One side of a branch: its region, its result, and its changes, which are rolled back."""

    def __init__(self, function: Callable[[], Any], log: UndoLog) -> None:
        # The region starts empty, since its outputs are known only once both sides have run.
        self.region, grad_enabled = Region(list), context.grad_enabled
        with self.region.active(grad_enabled=grad_enabled), _rolling_back(log):
            self.result = _snapshot(function())
            self.changes = _changes(log)


def _join(condition: RecordedNumber, sides: list[_RecordedBranch], log: UndoLog) -> Any:
    """Record the `if` op, with a result for each phi. Assign the merged changes, and return the result."""
    locations = list({**sides[0].changes, **sides[1].changes})
    pairs = [
        [side.changes.get(location) or _snapshot(log.before(location)) for side in sides]
        for location in locations
    ]
    for changed, pair in zip(locations, pairs):
        _require_on_all_paths(changed, *pair)
    pairs.append([side.result for side in sides])
    names = [*(location.name for location in locations), "this expression"]
    merges = [_Merge(name, *pair) for name, pair in zip(names, pairs)]
    varying = [(pair, phi) for merge in merges for *pair, phi in merge.leaves if phi is not None]
    are_aliased = [False] * len(varying)
    for number, side in enumerate(sides):
        given = [pair[number] for pair, _ in varying]
        with side.region.active():
            side.region.outputs = [side.region.symbolic(phi.tensor(pair[number])) for pair, phi in varying]
            for position, x in enumerate(given):
                are_aliased[position] |= write_protect(x) or sum(x is other for other in given) > 1
    results = branch(condition, sides[0].region, sides[1].region)
    for result, is_aliased in zip(results, are_aliased):
        if is_aliased:
            write_protect(result)
    remaining = iter(results)
    *values, value = [merge.value(remaining) for merge in merges]
    log.commit(dict(zip(locations, values)))
    return value


def _require_on_all_paths(location: Location, first: _Snapshot, second: _Snapshot) -> None:
    """Abort the trace if only one path sets a key or an attribute: unlike a variable, it has no flag."""
    is_maybe_unset = (first.value is ABSENT) != (second.value is ABSENT)
    if is_maybe_unset and type(location) is not Cell and enclosing_tracer():
        abort_trace(f"a tensor decides whether {location.name} exists")


class _Merge:
    """The values that the two sides of a branch leave in one location."""

    def __init__(self, name: str, first: _Snapshot, second: _Snapshot) -> None:
        self._is_same_object = first.value is second.value
        self._template = second if first.value is ABSENT else first
        self.leaves: list[Any] = []
        """For each leaf, the first side's, the second side's, and the phi or None."""
        if not self._is_same_object:
            self.leaves = list(merge_leaves(name, first.contents, second.contents))

    def value(self, results: Iterator[Tensor]) -> Any:
        """The merged value. It takes one of `results` for each of its phis."""
        phis = [phi for _, _, phi in self.leaves]
        return _fill_phis(self._template.contents, phis, results) if any(phis) else self._template.value


def record_loop(condition: RecordedNumber, iteration: Callable[[], Truth], dead: DeadVariables) -> None:
    """`while condition: condition = iteration()`, with the changes that the iterations make."""
    try:
        return _record_loop(condition, iteration, dead)
    except MergeConflict as conflict:
        if can_fall_back():
            raise
        # Peel off the first iteration, which may settle the type of a variable that starts as None.
        require(condition, f"this loop must run at least once, because {conflict.args[0]}")
    return _record_loop(iteration(), iteration, dead)


def _record_loop(condition: Truth, iteration: Callable[[], Truth], dead: DeadVariables) -> None:
    while True:
        log = UndoLog([iteration], dead)
        body = _LoopBody(iteration, log)
        try:
            while True:
                with suppress(_CarryChanged):
                    results = loop(as_condition(condition, "while"), body.initial(), body)
                    break
        except _ListGrows as growth:
            _promote_list(log, *growth.args)
        else:
            return log.commit(body.values(results))


class _Carry(NamedTuple):
    """What a loop carries for one location."""

    template: Any
    """A pytree of the right structure, with the leaves that never change."""
    initial: list[Any]
    """The leaves before the first iteration."""
    phis: list[Phi | None]


class _LoopBody:
    """The body of a recorded loop. Its carry starts empty, and is widened until it reaches a fixed point."""

    def __init__(self, iteration: Callable[[], Truth], log: UndoLog) -> None:
        self._iteration, self._log, self._grad_enabled = iteration, log, context.grad_enabled
        self._carries: dict[Location, _Carry] = {}

    def initial(self) -> list[Tensor]:
        """The carried tensors before the first iteration."""
        pairs = [pair for x in self._carries.values() for pair in zip(x.phis, x.initial)]
        return [phi.tensor(_write_protected(leaf)) for phi, leaf in pairs if phi]

    def values(self, tensors: Any) -> dict[Location, Any]:
        """The value of each carried location, given the carried tensors."""
        remaining = map(_write_protected, tensors)
        return {location: _fill_phis(x.template, x.phis, remaining) for location, x in self._carries.items()}

    def __call__(self, *tensors: Tensor) -> list[Tensor]:
        values = self.values(tensors)
        before = {location: _snapshot(value) for location, value in values.items()}
        with context.using(grad_enabled=self._grad_enabled), _rolling_back(self._log):
            for location, value in values.items():
                location.set(value)
            condition = as_condition(self._iteration(), "while")
            after = _changes(self._log) | {location: _snapshot(location.get()) for location in values}
        successors, is_stable = {}, True
        for location, change in after.items():
            start = before.get(location) or _snapshot(self._log.before(location))
            _require_on_all_paths(location, start, change)
            if change.value is not ABSENT or location in values:
                successors[location] = list(merge_leaves(location.name, start.contents, change.contents))
                is_stable &= self._widen(location, start, change, successors[location])
        if not is_stable:
            raise _CarryChanged
        return [
            condition,
            *(
                assign(phi.tensor(_write_protected(leaf)))
                for location, carry in self._carries.items()
                for phi, (_, leaf, _) in zip(carry.phis, successors[location])
                if phi
            ),
        ]

    def _widen(self, location: Location, start: _Snapshot, end: _Snapshot, leaves: list[Any]) -> bool:
        """Widen the carry for what an iteration left in `location`. Returns whether it was wide enough."""
        known = self._carries.get(location)
        if known is None:
            template = (end if start.value is ABSENT else start).contents
            self._carries[location] = _Carry(template, [x for x, _, _ in leaves], [phi for *_, phi in leaves])
            return False
        phis = [
            new if old is None or (new and _is_wider(new, old)) else old
            for old, (*_, new) in zip(known.phis, leaves)
        ]
        self._carries[location] = known._replace(phis=phis)
        return phis == known.phis


def _is_wider(new: Phi, old: Phi) -> bool:
    """Whether `new` must replace `old`. Under mixed precision, a carry keeps its first float dtype."""
    return new != old if old.is_number else new.dtype.kind > old.dtype.kind


def _write_protected(leaf: Any) -> Any:
    write_protect(leaf)
    return leaf


def _snapshot(value: Any) -> _Snapshot:
    return _Snapshot(value, tree_map(lambda leaf: leaf, value))


def _fill_phis(template: Any, phis: list[Phi | None], results: Iterator[Tensor]) -> Any:
    """`template`, with the next of `results` for each leaf that has a phi."""
    remaining = iter(phis)
    return tree_map(lambda leaf: phi.value(next(results)) if (phi := next(remaining)) else leaf, template)


def _changes(log: UndoLog) -> dict[Location, _Snapshot]:
    changed = log.changed()
    for location in changed:
        if isinstance(location.holder, list) and location.holder:
            first, last = location.holder[0], location.holder[-1]
            if isinstance(first, ForwardingPointer):
                raise _ListGrows(location.holder, first.target.dtype)
            if len(location.holder) > len(log.before(location)) and isinstance(last, Tensor):
                raise _ListGrows(location.holder, last.dtype)
    return {location: _snapshot(location.get()) for location in changed}


def _promote_list(log: UndoLog, items: list[Any], dtype: Any) -> None:
    """Replace `items` by a `RecordedList` wherever the blocks found it."""
    if items and isinstance(items[0], ForwardingPointer):
        raise NeedsData("a tensor decides the length of a list that is held in a tuple or by a bound method")
    recorded = RecordedList(dtype)
    recorded.extend(items)
    log.replace(items, recorded)
    items[:] = [ForwardingPointer(recorded)]


@contextmanager
def _rolling_back(log: UndoLog) -> Iterator[None]:
    """Run a block under `log`, and roll back afterwards.

    Eager mode might not run the block, so its errors are not the function's, and become `NeedsData`.
    """
    try:
        with journaling(log):
            yield
        for handler in open_try_bodies.get():  # now, while the region still has the ops that nothing uses
            handler.check(active_recorder().operations)
    except (NeedsData, _ListGrows):
        raise
    except Exception as error:
        kind = _BlockRaises if _is_user_raise(error) else NeedsData
        if kind is NeedsData:
            require_plain_sizes(f"a branch or a loop raised {type(error).__name__}: {error}")
        reason = f"a branch or a loop that depends on a tensor raised {type(error).__name__}: {error}"
        raise kind(reason).with_traceback(error.__traceback__) from error
    finally:
        log.restore()


def _is_user_raise(error: Exception) -> bool:
    """Whether `error` came from a `raise` statement in the user's code."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    is_raise = dis.opname[frame.f_code.co_code[frame.f_lasti]] == "RAISE_VARARGS"
    return is_raise and not is_library(frame.f_globals.get("__name__"))
