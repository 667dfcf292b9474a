"""The recorder that a converted function runs under."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from paddlewheel.capture.state.frames import watching
from paddlewheel.capture.state.guard import TraceJournal, Untraceable
from paddlewheel.capture.state.journal import Journal
from paddlewheel.capture.state.locations import Location
from paddlewheel.capture.state.profiling import profiled
from paddlewheel.capture.structure import Arguments
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.graph import TensorType
from paddlewheel.ir.op import Op
from paddlewheel.recording.recorder import Capture, Recorder
from paddlewheel.support.errors import NeedsData
from paddlewheel.tensor.context import context
from paddlewheel.tensor.storage import Storage
from paddlewheel.tensor.tape import snapshot
from paddlewheel.tensor.tensor import Tensor, is_symbolic, storage_of


class Tracer(Recorder):
    """The function gets its real arguments, which are captured like any other tensor from outside.

    So `is`, `isinstance` and attributes mean in a trace what they mean in eager mode.
    """

    def __init__(self, full_graph: bool) -> None:
        super().__init__(lowers=True)
        self.full_graph = full_graph
        self.journal = TraceJournal(self._refuse)
        self._unwritten: list[tuple[Storage, int]] = []
        self._arguments: set[int] = set()
        self._refusal: BaseException | None = None
        self._is_watching = False

    def run(self, function: Callable[..., Any], arguments: Arguments) -> Any:
        """Call `function`, recording."""
        self._arguments, self._is_watching = set(map(id, arguments.tensors)), True
        try:
            with self.active(), watching(self.journal):
                result = function(*arguments.args, **arguments.kwargs)
        except NeedsData:
            raise
        except Exception as error:  # if the fault is the function's own, an eager call meets it again
            raise Untraceable(f"recording it raised {type(error).__name__}: {error}") from error
        finally:
            self._is_watching = False
        if self._refusal is not None:  # the function caught it, and so took a path that eager mode does not
            raise self._refusal
        if any(storage.version != version for storage, version in self._unwritten):
            raise Untraceable("it writes in place to a tensor that a branch or a loop may have passed on")
        return result

    def forget_arguments(self) -> None:
        """The tracer lives on for the backward pass. This call's tensors and objects must not."""
        self.captures.clear()
        del self.journal

    def generalised(self, tensor: Tensor, dims: Dims) -> Tensor:
        """What to pass in place of an argument, so that the trace holds for other sizes too."""
        current = self.argument(TensorType(dims, tensor.dtype), tensor._tracked)
        self.captures[id(tensor)] = Capture(tensor, snapshot(current), current)
        return current

    def call(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        if not self._is_watching:
            return super().call(op, args)
        self._is_watching = False
        try:
            with profiled(None):  # nearly all of a trace's time is spent in here
                return super().call(op, args)
        except NeedsData as error:
            self._refuse(error)
        finally:
            self._is_watching = True

    def observe(self, tensor: Tensor) -> None:
        if has_no_data(tensor):
            self._refuse(
                NeedsData("Python reads or branches on a tensor whose data differs from call to call")
            )
        try:
            super().observe(tensor)
        except NeedsData as error:
            self._refuse(error)

    def observe_size(self) -> NoReturn:
        self._refuse(Untraceable("it needs the value of a size or a number that depends on data"))

    def graph_break(self, what: str) -> NoReturn:
        self._refuse(Untraceable(f"it uses {what}"))

    def _refuse(self, reason: BaseException) -> NoReturn:
        self._refusal = reason
        raise reason


def enclosing_tracer() -> Tracer | None:
    """None in eager mode, and while a Program is recorded."""
    recorder = context.recorder
    while recorder is not None and not isinstance(recorder, Tracer):
        recorder = recorder.parent
    return recorder


def may_run_eagerly() -> bool:
    """Whether a refusal costs only speed, so that a graph has no reason to differ from eager mode."""
    tracer = enclosing_tracer()
    return tracer is not None and not tracer.full_graph


def has_no_data(value: object) -> bool:
    """Whether `value` is a tensor that Python may not read now."""
    if not isinstance(value, Tensor) or context.recorder is None:
        return False
    tracer = enclosing_tracer()
    return is_symbolic(value) or (tracer is not None and id(value) in tracer._arguments)


def refuse(reason: str) -> NoReturn:
    """Give up the recording, even if the user's code catches the error."""
    if (tracer := enclosing_tracer()) is not None:
        tracer._refuse(NeedsData(reason))
    raise NeedsData(reason)


@contextmanager
def attempt() -> Iterator[None]:
    """Around one of several ways to record something: its refusal is not the trace's."""
    tracer = enclosing_tracer()
    before = tracer and (tracer._refusal, tracer._unwritten.copy())
    try:
        yield
    except NeedsData:
        if tracer and before:
            tracer._refusal, tracer._unwritten = before
        raise


def watch_for_writes(value: object) -> bool:
    """For a tensor that a graph copies where eager mode shares it: a later write would tell the two apart.

    Returns whether its memory is from outside the present region.
    """
    tracer, recorder = enclosing_tracer(), context.recorder
    if tracer is None or recorder is None or tracer.full_graph or not isinstance(value, Tensor):
        return False
    storage, is_outer = storage_of(recorder.symbolic(value)), False
    while True:
        tracer._unwritten.append((storage, storage.version))
        sources = [x.outer for x in recorder.captures.values() if x.current._storage is storage]
        if not sources or recorder.parent is None:
            return is_outer
        storage, recorder, is_outer = storage_of(sources[0]), recorder.parent, True


@contextmanager
def without_side_effects(functions: Sequence[Callable[..., Any]]) -> Iterator[None]:
    """Around the recording of a region, which runs `functions` once, however often eager mode would.

    In a Program that is the rule. A converted function must not differ from eager mode, so it is refused.
    """
    if enclosing_tracer() is None:
        yield
        return
    journal = _ReadOnly()
    for function in functions:
        journal.admit(function)
    with watching(journal):
        yield


class _ReadOnly(Journal):
    def write(self, place: Location) -> None:
        if place.holder in self and (tracer := enclosing_tracer()):
            tracer._refuse(Untraceable(f"a branch or a loop body changes Python state: {place.name}"))
