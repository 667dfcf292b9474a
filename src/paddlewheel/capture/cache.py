"""The traces of one function, and the decision to replay one, record another or run eagerly."""

from __future__ import annotations

import traceback
import warnings
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from typing import Any

from paddlewheel.capture.nests import described
from paddlewheel.capture.state.guard import Untraceable
from paddlewheel.capture.state.libraries import is_library
from paddlewheel.capture.structure import Arguments
from paddlewheel.capture.trace import Trace
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import default_float
from paddlewheel.support.errors import FailedAssertion, NeedsData
from paddlewheel.support.forks import ForkSafeLock
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import current_device

MAX_SIGNATURES = 64
MAX_TRACES_PER_SIGNATURE = 8
_RELATED = "its inputs share memory that it writes to, or history that it differentiates"

is_falling_back = ContextVar("is_falling_back", default=False)
"""Where Paddle's modes differ, a converted function that runs eagerly must still do what its graph would."""


class EagerFallbackWarning(UserWarning):
    """A converted function ran eagerly: with the right result, but without the speed of a graph."""


class _Signature:
    """The traces for one key. They differ in the Python state that they were recorded in."""

    def __init__(self) -> None:
        self.traces: list[Trace] = []
        self.failure: str | None = None
        """Why the last attempt gave no trace."""
        self._untried: Trace | None = None
        self._waste = 0
        self._pause = 0

    def find(self, function: Callable[..., Any], arguments: Arguments) -> Trace | None:
        for trace in self.traces:
            if trace.fits(function, arguments):
                if trace is not self.traces[0]:
                    self.traces = [trace, *(other for other in self.traces if other is not trace)]
                if trace is self._untried:
                    self._untried, self._waste = None, 0
                return trace
        return None

    def is_due(self) -> bool:
        """Whether to trace now. Tracing that does not pay is tried ever more rarely."""
        self._pause -= 1
        return self._pause < 0

    def note(self, trace: Trace | None) -> None:
        """A failure is forgiven once, because a cache that the function fills lazily settles."""
        self._waste += MAX_TRACES_PER_SIGNATURE // 2 if trace is None else 1
        self._pause = 2**self._waste if self._waste >= MAX_TRACES_PER_SIGNATURE else 0
        if trace is not None:
            self._untried, self.traces = trace, [trace, *self.traces[: MAX_TRACES_PER_SIGNATURE - 1]]


class TraceCache:
    """Calls a function through its traces. A copy starts empty: traces refer to the original's state."""

    def __init__(self) -> None:
        self._signatures: dict[Hashable, _Signature] = {}
        self._lock = ForkSafeLock()
        self._has_warned = False
        self.example: Any = None
        """The described arguments and keywords of the latest new kind of call, for an export."""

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
        general: dict[int, Dims],
    ) -> Any:
        """`function(*args, **kwargs)`. With `full_graph`, Python's reading of tensor data is an error.

        It is traced with the unknown sizes of `general` if it can be, and otherwise with the real ones.
        """
        try:
            arguments = Arguments(args, kwargs, general)
        except RecursionError:
            return self._eagerly(function, args, kwargs, "an argument holds itself")
        trace, reason = self._find(function, arguments), None
        if trace is None and general:
            with self._lock:
                trace, _ = self._record(function, arguments, full_graph)
            if trace is None:
                arguments = Arguments(args, kwargs)
        if trace is None:
            with self._lock:
                trace, reason = self._record(function, arguments, full_graph)
        if trace is not None:
            reason = _RELATED
            if (inputs := trace.inputs(arguments)) is not None:
                try:
                    return trace(inputs)
                except FailedAssertion as error:  # nothing is written yet, and Python knows what to do
                    reason = error.args[0]
        return self._eagerly(function, args, kwargs, reason)

    def _find(self, function: Callable[..., Any], arguments: Arguments) -> Trace | None:
        signature = self._signatures.get(_key(arguments))
        return None if signature is None else signature.find(function, arguments)

    def _eagerly(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], reason: str | None
    ) -> Any:
        token = is_falling_back.set(True)
        try:
            result = function(*args, **kwargs)  # first, since a call that fails needs no warning
        finally:
            is_falling_back.reset(token)
        if reason is not None and not self._has_warned:
            self._has_warned = True
            name = getattr(function, "__qualname__", type(function).__name__)
            warnings.warn(f"to_static ran {name} eagerly: {reason}", EagerFallbackWarning, stacklevel=5)
        return result

    def _record(
        self, function: Callable[..., Any], arguments: Arguments, full_graph: bool
    ) -> tuple[Trace | None, str | None]:
        """A trace; or none, with the reason if that is worth a warning."""
        self.example = described((arguments.args, arguments.kwargs))
        key = _key(arguments)
        signature = self._signatures[key] = self._signatures.pop(key, _Signature())
        if len(self._signatures) > MAX_SIGNATURES:
            del self._signatures[next(iter(self._signatures))]
        trace = signature.find(function, arguments)  # another thread may just have recorded it
        if trace is not None:
            return trace, None
        if not signature.is_due():
            return None, signature.failure or "the Python state that it reads keeps changing"
        signature.failure = None
        try:
            trace = Trace(function, arguments, full_graph)
        except NeedsData as error:
            if full_graph and not arguments.general:
                raise NeedsData(f"{error.args[0]}{_user_line(error)}", "to_static") from error
            signature.failure = f"{error.args[0]}{_user_line(error)}"
        except Untraceable as error:
            signature.failure = f"{error}{_user_line(error.__cause__ or error)}"
        signature.note(trace)
        return trace, signature.failure


def _key(arguments: Arguments) -> Hashable:
    return arguments.key, default_float(), current_device(), *vars(context).values()


def _user_line(error: BaseException) -> str:
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not is_library(frame.f_globals.get("__name__"))
    ]
    return "".join(["\n", *traceback.StackSummary.extract(iter(frames[-1:])).format()]).rstrip()
