"""The overload for list comprehensions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from paddlewheel.capture.rewrite.overloads.sequences import has_unknown_length
from paddlewheel.tensor.context import context

Comprehension: TypeAlias = Callable[[Any], list[Any]]
"""A comprehension, as a function of what its first `for` goes through."""


def list_comprehension(comprehension: Comprehension, items: Any) -> list[Any]:
    if has_unknown_length(items):
        return context.callee(item_by_item)(comprehension, items)
    return comprehension(items)


def item_by_item(comprehension: Comprehension, items: Any) -> list[Any]:
    """The same list from a `for` statement, which `callees.py` has rewritten as if it were a user's."""
    results: list[Any] = []
    for item in items:
        results.extend(comprehension([item]))
    return results
