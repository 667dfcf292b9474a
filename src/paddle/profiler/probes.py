"""Turns the events that the engine reports into the spans of a timeline."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from paddle.base.mode import in_dynamic_mode
from paddle.profiler.timeline import Span, Timeline
from paddle.profiler.timeline import TracerEventType as Kind
from paddle.profiler.timer import StepTimer
from paddle.utils.op_flops import multiply_adds
from paddlewheel.backend import profile
from paddlewheel.backend.profile import Provenance
from paddlewheel.ir.graph import find
from paddlewheel.support.probes import Event
from paddlewheel.tensor.tensor import Tensor

R = TypeVar("R")

_KINDS = {
    Event.OPERATOR: Kind.Operator,
    Event.FORWARD: Kind.Forward,
    Event.BACKWARD: Kind.Backward,
    Event.OPTIMIZER_STEP: Kind.Optimization,
    Event.BATCH: Kind.Dataloader,
}


class _Kernels(profile.Profile):
    def __init__(self, timeline: Timeline, operator: str) -> None:
        self._timeline, self._operator = timeline, operator

    def timed(self, kernel: str, provenance: Provenance, run: Callable[..., R], *args: Any) -> R:
        details = {"operator": self._operator, "work": profile.Timing(kernel, provenance).work}
        span = Span(kernel, Kind.Kernel, details=details)
        try:
            return run(*args)
        finally:
            self._timeline.end(span)


class _Inside(threading.local):
    def __init__(self) -> None:
        self.events: set[Event] = set()


class TimelineProbe:
    """Fills the current timeline, and tells `timer` how long batches took even while there is none.

    The flags choose what is noted of each op besides its time. An event inside another of its kind is part
    of that one.
    """

    def __init__(self, timer: StepTimer, shapes: bool, memory: bool, flops: bool) -> None:
        self._timer = timer
        self._wanted = {"input_shapes": shapes, "bytes": memory, "flops": flops}
        self._inside = _Inside()

    def wants(self, event: Event) -> bool:
        is_recorded = Timeline.current is not None and in_dynamic_mode()
        return event not in self._inside.events and (is_recorded or event is Event.BATCH)

    def observe(self, event: Event, name: str, function: Callable[..., R], /, *args: Any, **kwargs: Any) -> R:
        timeline, outer = Timeline.current or Timeline(), profile.current.profile
        if event is Event.OPERATOR:
            profile.current.profile = _Kernels(timeline, name)
        self._inside.events.add(event)
        span = Span(name, _KINDS[event])
        try:
            result = function(*args, **kwargs)
        finally:
            timeline.end(span)
            self._inside.events.remove(event)
            profile.current.profile = outer
        if event is Event.BATCH:
            self._timer.add_reading(span.duration * 1e-9)
        elif event is Event.OPERATOR and any(self._wanted.values()):
            span.details = self._details(name, [*args, *kwargs.values()], result)
        return result

    def _details(self, name: str, args: list[Any], result: Any) -> dict[str, Any]:
        operands, results = find(Tensor, args), list(find(Tensor, [result]))
        shapes = [list(x.dims) for x in operands]
        made = [x for x in results if x._view is None and not any(x is operand for operand in operands)]
        details = {
            "input_shapes": shapes,
            "bytes": sum(x._data.nbytes for x in made),
            "flops": 2 * multiply_adds(name, shapes, results[0].shape) if results else 0,
        }
        return {key: value for key, value in details.items() if self._wanted[key]}
