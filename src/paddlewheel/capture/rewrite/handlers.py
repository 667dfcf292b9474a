"""Code that handles exceptions. A graph has no handlers, so its errors must not be ones that they catch."""

from __future__ import annotations

import contextlib
import sys
import types
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

from paddlewheel.capture.state import access
from paddlewheel.capture.state.guard import Untraceable
from paddlewheel.capture.state.journal import current
from paddlewheel.capture.state.libraries import is_library
from paddlewheel.capture.state.locations import ABSENT
from paddlewheel.capture.tracer import enclosing_tracer, may_run_eagerly, refuse
from paddlewheel.ir.dims import Dim, are_known
from paddlewheel.ir.graph import Block, Operation, Value, find
from paddlewheel.support import errors
from paddlewheel.support.errors import NeedsData
from paddlewheel.tensor.context import context

open_handlers: ContextVar[tuple[Catching, ...]] = ContextVar("open_handlers", default=())

_RUN_TIME_ERRORS = (
    *(errors.FailedAssertion, errors.OutOfRange, errors.PreconditionNotMet),
    *(ZeroDivisionError, OverflowError),
)
"""What an op raises for bad data, and Python for a number that a graph has no value for."""
_CHECK_DATA = {"checked_index", "checked_mask", "checked_number"}
_CHECK_INTEGERS = {"floor_divide", "remainder", "elementwise_pow"}
_NEVER_FAIL = frozenset(
    """argmax argmin assert concat constant convolve convolve_transposed correlate cumsum if iota
    matrix_product random_key ranking insert_slice while window_argmax window_gather window_max
    window_scatter""".split()  # noqa: SIM905
)
"""Besides elementwise ops, reductions and views. After a failed `assert`, the call runs again eagerly."""


def _can_fail(operation: Operation) -> bool:
    op, values = operation.op, [*find(Value, operation.args), *operation.results]
    if list(find(Dim, operation.args)) or not all(are_known(value.shape) for value in values):
        return True  # its shapes are checked when the graph runs
    if op.name in _CHECK_DATA or (op.name in _CHECK_INTEGERS and not values[0].type.dtype.is_inexact):
        return True
    is_total = op.scalar_form or op.reduces_with or op.restride or op.name in _NEVER_FAIL
    inner = (inner for block in find(Block, operation.args) for inner in block.operations)
    return not is_total or any(map(_can_fail, inner))


class Catching:
    """Around the body of a `try`. `kinds` gives the classes that its handlers name."""

    def __init__(self, kinds: Callable[[], Any]) -> None:
        self._kinds = kinds

    def __enter__(self) -> None:
        open_handlers.set((*open_handlers.get(), self))
        self._operations = context.recorder.operations if context.recorder else []
        self._start = len(self._operations)

    def __exit__(self, kind: Any, error: object, traceback: object) -> None:
        open_handlers.set(tuple(x for x in open_handlers.get() if x is not self))
        if not isinstance(error, NeedsData | Untraceable):
            self.check(self._operations[self._start :])

    def check(self, operations: Iterable[Operation]) -> None:
        """Refuse the trace if one of the body's `operations` can raise what a handler would catch."""
        failing = next(filter(_can_fail, operations), None) if enclosing_tracer() else None
        if failing and any(issubclass(error, self._kinds()) for error in _RUN_TIME_ERRORS):
            name = failing.origin or failing.op.name
            refuse(f"`{name}` can fail on some data, and a graph's error would miss the handler around it")


def pass_on_refusal() -> None:
    """An `except` clause must not take a limit of recording for an error of the code."""
    if isinstance(sys.exception(), NeedsData | Untraceable):
        raise


class _Managed:
    """A context manager whose methods report their accesses."""

    def __init__(self, manager: Any, enter: Any, leave: Any) -> None:
        self._manager, self._enter, self._leave = manager, enter, leave
        self._catching: contextlib.AbstractContextManager[None] = contextlib.nullcontext()
        is_users = type(leave) is types.FunctionType and not is_library(leave.__module__)
        if type(manager) is contextlib.suppress:
            self._catching = Catching(lambda: vars(manager)["_exceptions"])
        elif is_users and may_run_eagerly():  # it might swallow any exception
            self._catching = Catching(lambda: Exception)

    def __enter__(self) -> Any:
        value = access.invoke(self._enter, self._manager)
        self._catching.__enter__()
        return value

    def __exit__(self, *error: Any) -> Any:
        try:
            self._catching.__exit__(*error)
        finally:
            is_handled = access.invoke(self._leave, self._manager, *error)
        return is_handled


def managed(manager: Any) -> Any:
    """What a `with` statement uses in place of `manager`."""
    if not current.journals:
        return manager
    methods = [access.member(type(manager), name) for name in ("__enter__", "__exit__")]
    return manager if ABSENT in methods else _Managed(manager, *methods)
