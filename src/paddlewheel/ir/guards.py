"""The environment in which symbolic values have examples, and the guards that decisions about them leave."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from paddlewheel.ir.expressions import SIGNATURE, Expression, Integer, bounds_of, evaluate, normal_form


class Guard:
    """The values that an integer expression may take."""

    __slots__ = ("excluded", "high", "low", "origins")

    def __init__(self, expression: Expression) -> None:
        self.low, self.high = expression.low, expression.high
        self.excluded: set[int] = set()
        self.origins: dict[float, str] = {}
        """For each bound and each excluded value, the function whose decision set it."""

    def admits(self, value: int) -> bool:
        return self.low <= value <= self.high and value not in self.excluded


class _Current(threading.local):
    environment: ShapeEnvironment | None = None


current = _Current()


class ShapeEnvironment:
    """Inside a `with` block, symbolic values answer comparisons as they would for the call `signature`.

    Each answer leaves a guard. So any call that passes `guards` would have led to the very same decisions.
    """

    def __init__(self, signature: tuple[Any, ...]) -> None:
        self.values: dict[Expression, Any] = {SIGNATURE: signature}
        self.guards: dict[Expression, Guard] = {}
        """In order: an expression may be defined only where the earlier guards hold."""

    def __enter__(self) -> Self:
        self._outer, current.environment = current.environment, self
        return self

    def __exit__(self, *error: object) -> None:
        current.environment = self._outer

    def example(self, expression: Expression) -> Any:
        """The value in this call. It leaves no guard."""
        return evaluate(expression, self.values)

    def is_positive(self, difference: Integer) -> bool:
        simpler, base, scale, offset = normal_form(difference)
        low, high = bounds_of(simpler)
        if low > 0 or high <= 0:
            return low > 0
        assert isinstance(base, Expression)
        # The sign changes between this value of the base and the next.
        last = -offset // scale if scale > 0 else (offset - 1) // -scale
        if is_above := self.example(base) > last:
            self.require(base, low=last + 1)
        else:
            self.require(base, high=last)
        return is_above == (scale > 0)

    def is_zero(self, difference: Integer) -> bool:
        simpler, base, scale, offset = normal_form(difference)
        low, high = bounds_of(simpler)
        if not isinstance(base, Expression) or low > 0 or high < 0 or offset % scale:
            return low == high == 0
        root = -offset // scale
        if self.example(base) == root:
            self.require(base, root, root)
            return True
        if (guard := self._guard(base)).admits(root):
            guard.excluded.add(root)
            guard.origins[root] = _decider()
        return False

    def pinned(self, expression: Expression) -> Any:
        """The value of an integer or a bool, which all calls of the family must then share."""
        value = self.example(expression)
        self.require(expression, int(value), int(value))
        return value

    def require(self, expression: Expression, low: int | None = None, high: int | None = None) -> None:
        guard = self._guard(expression)
        if low is not None and low > guard.low:
            guard.low, guard.origins[low - 0.5] = low, _decider()
        if high is not None and high < guard.high:
            guard.high, guard.origins[high + 0.5] = high, _decider()

    def _guard(self, expression: Expression) -> Guard:
        return self.guards.get(expression) or self.guards.setdefault(expression, Guard(expression))


@contextmanager
def without_symbols() -> Iterator[None]:
    """For work on plain sizes, which may be needed in the middle of planning a family."""
    outer, current.environment = current.environment, None
    try:
        yield
    finally:
        current.environment = outer


def environment() -> ShapeEnvironment:
    if current.environment is None:
        raise TypeError("a symbolic size has no value outside the planning of its family")
    return current.environment


def _decider() -> str:
    frame: Any = sys._getframe(2)
    while frame.f_globals["__name__"] in (__name__, "paddlewheel.ir.symbolic", "paddlewheel.ir.dims"):
        frame = frame.f_back
    return f"{frame.f_globals['__name__']}.{frame.f_code.co_qualname}:{frame.f_lineno}"
