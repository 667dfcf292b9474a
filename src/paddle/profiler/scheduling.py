"""Which steps a profiler records."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from typing import TypeAlias

from paddlewheel.support.errors import FailedAssertion, InvalidType


class ProfilerState(enum.Enum):
    """What happens in a step. RECORD_AND_RETURN is the last of those that make one trace."""

    CLOSED = 0
    READY = 1
    RECORD = 2
    RECORD_AND_RETURN = 3


Scheduler: TypeAlias = Callable[[int], ProfilerState]


def make_scheduler(
    *, closed: int, ready: int, record: int, repeat: int = 0, skip_first: int = 0
) -> Scheduler:
    """After `skip_first` steps, cycles of so many steps in each state: `repeat` of them, or with 0 no end."""
    if min(closed, ready, repeat, skip_first) < 0 or record < 1:
        raise FailedAssertion("`record` must be positive, and no count negative", "make_scheduler")
    length = closed + ready + record

    def state_at(step: int) -> ProfilerState:
        cycle, place = divmod(step - skip_first, length)
        if cycle < 0 or 0 < repeat <= cycle or place < closed:
            return ProfilerState.CLOSED
        if place < closed + ready:
            return ProfilerState.READY
        return ProfilerState.RECORD if place < length - 1 else ProfilerState.RECORD_AND_RETURN

    return state_at


def as_scheduler(scheduler: Scheduler | Sequence[int] | None) -> Scheduler:
    """A pair is a range of steps, and None is all of them."""
    if scheduler is None:
        return lambda step: ProfilerState.RECORD
    if callable(scheduler):
        return scheduler
    if not isinstance(scheduler, list | tuple) or len(scheduler) != 2:
        raise InvalidType(f"`scheduler` must be a function or a pair of steps, not {scheduler!r}", "Profiler")
    start, end = scheduler
    return make_scheduler(closed=max(start - 1, 0), ready=min(start, 1), record=end - start, repeat=1)
