"""The truth of values that may be recorded, and checks that wait until a graph runs."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, TypeAlias

from paddlewheel.capture.control_flow import as_condition
from paddlewheel.capture.numbers import RecordedNumber, as_number
from paddlewheel.capture.rewrite.sequences import RecordedList, length_of
from paddlewheel.capture.tracer import refuse
from paddlewheel.core.context import context
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.assertion import assert_

Truth: TypeAlias = bool | RecordedNumber

_is_catching = ContextVar("is_catching", default=False)


def truth(value: Any) -> Any:
    """`bool(value)`, or the recorded number that will be that."""
    if isinstance(value, RecordedList):
        return value.count() > 0
    if isinstance(value, Tensor) and context.recorder is not None:
        return as_number(as_condition(value, "bool"))
    return length_of(value) > 0 if type(value) is list else bool(value)


def not_(condition: Any) -> Any:
    return condition ^ True


def require(condition: RecordedNumber, message: str) -> None:
    """Have the graph raise an AssertionError if `condition` is false."""
    if _is_catching.get():
        refuse("a tensor decides whether this raises, and a graph's error would miss the `except` around it")
    assert_(condition, [], -1, message)


class Catching:
    """Around the body of a `try` that has handlers."""

    def __enter__(self) -> None:
        self._token = _is_catching.set(True)

    def __exit__(self, *_: object) -> None:
        _is_catching.reset(self._token)
