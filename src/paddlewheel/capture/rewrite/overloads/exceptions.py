"""Overloads for `try` and `with`. A graph has no handlers, so its errors must not be ones that they catch."""

from __future__ import annotations

import contextlib
import sys
import types
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

from paddlewheel.capture.state import access
from paddlewheel.capture.state.journal import current, require_plain_sizes
from paddlewheel.capture.state.libraries import is_library
from paddlewheel.capture.state.locations import ABSENT
from paddlewheel.capture.state.trace_journal import GraphBreak
from paddlewheel.capture.tracer import abort_trace, can_fall_back, enclosing_tracer
from paddlewheel.ir.dims import Dim, are_known
from paddlewheel.ir.graph import Block, Operation, Value, find
from paddlewheel.support import errors
from paddlewheel.support.errors import NeedsData
from paddlewheel.tensor.context import context

open_try_bodies: ContextVar[tuple[TryBody, ...]] = ContextVar("open_handlers", default=())
"""The `try` bodies around the code that is running, outermost first."""

_RUN_TIME_ERRORS = (
    *(errors.FailedAssertion, errors.OutOfRange, errors.PreconditionNotMet),
    *(ZeroDivisionError, OverflowError),
)
"""What an op raises for bad data, and Python for a number that a graph has no value for."""
_CHECK_DATA = {"checked_index", "checked_mask", "checked_number"}
"""The ops that check their data, and so can always fail."""
_CHECK_INTEGERS = {"floor_divide", "remainder", "elementwise_pow"}
"""The ops that can fail on integers."""
_NEVER_FAIL = frozenset(
    """argmax argmin assert concat constant convolve convolve_transposed correlate cumsum if iota
    matrix_product random_key ranking insert_slice while window_argmax window_gather window_max
    window_scatter""".split()  # noqa: SIM905
)
"""The ops that fail on no data, besides elementwise ops, reductions and views.

`assert` is among them since the call runs again eagerly after it fails, and Python's handlers then see the
error.
"""


def _can_fail(operation: Operation) -> bool:
    op, values = operation.op, [*find(Value, operation.args), *operation.results]
    if find(Dim, operation.args) or not all(are_known(value.shape) for value in values):
        return True  # its shapes are checked when the graph runs
    if op.name in _CHECK_DATA or (op.name in _CHECK_INTEGERS and not values[0].type.dtype.is_inexact):
        return True
    never_fails = op.scalar_form or op.reduces_with or op.restride or op.name in _NEVER_FAIL
    inner = (inner for block in find(Block, operation.args) for inner in block.operations)
    return not never_fails or any(map(_can_fail, inner))


class TryBody:
    """A context manager around the body of a `try`. `kinds()` gives the classes that its handlers name."""

    def __init__(self, kinds: Callable[[], Any]) -> None:
        self._kinds = kinds

    def __enter__(self) -> None:
        open_try_bodies.set((*open_try_bodies.get(), self))
        self._operations = context.recorder.operations if context.recorder else []
        self._start = len(self._operations)

    def __exit__(self, kind: Any, error: object, traceback: object) -> None:
        open_try_bodies.set(tuple(x for x in open_try_bodies.get() if x is not self))
        if not isinstance(error, NeedsData | GraphBreak):
            self.check(self._operations[self._start :])

    def check(self, operations: Iterable[Operation]) -> None:
        """Abort the trace if one of the body's `operations` can raise what a handler would catch."""
        failing = next(filter(_can_fail, operations), None) if enclosing_tracer() else None
        if failing and any(issubclass(error, self._kinds()) for error in _RUN_TIME_ERRORS):
            name = failing.origin or failing.op.name
            abort_trace(
                f"`{name}` can fail on some data, and a graph's error would miss the handler around it"
            )


def reraise_abort() -> None:
    """The first call in each `except` clause, which must not take an aborted trace for the code's error."""
    if isinstance(sys.exception(), NeedsData | GraphBreak):
        raise
    _note_handled(sys.exception())


def _note_handled(error: BaseException | None) -> None:
    """Code may refuse a symbolic size where it takes an int. It does so with no failed look-up."""
    if not isinstance(error, AttributeError | KeyError | ImportError | StopIteration | GeneratorExit):
        require_plain_sizes(f"it handles {type(error).__name__}: {error}")


class _ContextManagerProxy:
    """A context manager whose methods report their accesses."""

    def __init__(self, manager: Any, enter: Any, leave: Any) -> None:
        self._manager, self._enter, self._leave = manager, enter, leave
        self._try_body: contextlib.AbstractContextManager[None] = contextlib.nullcontext()
        is_user_code = type(leave) is types.FunctionType and not is_library(leave.__module__)
        if type(manager) is contextlib.suppress:
            self._try_body = TryBody(lambda: vars(manager)["_exceptions"])
        elif is_user_code and can_fall_back():  # it might swallow any exception
            self._try_body = TryBody(lambda: Exception)

    def __enter__(self) -> Any:
        value = access.call_method(self._enter, self._manager)
        self._try_body.__enter__()
        return value

    def __exit__(self, *error: Any) -> Any:
        try:
            self._try_body.__exit__(*error)
        finally:
            is_handled = access.call_method(self._leave, self._manager, *error)
        if error[1] is not None and is_handled:
            _note_handled(error[1])
        return is_handled


def context_manager(manager: Any) -> Any:
    """What a `with` statement uses instead of `manager`."""
    if not current.journals:
        return manager
    methods = [access.mro_lookup(type(manager), name) for name in ("__enter__", "__exit__")]
    return manager if ABSENT in methods else _ContextManagerProxy(manager, *methods)
