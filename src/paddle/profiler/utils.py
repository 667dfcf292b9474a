"""Spans that users name."""

from __future__ import annotations

from contextlib import ContextDecorator
from typing import Self

from paddle.profiler.timeline import Span, Timeline, TracerEventType
from paddlewheel.support.errors import InvalidType


class RecordEvent(ContextDecorator):
    """Times a `with` block, a decorated function, or from `begin` to `end`, while a profiler records."""

    def __init__(self, name: str, event_type: TracerEventType = TracerEventType.PythonUserDefined) -> None:
        if not isinstance(name, str) or not isinstance(event_type, TracerEventType):
            raise InvalidType(
                f"needs a name and a TracerEventType, not {name!r}, {event_type!r}", "RecordEvent"
            )
        self.name, self.event_type = name, event_type
        self._open: tuple[Timeline, Span] | None = None

    def begin(self) -> None:
        """Note the start."""
        timeline = Timeline.current
        self._open = None if timeline is None else (timeline, Span(self.name, self.event_type))

    def end(self) -> None:
        """Note the end. A span that outlasts its trace is dropped."""
        if self._open and self._open[0] is Timeline.current:
            self._open[0].end(self._open[1])
        self._open = None

    def __enter__(self) -> Self:
        self.begin()
        return self

    def __exit__(self, *error: object) -> None:
        self.end()

    def _recreate_cm(self) -> RecordEvent:
        return RecordEvent(self.name, self.event_type)  # a decorated function may recurse, or run in threads


def in_profiler_mode() -> bool:
    """Whether a profiler is recording."""
    return Timeline.current is not None
