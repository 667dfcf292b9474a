"""Overloads for `if`, `and`, `or`, `while`, `for` and `assert`, which run now or record a region."""

from __future__ import annotations

from collections.abc import Callable, Sized
from contextlib import suppress
from typing import Any

from paddlewheel.capture.numbers import RecordedNumber
from paddlewheel.capture.rewrite.overloads.conditions import Truth, not_, require, truth
from paddlewheel.capture.rewrite.overloads.functionalization import record_branch, record_loop
from paddlewheel.capture.rewrite.overloads.sequences import IndexedSequence, as_indexed
from paddlewheel.capture.rewrite.overloads.undo_log import DeadVariables
from paddlewheel.capture.tracer import abort_trace, speculate
from paddlewheel.support.errors import NeedsData

MAX_UNROLLED_ITERATIONS = 1000
"""The limit for a loop over Python objects that a tensor can stop. Each iteration is a branch of its own."""


def if_(
    condition: Truth, then: Callable[[], Any], otherwise: Callable[[], Any], dead: DeadVariables = None
) -> Any:
    if isinstance(condition, bool):
        return then() if condition else otherwise()
    return record_branch(condition, then, otherwise, dead)


def and_(first: Any, second: Callable[[], Any]) -> Any:
    return if_(truth(first), second, lambda: first)


def or_(first: Any, second: Callable[[], Any]) -> Any:
    return if_(truth(first), lambda: first, second)


def while_(test: Callable[[], Truth], body: Callable[[], None], dead: DeadVariables) -> None:
    """Iterations are unrolled while the condition is a Python bool. The rest become a recorded loop."""

    def iteration() -> Truth:
        body()
        return test()

    condition = test()
    while condition is True:
        condition = iteration()
    if condition is not False:
        record_loop(condition, iteration, dead)


def for_(items: Any, body: Callable[[Any], Any], dead: DeadVariables) -> None:
    """`body` returns whether to stop. Iterations are unrolled for as long as Python knows that they happen.

    Once a tensor can stop the loop, the rest is recorded as a loop over indices, or else as a branch for each
    item.
    """
    indexed = as_indexed(items)
    if indexed is not None and isinstance(indexed.length, RecordedNumber):
        return _indexed_loop(indexed, 0, False, body, dead)
    remaining, done, stop = iter(items), 0, False
    for item in remaining:
        stop, done = _run_body(body, item), done + 1
        if stop is not False:
            break
    if isinstance(stop, bool):
        return None
    if indexed is not None:
        with suppress(NeedsData), speculate():  # the body may need its item as a Python value
            return _indexed_loop(indexed, done, stop, body, dead)
    if not isinstance(items, Sized | enumerate | zip | reversed):
        abort_trace(f"a tensor decides how much of a {type(items).__name__} this loop uses up")
    for iteration, item in enumerate(remaining):
        if iteration == MAX_UNROLLED_ITERATIONS:
            abort_trace(
                f"a tensor can stop this loop over more than {MAX_UNROLLED_ITERATIONS} Python objects"
            )
        stop = _iterate_unless(stop, body, item, dead)
    return None


def _run_body(body: Callable[[Any], Any], item: Any) -> Any:
    return truth(body(item))


def _iterate_unless(stop: Truth, body: Callable[[Any], Any], item: Any, dead: DeadVariables) -> Any:
    return if_(stop, lambda: True, lambda: _run_body(body, item), dead)


def _indexed_loop(
    indexed: IndexedSequence, index: Any, stop: Truth, body: Callable[[Any], Any], dead: DeadVariables
) -> None:
    """Go through `indexed` from `index` on, as a `while` loop."""

    def test() -> Truth:
        return truth(not_(stop) & (index < indexed.length))

    def iteration() -> None:
        nonlocal index, stop
        stop = _run_body(body, indexed.item(index))
        index += 1

    while_(test, iteration, dead)


def assert_(condition: Truth, message: str) -> bool:
    """What the `assert` statement tests now. A recorded condition is tested when the graph runs."""
    if isinstance(condition, bool):
        return condition
    require(condition, message)
    return True
