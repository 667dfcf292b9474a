"""Timing wrappers around the engine's methods. They exist, and so cost, only while a profiler runs."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from paddle.nn import Layer
from paddle.optimizer import Optimizer
from paddle.profiler.timeline import Span, Timeline
from paddle.profiler.timeline import TracerEventType as Kind
from paddle.utils.op_flops import multiply_adds
from paddlewheel.backend import profile
from paddlewheel.backend.launch import Purpose
from paddlewheel.capture.trace import Trace
from paddlewheel.compiler.executable import Executable
from paddlewheel.compiler.staging import StagedNode
from paddlewheel.core.context import context
from paddlewheel.core.ir import find
from paddlewheel.core.op import Op
from paddlewheel.core.tensor import Tensor

R = TypeVar("R")

_PLACES: list[tuple[type, str, Kind, Callable[[Any], str]]] = [
    (Op, "__call__", Kind.Operator, lambda op: op.name),
    (StagedNode, "backward", Kind.Operator, lambda node: f"{node.staged.name or 'to_static'}_grad"),
    (Trace, "__call__", Kind.Operator, lambda trace: "to_static"),
    (Executable, "__call__", Kind.Operator, lambda executable: "program"),
    (Layer, "__call__", Kind.Forward, lambda layer: type(layer).__name__),
    (Tensor, "backward", Kind.Backward, lambda tensor: "backward"),
    (Optimizer, "step", Kind.Optimization, lambda optimizer: type(optimizer).__name__),
]
"""A class, its method, and a span's kind and name. A call inside a span of its kind is part of that."""


@contextmanager
def wrapping(root: type, name: str, wrap: Callable[[Any], Any]) -> Iterator[None]:
    """Replace a method by `wrap(method)`, in `root` and in each subclass that has its own."""
    classes = [root]
    for each in classes:
        classes += each.__subclasses__()
    with ExitStack() as undo:
        for owner in set(classes):
            if (method := vars(owner).get(name)) is not None:
                setattr(owner, name, functools.wraps(method)(wrap(method)))
                undo.callback(setattr, owner, name, method)
        yield


class _Kernels(profile.Profile):
    def __init__(self, timeline: Timeline, operator: str) -> None:
        self._timeline, self._operator = timeline, operator

    def timed(self, kernel: str, purpose: Purpose, run: Callable[..., R], *args: Any) -> R:
        details = {"operator": self._operator, "work": profile.Timing(kernel, purpose).work}
        span = Span(kernel, Kind.Kernel, details=details)
        try:
            return run(*args)
        finally:
            self._timeline.end(span)


class _Inside(threading.local):
    def __init__(self) -> None:
        self.kinds: set[Kind] = set()


class Probes:
    """Fills a timeline. The flags choose what is noted of each op besides its time."""

    def __init__(self, shapes: bool, memory: bool, flops: bool) -> None:
        self._wanted = {"input_shapes": shapes, "bytes": memory, "flops": flops}
        self._inside = _Inside()

    @contextmanager
    def recording(self, timeline: Timeline) -> Iterator[None]:
        with ExitStack() as undo:
            for owner, method, kind, naming in _PLACES:
                undo.enter_context(
                    wrapping(owner, method, functools.partial(self._probe, timeline, kind, naming))
                )
            Timeline.current = timeline
            undo.callback(setattr, Timeline, "current", None)
            yield

    def _probe(self, timeline: Timeline, kind: Kind, naming: Callable[[Any], str], method: Any) -> Any:
        def probed(subject: Any, /, *args: Any, **kwargs: Any) -> Any:
            inside = self._inside.kinds
            if kind in inside or context.recorder is not None or Timeline.current is not timeline:
                return method(subject, *args, **kwargs)
            name, outer = naming(subject), profile.current.profile
            if kind is Kind.Operator:
                profile.current.profile = _Kernels(timeline, name)
            inside.add(kind)
            span = Span(name, kind)
            try:
                result = method(subject, *args, **kwargs)
            finally:
                timeline.end(span)
                inside.remove(kind)
                profile.current.profile = outer
            if kind is Kind.Operator and any(self._wanted.values()):
                span.details = self._details(name, [*args, *kwargs.values()], result)
            return result

        return probed

    def _details(self, name: str, args: list[Any], result: Any) -> dict[str, Any]:
        operands, results = list(find(Tensor, args)), list(find(Tensor, [result]))
        shapes = [list(x.dims) for x in operands]
        made = [x for x in results if x._view is None and not any(x is operand for operand in operands)]
        details = {
            "input_shapes": shapes,
            "bytes": sum(x._data.nbytes for x in made),
            "flops": 2 * multiply_adds(name, shapes, results[0].shape) if results else 0,
        }
        return {key: value for key, value in details.items() if self._wanted[key]}
