"""The recorder that `to_static` traces a function under, and the ways to abort that trace.

A trace ends early by `GraphBreak`, after which the call runs eagerly, or by `NeedsData`, which does the same
unless `full_graph` makes it the user's error.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from paddlewheel.capture.arguments import Arguments
from paddlewheel.capture.stand_ins import StandIn
from paddlewheel.capture.state.frames import journaling
from paddlewheel.capture.state.journal import Journal, require_plain_sizes
from paddlewheel.capture.state.locations import Location
from paddlewheel.capture.state.profile_hook import using_hook
from paddlewheel.capture.state.trace_journal import GraphBreak, TraceJournal
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.graph import TensorType
from paddlewheel.ir.op import Op
from paddlewheel.ir.symbolic import user_code
from paddlewheel.recording.recorder import Capture, Recorder, active_recorder
from paddlewheel.support.errors import NeedsData
from paddlewheel.tensor.context import context
from paddlewheel.tensor.sparse import is_single_tensor
from paddlewheel.tensor.storage import Storage
from paddlewheel.tensor.tape import snapshot
from paddlewheel.tensor.tensor import Tensor, is_symbolic, storage_of


class Tracer(Recorder):
    """Records one call of a function, and keeps a journal of the Python state that the call reads.

    The function gets its real arguments, which are captured like any other tensor from outside. So `is`,
    `isinstance` and attributes mean in a trace what they mean in eager mode.
    """

    def __init__(self, full_graph: bool) -> None:
        super().__init__(lowers=True)
        self.full_graph = full_graph
        self.journal = TraceJournal(self.abort)
        self._write_protected: list[tuple[Storage, int]] = []
        """Storages, each with the version that it must still have when the trace ends."""
        self._arguments: set[int] = set()
        self._abort_reason: BaseException | None = None
        self._in_user_code = False
        """False while an op is recorded, which happens with the profile hook off."""

    def _set_in_user_code(self, is_in: bool) -> None:
        self._in_user_code = user_code.is_running = is_in

    def run(self, function: Callable[..., Any], arguments: Arguments) -> Any:
        """Call `function` with recording on, and return its result."""
        self._arguments = set(map(id, arguments.tensors))
        self._set_in_user_code(True)
        try:
            with self.active(), journaling(self.journal):
                result = function(*arguments.args, **arguments.kwargs)
        except NeedsData:
            raise
        except Exception as error:  # if the fault is the function's own, an eager call meets it again
            raise GraphBreak(f"recording it raised {type(error).__name__}: {error}") from error
        finally:
            self._set_in_user_code(False)
        if (
            self._abort_reason is not None
        ):  # the function caught it, and so took a path that eager mode does not
            raise self._abort_reason
        if any(storage.version != version for storage, version in self._write_protected):
            raise GraphBreak("it writes in place to a tensor that a branch or a loop may have passed on")
        return result

    def restore_arguments(self, originals: dict[int, Tensor]) -> None:
        """Have the captures name the call's own tensors. `originals` has them by their stand-ins' ids."""
        captures = [x._replace(outer=originals.get(key, x.outer)) for key, x in self.captures.items()]
        self.captures = {id(capture.outer): capture for capture in captures}

    def forget_arguments(self) -> None:
        """Release this call's tensors and objects, since the tracer lives on to record backward passes."""
        self.captures.clear()
        del self.journal

    def dynamic_argument(self, tensor: Tensor, dims: Dims) -> Tensor:
        """A symbolic tensor to pass instead of `tensor`, so that the trace holds for other sizes too."""
        current = self.argument(TensorType(dims, tensor.dtype), tensor._tracked)
        self.captures[id(tensor)] = Capture(tensor, snapshot(current), current)
        return current

    def _capture(self, tensor: Tensor) -> Capture:
        if not isinstance(tensor, StandIn):
            return super()._capture(tensor)
        self.dynamic_argument(tensor, tensor.dims)
        return self.captures[id(tensor)]

    def call(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        if not self._in_user_code:
            return super().call(op, args)
        self._set_in_user_code(False)
        try:
            with using_hook(None):  # the hook would slow down what takes most of a trace's time
                return super().call(op, args)
        except NeedsData as error:
            self.abort(error)
        except Exception as error:  # before any handler can take it for one that plain sizes give too
            require_plain_sizes(f"recording it raised {type(error).__name__}: {error}")
            raise
        finally:
            self._set_in_user_code(True)

    def observe(self, tensor: Tensor) -> None:
        if is_abstract(tensor):
            self.abort(NeedsData("Python reads or branches on a tensor whose data differs from call to call"))
        try:
            super().observe(tensor)
        except NeedsData as error:
            self.abort(error)

    def observe_size(self) -> NoReturn:
        self.abort(GraphBreak("it needs the value of a size or a number that depends on data"))

    def graph_break(self, what: str) -> NoReturn:
        self.abort(GraphBreak(f"it uses {what}"))

    def abort(self, reason: BaseException) -> NoReturn:
        """Raise `reason`, and keep it so that `run` raises it again if the user's code catches it."""
        self._abort_reason = reason
        raise reason


def enclosing_tracer() -> Tracer | None:
    """The tracer around the active recorder. It is None in eager mode, and while a Program is recorded."""
    recorder = context.recorder
    while recorder is not None and not isinstance(recorder, Tracer):
        recorder = recorder.parent
    return recorder


def can_fall_back() -> bool:
    """Whether an abort costs only speed, so that a graph has no reason to differ from eager mode."""
    tracer = enclosing_tracer()
    return tracer is not None and not tracer.full_graph


def is_abstract(value: object) -> bool:
    """Whether `value` is a tensor whose data Python may not read: a symbolic one, or a traced argument."""
    if not is_single_tensor(value) or context.recorder is None:
        return False
    tracer = enclosing_tracer()
    return is_symbolic(value) or (tracer is not None and id(value) in tracer._arguments)


def abort_trace(reason: str) -> NoReturn:
    """Abort the recording with `NeedsData`. A trace stays aborted even if the user's code catches it."""
    if (tracer := enclosing_tracer()) is not None:
        tracer.abort(NeedsData(reason))
    raise NeedsData(reason)


@contextmanager
def speculate() -> Iterator[None]:
    """Try one of several ways to record something, without aborting the whole trace if it fails.

    Its `NeedsData` still propagates, for the caller to catch.
    """
    tracer = enclosing_tracer()
    before = tracer and (tracer._abort_reason, tracer._write_protected.copy())
    try:
        yield
    except NeedsData:
        if tracer and before:
            tracer._abort_reason, tracer._write_protected = before
        raise


def write_protect(value: object) -> bool:
    """Make it a graph break if `value` is written in place later in the trace.

    It is for a tensor that passes through a branch or a loop. A graph copies it where eager mode aliases it,
    and a write would tell the two apart. With `full_graph`, and in a Program, the copy stands and nothing is
    checked. Returns whether it protected memory from outside the active region.
    """
    tracer = enclosing_tracer()
    if tracer is None or tracer.full_graph or not isinstance(value, Tensor):
        return False
    recorder = active_recorder()
    storage, is_outer = storage_of(recorder.symbolic(value)), False
    while True:
        tracer._write_protected.append((storage, storage.version))
        sources = [x.outer for x in recorder.captures.values() if x.current._storage is storage]
        if not sources or recorder.parent is None:
            return is_outer
        storage, recorder, is_outer = storage_of(sources[0]), recorder.parent, True


@contextmanager
def without_side_effects(functions: Sequence[Callable[..., Any]]) -> Iterator[None]:
    """Make it a graph break if `functions` change Python state, while they are recorded as a region.

    Recording runs them once, however often eager mode would. In a Program that is the rule, but a converted
    function must not differ from eager mode.
    """
    if enclosing_tracer() is None:
        yield
        return
    journal = _ReadOnlyJournal()
    for function in functions:
        journal.mark_preexisting(function)
    with journaling(journal):
        yield


class _ReadOnlyJournal(Journal):
    """Aborts the trace at any write to a pre-existing object."""

    def write(self, location: Location) -> None:
        if location.holder in self and (tracer := enclosing_tracer()):
            tracer.abort(GraphBreak(f"a branch or a loop body changes Python state: {location.name}"))
