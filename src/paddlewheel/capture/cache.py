"""The trace cache of one function, which decides whether to replay a trace, record one or run eagerly."""

from __future__ import annotations

import traceback
import warnings
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from typing import Any

from paddlewheel.capture.arguments import Arguments
from paddlewheel.capture.guarded_trace import GuardedTrace
from paddlewheel.capture.state.libraries import is_library
from paddlewheel.capture.state.trace_journal import GraphBreak
from paddlewheel.capture.structure import abstractify
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import default_float
from paddlewheel.support.errors import FailedAssertion, NeedsData
from paddlewheel.support.forks import ForkSafeLock
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import current_device

MAX_SIGNATURES = 64
MAX_TRACES_PER_SIGNATURE = 8
_ALIASED_INPUTS = "its inputs share memory that it writes to, or history that it differentiates"

is_falling_back = ContextVar("is_falling_back", default=False)
"""True while a converted function runs eagerly. Where Paddle's modes differ, it must act as its graph would.
"""


class EagerFallbackWarning(UserWarning):
    """A converted function ran eagerly: with the right result, but without the speed of a graph."""


class _SignatureTraces:
    """The traces for one key, most recently used first. They differ in the Python state that they guard."""

    def __init__(self) -> None:
        self.traces: list[GuardedTrace] = []
        self.failure: str | None = None
        """Why the last attempt gave no trace."""
        self._not_yet_reused: GuardedTrace | None = None
        """The newest trace, until a later call hits it. That hit clears the penalty."""
        self._penalty = 0
        """It grows with each attempt to trace, and faster with each failure."""
        self._backoff = 0
        """How many more cache misses run eagerly before the next attempt."""

    def find(self, function: Callable[..., Any], arguments: Arguments) -> GuardedTrace | None:
        for trace in self.traces:
            if trace.matches(function, arguments):
                if trace is not self.traces[0]:
                    self.traces = [trace, *(other for other in self.traces if other is not trace)]
                if trace is self._not_yet_reused:
                    self._not_yet_reused, self._penalty = None, 0
                return trace
        return None

    def should_trace(self) -> bool:
        """Count a cache miss, and tell whether to trace. Tracing that does not pay is tried less often."""
        self._backoff -= 1
        return self._backoff < 0

    def add_attempt(self, trace: GuardedTrace | None) -> None:
        """Note a trace, or None for a failure. One failure is forgiven, since lazily filled state settles."""
        self._penalty += MAX_TRACES_PER_SIGNATURE // 2 if trace is None else 1
        self._backoff = 2**self._penalty if self._penalty >= MAX_TRACES_PER_SIGNATURE else 0
        if trace is not None:
            self._not_yet_reused, self.traces = trace, [trace, *self.traces[: MAX_TRACES_PER_SIGNATURE - 1]]


class TraceCache:
    """Calls a function through its traces. A copy starts empty: traces refer to the original's state.

    A pickled Layer holds its caches, so users' pickles name this class and its module.
    """

    def __init__(self) -> None:
        self._signatures: dict[Hashable, _SignatureTraces] = {}
        self._lock = ForkSafeLock()
        self._has_warned = False
        self.example: Any = None
        """The latest cache miss's `(args, kwargs)`, with `ShapeDtype`s for tensors, for an export."""

    def __reduce__(self) -> tuple[type[TraceCache], tuple[()]]:
        return TraceCache, ()

    def trace_count(self) -> int:
        return sum(len(signature.traces) for signature in list(self._signatures.values()))

    def call(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        full_graph: bool,
        dynamic_shapes: dict[int, Dims],
    ) -> Any:
        """`function(*args, **kwargs)`. With `full_graph`, Python's reading of tensor data is an error.

        It is traced with the unknown sizes of `dynamic_shapes` if it can be, and otherwise with the real
        ones.
        """
        try:
            arguments = Arguments(args, kwargs, dynamic_shapes)
        except RecursionError:
            return self._fall_back(function, args, kwargs, "an argument holds itself")
        trace, reason = self._find(function, arguments), None
        if trace is None and dynamic_shapes:
            with self._lock:
                trace, _ = self._find_or_trace(function, arguments, full_graph)
            if trace is None:
                arguments = Arguments(args, kwargs)
        if trace is None:
            with self._lock:
                trace, reason = self._find_or_trace(function, arguments, full_graph)
        if trace is not None:
            reason = _ALIASED_INPUTS
            if (inputs := trace.inputs(arguments)) is not None:
                try:
                    return trace(inputs)
                except FailedAssertion as error:  # nothing is written yet, so the call can start over
                    reason = error.args[0]
        return self._fall_back(function, args, kwargs, reason)

    def _find(self, function: Callable[..., Any], arguments: Arguments) -> GuardedTrace | None:
        signature = self._signatures.get(_key(arguments))
        return None if signature is None else signature.find(function, arguments)

    def _fall_back(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], reason: str | None
    ) -> Any:
        token = is_falling_back.set(True)
        try:
            result = function(*args, **kwargs)  # before the warning, which a call that fails does not need
        finally:
            is_falling_back.reset(token)
        if reason is not None and not self._has_warned:
            self._has_warned = True
            name = getattr(function, "__qualname__", type(function).__name__)
            # The user's call is above `call`, and `_call` and `__call__` of the converted function.
            warnings.warn(f"to_static ran {name} eagerly: {reason}", EagerFallbackWarning, stacklevel=5)
        return result

    def _find_or_trace(
        self, function: Callable[..., Any], arguments: Arguments, full_graph: bool
    ) -> tuple[GuardedTrace | None, str | None]:
        """Handle a cache miss. Returns a trace, or None and the reason for falling back."""
        self.example = abstractify((arguments.args, arguments.kwargs))
        key = _key(arguments)
        signature = self._signatures[key] = self._signatures.pop(key, _SignatureTraces())
        if len(self._signatures) > MAX_SIGNATURES:
            del self._signatures[next(iter(self._signatures))]
        trace = signature.find(function, arguments)  # another thread may just have recorded it
        if trace is not None:
            return trace, None
        if not signature.should_trace():
            return None, signature.failure or "the Python state that it reads keeps changing"
        signature.failure = None
        try:
            trace = GuardedTrace(function, arguments, full_graph)
        except NeedsData as error:
            if full_graph and not arguments.dynamic_shapes:
                raise NeedsData(f"{error.args[0]}{_user_line(error)}", "to_static") from error
            signature.failure = f"{error.args[0]}{_user_line(error)}"
        except GraphBreak as error:
            signature.failure = f"{error}{_user_line(error.__cause__ or error)}"
        signature.add_attempt(trace)
        return trace, signature.failure


def _key(arguments: Arguments) -> Hashable:
    return arguments.key, default_float(), current_device(), *vars(context).values()


def _user_line(error: BaseException) -> str:
    """The last frame of the user's code that `error` passed through, to append to a message."""
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not is_library(frame.f_globals.get("__name__"))
    ]
    return "".join(["\n", *traceback.StackSummary.extract(iter(frames[-1:])).format()]).rstrip()
