"""Python's control flow as functions. With plain values, each does what its syntax would."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sized
from contextlib import suppress
from functools import reduce
from typing import Any

from paddlewheel.capture.numbers import RecordedNumber
from paddlewheel.capture.rewrite.changes import Dead
from paddlewheel.capture.rewrite.conditions import Truth, not_, require, truth
from paddlewheel.capture.rewrite.recording import record_branch, record_loop
from paddlewheel.capture.rewrite.sequences import Counted, as_counted
from paddlewheel.capture.tracer import attempt, refuse
from paddlewheel.support.errors import NeedsData

MAX_UNROLLED_TURNS = 1000
"""Of a loop over Python objects that a tensor can stop. Each turn is a branch of its own."""


def if_(condition: Truth, then: Callable[[], Any], otherwise: Callable[[], Any], dead: Dead = None) -> Any:
    if isinstance(condition, bool):
        return then() if condition else otherwise()
    return record_branch(condition, then, otherwise, dead)


def and_(first: Any, second: Callable[[], Any]) -> Any:
    return if_(truth(first), second, lambda: first)


def or_(first: Any, second: Callable[[], Any]) -> Any:
    return if_(truth(first), lambda: first, second)


def while_(test: Callable[[], Truth], body: Callable[[], None], dead: Dead) -> None:
    def turn() -> Truth:
        body()
        return test()

    condition = test()
    while condition is True:
        condition = turn()
    if condition is not False:
        record_loop(condition, turn, dead)


def for_(items: Any, body: Callable[[Any], Any], dead: Dead) -> None:
    """`body` tells whether to stop. Turns are unrolled for as long as Python knows that they happen."""
    counted = as_counted(items)
    if counted is not None and isinstance(counted.length, RecordedNumber):
        return _count(counted, 0, False, body, dead)
    remaining, done, stop = iter(items), 0, False
    for item in remaining:
        stop, done = _stops(body, item), done + 1
        if stop is not False:
            break
    if isinstance(stop, bool):
        return None
    if counted is not None:
        with suppress(NeedsData), attempt():  # the body may need its item as a Python value
            return _count(counted, done, stop, body, dead)
    if not isinstance(items, Sized | enumerate | zip | reversed):
        refuse(f"a tensor decides how much of a {type(items).__name__} this loop uses up")
    for turn, item in enumerate(remaining):
        if turn == MAX_UNROLLED_TURNS:
            refuse(f"a tensor can stop this loop over more than {MAX_UNROLLED_TURNS} Python objects")
        stop = _turn_unless(stop, body, item, dead)
    return None


def _stops(body: Callable[[Any], Any], item: Any) -> Any:
    return truth(body(item))


def _turn_unless(stop: Truth, body: Callable[[Any], Any], item: Any, dead: Dead) -> Any:
    return if_(stop, lambda: True, lambda: _stops(body, item), dead)


def _count(counted: Counted, index: Any, stop: Truth, body: Callable[[Any], Any], dead: Dead) -> None:
    def test() -> Truth:
        return truth(not_(stop) & (index < counted.length))

    def turn() -> None:
        nonlocal index, stop
        stop = _stops(body, counted.item(index))
        index += 1

    while_(test, turn, dead)


def asserted(condition: Truth, message: str) -> bool:
    """What `assert` tests now. A recorded condition is tested when the graph runs."""
    if isinstance(condition, bool):
        return condition
    require(condition, message)
    return True


def equal(first: Any, second: Any) -> Any:
    """Python would ask for the truth of each pair of sizes in two shapes."""
    are_sequences = _holds_numbers(first) or _holds_numbers(second)
    if not are_sequences or not isinstance(first, list | tuple) or not isinstance(second, list | tuple):
        return first == second
    if len(first) != len(second) or _emptied(first) != _emptied(second):
        return False
    return reduce(operator.and_, map(truth, map(equal, first, second)))


def unequal(first: Any, second: Any) -> Any:
    if _holds_numbers(first) or _holds_numbers(second):
        return not_(truth(equal(first, second)))
    return first != second


def among(item: Any, items: Any) -> Any:
    if isinstance(items, list | tuple) and (isinstance(item, RecordedNumber) or _holds_numbers(items)):
        return reduce(operator.or_, [truth(item == other) for other in items], False)
    return item in items


def not_among(item: Any, items: Any) -> Any:
    return not_(among(item, items))


def _holds_numbers(value: Any) -> bool:
    return isinstance(value, list | tuple) and RecordedNumber in map(type, value)


def _emptied(sequence: Any) -> Any:
    """For comparing kinds: a shape equals both a list and a tuple, which do not equal each other."""
    return sequence[:0]
