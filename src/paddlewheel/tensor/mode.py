"""Calls that mean something in eager mode and while recording, so that callers need not ask which is on."""

from __future__ import annotations

from paddlewheel.support.errors import NeedsData
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

TAPE = "`backward`, `grad` or hooks of a tensor"
"""The commonest cause of a graph break."""


def is_recording() -> bool:
    """Whether ops are recorded, and so cannot be left running while Python goes on."""
    return context.recorder is not None


def graph_break(what: str) -> None:
    """Note that Python uses `what`, which no graph can repeat. `to_static` then runs the call eagerly."""
    if context.recorder is not None:
        context.recorder.graph_break(what)


def require_eager(what: str, remedy: str, caller: str = "") -> None:
    """As `graph_break`, for what a static Program has to refuse."""
    if context.recorder is not None:
        context.recorder.graph_break(what)
        raise NeedsData(f"this works only in eager mode; {remedy}", caller)


def as_operand(tensor: Tensor) -> Tensor:
    """The tensor as an op would get it now: a view is up to date, and a recording has its own stand-in."""
    if tensor._view is not None:
        tensor._view.refresh(tensor)
    return tensor if context.recorder is None else context.recorder.symbolic(tensor)


def as_operands(tensors: list[Tensor]) -> list[Tensor]:
    """`as_operand` for each of `tensors`."""
    if context.recorder is not None:
        return [*map(as_operand, tensors)]
    for tensor in tensors:
        if tensor._view is not None:
            tensor._view.refresh(tensor)
    return tensors
