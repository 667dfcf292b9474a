"""The trace cache of one function, which decides whether to replay a trace, record one or run eagerly."""

from __future__ import annotations

import itertools
import sys
import traceback
import warnings
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from operator import attrgetter
from typing import Any

from paddlewheel.capture.arguments import Arguments
from paddlewheel.capture.explanation import Description, describe_call, difference
from paddlewheel.capture.guarded_trace import GuardedTrace, symbolic_shapes
from paddlewheel.capture.state.libraries import is_library
from paddlewheel.capture.state.trace_journal import GraphBreak
from paddlewheel.capture.structure import abstractify
from paddlewheel.compiler.settings import settings
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import default_float
from paddlewheel.ir.guards import ShapeEnvironment
from paddlewheel.runtime.plan_cache import MAX_FAMILIES
from paddlewheel.runtime.symbols import History
from paddlewheel.support.caching import RecentlyUsed
from paddlewheel.support.errors import FailedAssertion, NeedsData
from paddlewheel.support.forks import ForkSafeLock
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import current_device

MAX_SIGNATURES = 64
MAX_TRACES_PER_SIGNATURE = 8
_ALIASED_INPUTS = "its inputs share memory that it writes to, or history that it differentiates"
_CHANGING_STATE = "the Python state that it reads keeps changing"
_SELDOM_REUSED = "traces with symbolic sizes were not used again"

_Outcome = tuple[GuardedTrace | None, str | None]
"""A trace, or None and the reason why there is none."""

_clock = itertools.count()

is_falling_back = ContextVar("is_falling_back", default=False)
"""True while a converted function runs eagerly. Where Paddle's modes differ, it must act as its graph would.
"""


class EagerFallbackWarning(UserWarning):
    """A converted function ran eagerly: with the right result, but without the speed of a graph."""


class _Traces:
    """The traces for one key and one signature. They differ in the Python state that they guard."""

    history: History | None = None

    def __init__(self) -> None:
        self.traces: list[GuardedTrace] = []
        self.failure: str | None = None
        """Why the last attempt gave no trace."""
        self.description: Description = {}
        """The latest traced call, if traces are explained."""
        self._not_yet_reused: GuardedTrace | None = None
        """The newest trace, until a later call hits it. That hit clears the penalty."""
        self._penalty = 0
        """It grows with each attempt to trace, and faster with each failure."""
        self._backoff = 0
        """How many more cache misses pass before the next attempt."""

    def serving(self, signature: tuple[Any, ...]) -> list[GuardedTrace]:
        """The traces for these sizes, most recently used first."""
        return self.traces

    def find(self, function: Callable[..., Any], arguments: Arguments) -> GuardedTrace | None:
        traces = self.serving(arguments.signature)
        for trace in tuple(traces):
            if trace.matches(function, arguments):
                trace.last_use = next(_clock)
                if trace is not traces[0]:
                    traces[:] = _by_use(traces)
                if trace is self._not_yet_reused:
                    self._not_yet_reused, self._penalty = None, 0
                return trace
        return None

    def should_trace(self) -> bool:
        """Count a cache miss, and tell whether to trace. Tracing that does not pay is tried less often."""
        self._backoff -= 1
        return self._backoff < 0

    def add_attempt(self, trace: GuardedTrace | None, signature: tuple[Any, ...]) -> None:
        """Note a trace, or None for a failure. One failure is forgiven, since lazily filled state settles."""
        self._penalty += MAX_TRACES_PER_SIGNATURE // 2 if trace is None else 1
        self._backoff = 2**self._penalty if self._penalty >= MAX_TRACES_PER_SIGNATURE else 0
        if trace is not None:
            stale = _by_use(self.serving(signature))[MAX_TRACES_PER_SIGNATURE - 1 :]
            kept = [other for other in _by_use(self.traces) if other not in stale]
            trace.last_use = next(_clock)
            self._not_yet_reused, self.traces = trace, [trace, *kept[: MAX_FAMILIES - 1]]


class _SymbolicTraces(_Traces):
    """The traces with symbolic sizes for one key. They also differ in the signatures that they serve."""

    history: History

    def __init__(self) -> None:
        super().__init__()
        self.history = {}
        self.by_signature = RecentlyUsed(MAX_SIGNATURES)

    def serving(self, signature: tuple[Any, ...]) -> list[GuardedTrace]:
        known = self.by_signature
        return (
            known.get(signature)
            or known.recall(signature)
            or known.add(signature, [trace for trace in _by_use(self.traces) if trace.family.find(signature)])
        )

    def add_attempt(self, trace: GuardedTrace | None, signature: tuple[Any, ...]) -> None:
        super().add_attempt(trace, signature)
        self.by_signature = RecentlyUsed(MAX_SIGNATURES)


def _by_use(traces: list[GuardedTrace]) -> list[GuardedTrace]:
    return sorted(traces, key=attrgetter("last_use"), reverse=True)


class TraceCache:
    """Calls a function through its traces. A copy starts empty: traces refer to the original's state.

    A pickled Layer holds its caches, so users' pickles name this class and its module.
    """

    def __init__(self) -> None:
        self._exact, self._symbolic = RecentlyUsed(MAX_SIGNATURES), RecentlyUsed(MAX_SIGNATURES)
        """`_Traces` by a key and a signature, and `_SymbolicTraces` by a key."""
        self._lock = ForkSafeLock()
        self._has_warned = False
        self.example: Any = None
        """`(args, kwargs)` of the latest new kind of call, with `ShapeDtype`s for tensors, for an export."""
        self.programs: dict[bool | None, tuple[Any, Any]] = {}
        """By training mode, the function as a static Program, after the call that it was recorded for."""

    def __reduce__(self) -> tuple[type[TraceCache], tuple[()]]:
        return TraceCache, ()

    def trace_count(self) -> int:
        return sum(len(entry.traces) for entry in self._entries())

    def _entries(self) -> list[_Traces]:
        return self._exact.all_values() + self._symbolic.all_values()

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
        ones, of which those that have varied are symbolic.
        """
        try:
            arguments = Arguments(args, kwargs, dynamic_shapes)
        except RecursionError:
            return self._fall_back(function, args, kwargs, "an argument holds itself")
        trace, reason = self._find(function, arguments), None
        if trace is None and dynamic_shapes:
            with self._lock:
                trace, _ = self._on_miss(function, arguments, full_graph)
            if trace is None:
                trace = self._find(function, arguments := Arguments(args, kwargs))
        if trace is None:
            with self._lock:
                trace, reason = self._on_miss(function, arguments, full_graph)
        if trace is not None:
            reason = _ALIASED_INPUTS
            if (inputs := trace.inputs(arguments)) is not None:
                try:
                    return trace(inputs, arguments.signature)
                except FailedAssertion as error:  # nothing is written yet, so the call can start over
                    reason = error.args[0]
        return self._fall_back(function, args, kwargs, reason)

    def _find(self, function: Callable[..., Any], arguments: Arguments) -> GuardedTrace | None:
        key = _key(arguments)
        exact = self._exact.get(exact_key := (key, arguments.signature)) or self._exact.recall(exact_key)
        if exact and (trace := exact.find(function, arguments)):
            return trace
        symbolic = self._symbolic.get(key) or self._symbolic.recall(key)
        if symbolic is None or arguments.dynamic_shapes:
            return None
        if arguments.signature not in symbolic.by_signature:
            self.example = abstractify((arguments.args, arguments.kwargs))
        return symbolic.find(function, arguments)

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
            name = _name_of(function)
            # The user's call is above `call`, and `_call` and `__call__` of the converted function.
            warnings.warn(f"to_static ran {name} eagerly: {reason}", EagerFallbackWarning, stacklevel=5)
        return result

    def _on_miss(self, function: Callable[..., Any], arguments: Arguments, full_graph: bool) -> _Outcome:
        """Trace with symbolic sizes if some have varied and that works, and otherwise with exact ones."""
        self.example = abstractify((arguments.args, arguments.kwargs))
        if trace := self._find(function, arguments):  # another thread may just have recorded it
            return trace, None
        key, obstacle = _key(arguments), None
        if arguments.replaceable and not arguments.dynamic_shapes:
            symbolic = self._symbolic.get(key) or self._symbolic.add(key, _SymbolicTraces())
            with ShapeEnvironment(arguments.signature):
                has_varied = bool(symbolic_shapes(arguments, symbolic.history))
            if has_varied:
                trace, obstacle = self._trace(symbolic, function, arguments, full_graph)
                if trace is not None:
                    return trace, None
        exact_key = key, arguments.signature
        exact = self._exact.get(exact_key) or self._exact.add(exact_key, _Traces())
        return self._trace(exact, function, arguments, full_graph, obstacle)

    def _trace(
        self,
        entry: _Traces,
        function: Callable[..., Any],
        arguments: Arguments,
        full_graph: bool,
        obstacle: str | None = None,
    ) -> _Outcome:
        """`obstacle` is what kept the call from a trace with symbolic sizes."""
        if not entry.should_trace():
            is_symbolic = entry.history is not None
            return None, entry.failure or (_SELDOM_REUSED if is_symbolic else _CHANGING_STATE)
        trace, entry.failure = _attempt(function, arguments, full_graph, entry.history)
        if trace is not None and settings.explain:
            self._explain(entry, function, arguments, obstacle)
        entry.add_attempt(trace, arguments.signature)
        return trace, entry.failure

    def _explain(
        self, entry: _Traces, function: Callable[..., Any], arguments: Arguments, obstacle: str | None
    ) -> None:
        """Say why the traces so far did not serve the call that has just been traced."""
        earlier = [other.description for other in self._entries() if other.description]
        entry.description = describe_call(function, arguments)
        if serving := entry.serving(arguments.signature):
            reason = serving[0].mismatch(function, arguments)
        elif entry.traces:
            reason = entry.traces[0].family.reason_for_miss(arguments.signature)
        elif earlier:
            reason = difference(entry.description, earlier)
            reason += " (this trace has symbolic sizes)" if entry.history else ""
        else:
            return
        reason += f" (sizes stay exact: {' '.join(obstacle.split())})" if obstacle else ""
        print(f"paddlewheel: traced {_name_of(function)} again: {reason}", file=sys.stderr)


def _attempt(
    function: Callable[..., Any], arguments: Arguments, full_graph: bool, history: History | None
) -> _Outcome:
    try:
        return GuardedTrace(function, arguments, full_graph, history), None
    except NeedsData as error:
        reason = f"{error.args[0]}{_user_line(error)}"
        if full_graph and not arguments.dynamic_shapes and history is None:
            raise NeedsData(reason, "to_static") from error
        return None, reason
    except GraphBreak as error:
        return None, f"{error}{_user_line(error.__cause__ or error)}"
    except Exception as error:
        if history is None:
            raise
        return None, f"staging it raised {type(error).__name__}: {error}"


def _key(arguments: Arguments) -> Hashable:
    return arguments.key, default_float(), current_device(), *vars(context).values()


def _name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__qualname__", type(function).__name__)


def _user_line(error: BaseException) -> str:
    """The last frame of the user's code that `error` passed through, to append to a message."""
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not is_library(frame.f_globals.get("__name__"))
    ]
    return "".join(["\n", *traceback.StackSummary.extract(iter(frames[-1:])).format()]).rstrip()
