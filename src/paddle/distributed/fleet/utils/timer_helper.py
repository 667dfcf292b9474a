"""Named stopwatches, which training toolkits share with `fleet`."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable

from paddle.device import synchronize
from paddlewheel.support.errors import FailedAssertion

logger = logging.getLogger("fleet")


class _Timer:
    """Adds up the seconds between each `start` and `stop`, with the device's queued work."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.reset()

    def reset(self) -> None:
        """Stop, and go back to zero."""
        self.elapsed_, self.started_, self.start_time = 0.0, False, 0.0

    def start(self) -> None:
        """Start counting."""
        self.start_time = self._switch(True)

    def stop(self) -> None:
        """Stop counting."""
        self.elapsed_ += self._switch(False) - self.start_time

    def elapsed(self, reset: bool = True) -> float:
        """The seconds so far. A timer that runs goes on running."""
        if was_running := self.started_:
            self.stop()
        seconds = self.elapsed_
        if reset:
            self.reset()
        if was_running:
            self.start()
        return seconds

    def _switch(self, on: bool) -> float:
        if self.started_ == on:
            raise FailedAssertion(f"the timer {self.name!r} is {'running' if on else 'stopped'} already")
        synchronize()
        self.started_ = on
        return time.perf_counter()


class Timers:
    """Calling it gives the timer of a name. `use_event` is a hint."""

    def __init__(self) -> None:
        self.timers: dict[str, _Timer] = {}

    def __call__(self, name: str, use_event: bool = False) -> _Timer:
        return self.timers.setdefault(name, _Timer(name))

    def log(self, names: Iterable[str], normalizer: float = 1.0, reset: bool = True) -> None:
        """Log these timers' milliseconds, divided by `normalizer`."""
        times = (f"{name}: {self.timers[name].elapsed(reset) * 1000 / normalizer:.2f}" for name in names)
        logger.info(" | ".join(["time (ms)", *times]))


_shared: list[Timers] = []


def is_timer_initialized() -> bool:
    """Whether `set_timers` was called."""
    return bool(_shared)


def set_timers() -> None:
    """Make the process's timers."""
    _shared[:] = [Timers()]


def get_timers() -> Timers:
    """The process's timers."""
    if not _shared:
        raise FailedAssertion("call set_timers first", "get_timers")
    return _shared[0]
