"""What a profiler records: named spans of time."""

from __future__ import annotations

import enum
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter_ns
from typing import Any, ClassVar


class TracerEventType(enum.Enum):
    """The kinds of spans."""

    Operator = 0
    Dataloader = 1
    ProfileStep = 2
    CudaRuntime = 3
    Kernel = 4
    Memcpy = 5
    Memset = 6
    UserDefined = 7
    OperatorInner = 8
    Forward = 9
    Backward = 10
    Optimization = 11
    Communication = 12
    PythonOp = 13
    PythonUserDefined = 14
    DygraphKernelLaunch = 15
    StaticKernelLaunch = 16


@dataclass(slots=True)
class Span:
    """A stretch of one thread's time, in nanoseconds."""

    name: str
    type: TracerEventType
    start_ns: int = field(default_factory=perf_counter_ns)
    end_ns: int = 0
    thread_id: int = field(default_factory=threading.get_native_id)
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def duration(self) -> int:
        return self.end_ns - self.start_ns


@dataclass
class Timeline:
    """The spans of one trace, in the order in which they ended."""

    spans: list[Span] = field(default_factory=list)

    current: ClassVar[Timeline | None] = None
    """The one that is being recorded."""

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Make this the current one for the length of a `with` block."""
        Timeline.current = self
        try:
            yield
        finally:
            Timeline.current = None

    def end(self, span: Span) -> None:
        """Add a span that ends now."""
        span.end_ns = perf_counter_ns()
        self.spans.append(span)
