"""The truth of values that may be recorded, and checks that wait until a graph runs."""

from __future__ import annotations

from typing import Any, TypeAlias

from paddlewheel.capture.control_flow import as_condition
from paddlewheel.capture.numbers import RecordedNumber, as_number
from paddlewheel.capture.rewrite.overloads.exceptions import open_try_bodies
from paddlewheel.capture.rewrite.overloads.sequences import RecordedList, length_of
from paddlewheel.capture.tracer import abort_trace, can_fall_back, enclosing_tracer
from paddlewheel.ir.dtypes import Kind
from paddlewheel.ops.control.assertion import assert_
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

Truth: TypeAlias = bool | RecordedNumber


def truth(value: Any) -> Any:
    """`bool(value)`, or the recorded number that will be that."""
    if isinstance(value, RecordedList):
        return value.count() > 0
    if isinstance(value, Tensor) and context.recorder is not None:
        return as_number(as_condition(value > 0 if _needs_positive(value) else value, "bool"))
    return length_of(value) > 0 if type(value) is list else bool(value)


def _needs_positive(x: Tensor) -> bool:
    """Whether `x` is true only above 0, as eagerly. In Paddle's full graphs it is true unless it is 0."""
    return (
        x.dtype.kind in (Kind.INTEGER, Kind.FLOAT) and not isinstance(x, RecordedNumber) and can_fall_back()
    )


def not_(condition: Any) -> Any:
    return condition ^ True


def require(condition: RecordedNumber, message: str) -> None:
    """Have the graph raise an AssertionError if `condition` is false. `to_static` then falls back."""
    if open_try_bodies.get() and not enclosing_tracer():
        abort_trace(
            "a tensor decides whether this raises, and a graph's error would miss the `except` around it"
        )
    assert_(condition, [], -1, message)


def check_defined(is_set: Truth, name: str, value: Any) -> Any:
    """`value`, of a variable that only some paths assign, with a run-time check that this path did."""
    if isinstance(is_set, RecordedNumber) and enclosing_tracer():
        require(is_set, f"`{name}` is read before it is assigned")
    return value
