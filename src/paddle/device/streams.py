"""Streams and events. All work is in one queue, so streams need not wait for each other."""

from __future__ import annotations

import time
from typing import Any

from paddle.device.places import PlaceLike, as_place
from paddlewheel.backend.cuda import startup
from paddlewheel.support.errors import InvalidType, PreconditionNotMet


class Event:
    """A moment in a stream. With `enable_timing`, two events measure the time between them."""

    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False
    ) -> None:
        self.enable_timing = enable_timing
        self._time: float | None = None

    def record(self, stream: Stream | None = None) -> None:
        """Mark the present moment, once the work so far is done."""
        startup.synchronise()
        self._time = time.perf_counter()

    def query(self) -> bool:
        """Whether the work before the event is done."""
        return True

    def synchronize(self) -> None:
        """Wait for the work before the event."""

    def elapsed_time(self, end_event: Event) -> float:
        """The milliseconds from this event to `end_event`."""
        if self._time is None or end_event._time is None:
            raise PreconditionNotMet("both events must have been recorded", "elapsed_time")
        return (end_event._time - self._time) * 1000


class Stream:
    """A name for the one queue of work. `priority` is a hint, and has no effect."""

    def __init__(self, device: PlaceLike = None, priority: int = 2, stream_base: None = None) -> None:
        if stream_base is not None:
            raise InvalidType("there is only the default stream, so `stream_base` must be None", "Stream")
        self.device = as_place(device)

    def record_event(self, event: Event | None = None) -> Event:
        """Record `event`, or a new one."""
        event = event or Event()
        event.record(self)
        return event

    def query(self) -> bool:
        """Whether the stream's work is done. It waits for that."""
        self.synchronize()
        return True

    def synchronize(self) -> None:
        """Wait for the stream's work."""
        startup.synchronise()

    def wait_event(self, event: Event) -> None:
        """Have later work wait for `event`."""

    def wait_stream(self, stream: Stream) -> None:
        """Have later work wait for the work in `stream`."""


_current = Stream()


def current_stream(device: PlaceLike = None) -> Stream:
    """The stream that new work goes to."""
    as_place(device)
    return _current


def set_stream(stream: Stream) -> Stream:
    """Send new work to `stream`. Returns the stream that had it before."""
    global _current
    if not isinstance(stream, Stream):
        raise InvalidType(f"needs a Stream, but got {type(stream).__name__}", "set_stream")
    before, _current = _current, stream
    return before


class stream_guard:
    """Send new work to `stream` for the length of a `with` block."""

    def __init__(self, stream: Stream | None = None) -> None:
        self.stream = stream

    def __enter__(self) -> None:
        self._before = set_stream(self.stream or current_stream())

    def __exit__(self, *error: Any) -> None:
        set_stream(self._before)


StreamContext = stream_guard


def is_current_stream_capturing() -> bool:
    """Whether a CUDA graph is being recorded."""
    return False


def synchronize(device: PlaceLike = None) -> None:
    """Wait for all work on the device."""
    as_place(device)
    startup.synchronise()
