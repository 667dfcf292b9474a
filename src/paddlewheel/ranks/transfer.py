"""An exchange that is under way."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from paddlewheel.ranks.job import job, wait_until
from paddlewheel.support.errors import PreconditionNotMet

_unfinished: dict[Transfer, None] = {}
"""Transfers that are kept alive because MPI uses their buffers, even if the caller has dropped them."""
_failed: list[object] = []
"""Requests that may never complete, so their buffers can never be freed."""


class Transfer:
    """A sequence of MPI requests, each with an action to run once it completes. Users get it as a task."""

    def __init__(
        self, name: str, channel: Hashable = None, peers: Sequence[int] = (), number: int = 0
    ) -> None:
        """It is transfer `number` of `channel`, and fails if one of `peers` exits before starting that one.

        `peers` are ranks of the job.
        """
        self._name, self._channel, self._peers, self._number = name, channel, peers, number
        self._steps: deque[tuple[Any, Callable[[], object] | None]] = deque()
        self._error: Exception | None = None
        self._polls = 0

    def after(self, request: Any, action: Callable[[], object] | None = None) -> Transfer:
        """Add a request, or None, and what to do once it and all before it have completed."""
        if request is not None:
            while _unfinished and next(iter(_unfinished))._advance():
                pass
            _unfinished[self] = None
        self._steps.append((request, action))
        return self

    def then(self, action: Callable[[], object]) -> Transfer:
        return self.after(None, action)

    def is_completed(self) -> bool:
        """Whether the results are in place."""
        is_done = self._advance()
        if self._error is not None:
            raise self._error
        return is_done

    def wait(self) -> bool:
        """Return once the results are in place."""
        if not self.is_completed():
            wait_until(self.is_completed)
        return True

    def _advance(self) -> bool:
        """Run the actions that are due, and return whether the transfer has ended.

        An error is not raised here but kept for `is_completed`, and the buffers are kept with it.
        """
        try:
            while self._steps and self._error is None:
                request, action = self._steps[0]
                if request is not None and not request.Test():
                    self._check_peers()
                    return False
                self._steps.popleft()
                if action is not None:
                    action()
        except Exception as error:
            self._error = error
            _failed.extend(self._steps)
        _unfinished.pop(self, None)
        return True

    def _check_peers(self) -> None:
        self._polls += 1
        for peer in self._peers if self._polls % 256 == 0 else ():
            if job().has_ended_before(peer, self._channel, self._number):
                raise PreconditionNotMet(f"rank {peer} has ended without taking part", self._name)


def require_agreement(name: str, received: Mapping[int, bytes], expected: Mapping[int, bytes]) -> None:
    """Raise unless the label that each rank sent is the one that this rank expects of it."""
    for rank, text in received.items():
        if text != expected[rank]:
            theirs, ours = (label[8:].decode(errors="replace") for label in (text, expected[rank]))
            raise PreconditionNotMet(f"rank {rank} does `{theirs}`, where this rank expects `{ours}`", name)
