"""Overloads for `==`, `!=` and `in`, on lists and tuples that hold recorded numbers, as shapes do.

Python's own would ask for the truth of each comparison of two items, which is not known until the graph runs.
"""

from __future__ import annotations

import operator
from functools import reduce
from typing import Any

from paddlewheel.capture.numbers import RecordedNumber
from paddlewheel.capture.rewrite.overloads.conditions import not_, truth


def equal(first: Any, second: Any) -> Any:
    """`first == second`."""
    are_sequences = _holds_recorded_numbers(first) or _holds_recorded_numbers(second)
    if not are_sequences or not isinstance(first, list | tuple) or not isinstance(second, list | tuple):
        return first == second
    if len(first) != len(second) or _emptied(first) != _emptied(second):
        return False
    matches = list(map(truth, map(equal, first, second)))
    return False if any(match is False for match in matches) else reduce(operator.and_, matches)


def not_equal(first: Any, second: Any) -> Any:
    if _holds_recorded_numbers(first) or _holds_recorded_numbers(second):
        return not_(truth(equal(first, second)))
    return first != second


def in_(item: Any, items: Any) -> Any:
    if isinstance(items, list | tuple) and (
        isinstance(item, RecordedNumber) or _holds_recorded_numbers(items)
    ):
        matches = [truth(item == other) for other in items]
        return any(match is True for match in matches) or reduce(operator.or_, matches, False)
    return item in items


def not_in(item: Any, items: Any) -> Any:
    return not_(in_(item, items))


def _holds_recorded_numbers(value: Any) -> bool:
    return isinstance(value, list | tuple) and RecordedNumber in map(type, value)


def _emptied(sequence: Any) -> Any:
    """An empty sequence of the same type, to compare types by: a shape equals both a list and a tuple."""
    return sequence[:0]
