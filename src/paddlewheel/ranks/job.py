"""Joining the MPI job, waiting for its other ranks, and leaving it so that none of them hangs."""

from __future__ import annotations

import atexit
import importlib.util
import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from paddlewheel.ranks.environment import export_rank_info, rank_info
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.support.threads import own_cores, share_cores

NEEDS_MPI = "several processes need MPI: install it with `pip install 'paddlewheel[mpi]'`"
_SPIN_SECONDS = 0.5
_yield_core = getattr(os, "sched_yield", lambda: time.sleep(0))  # Windows has none


def wait_until(is_done: Callable[[], object]) -> None:
    """Poll until `is_done()`.

    MPI's own waits would hold a core that another rank may need, and ignore Ctrl-C.
    """
    start = time.monotonic()
    while not is_done():
        if time.monotonic() - start < _SPIN_SECONDS:
            _yield_core()
        else:
            time.sleep(2e-4)


def _flush_output() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    time.sleep(0.2)  # as a job ends, the launcher drops output that it has not yet forwarded


_endings: list[Callable[[], None]] = []


def _after_uncaught_errors(end_job: Callable[[], None]) -> None:
    """Call `end_job` after an uncaught exception is reported, instead of any that was registered earlier.

    An exception in a forked child does not end the job.
    """
    report, process = sys.excepthook, os.getpid()
    _endings.append(end_job)

    def fail(*exception: Any) -> None:
        if os.getpid() != process or end_job is not _endings[-1]:
            return report(*exception)
        try:
            print(f"Rank {rank_info().rank} of {rank_info().size} failed:", file=sys.stderr)
            report(*exception)
        finally:
            end_job()

    sys.excepthook = fail


def prepare_to_join() -> None:
    """Set Paddle's variables, which trainers read first, and make an early error end the job by a signal.

    Otherwise MPICH lets the other ranks wait for this one for ever.
    """

    def terminate() -> None:
        _flush_output()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)

    if "PMI_RANK" in os.environ and not _endings:
        _after_uncaught_errors(terminate)
    if rank_info().size > 1:
        export_rank_info()


class MpiJob:
    """This process's membership in the job.

    It ends all ranks if this one fails, and tells them when it exits.
    """

    def __init__(self) -> None:
        if importlib.util.find_spec("mpi4py") is None:
            raise PreconditionNotMet(NEEDS_MPI)
        from mpi4py import MPI

        if (size := MPI.COMM_WORLD.size) != rank_info().size:
            raise PreconditionNotMet(
                f"the environment tells of {rank_info().size} processes, but MPI finds {size}. Start them "
                "with `python -m paddle.distributed.launch`, or with the `mpiexec` of the MPI that mpi4py "
                "loads"
            )
        self.mpi: Any = MPI
        self.started: Counter[Hashable] = Counter()
        """How many transfers this rank has started, by channel."""
        self._ended: dict[int, Counter[Hashable]] = {}
        self._exit_notices, self._process = MPI.COMM_WORLD.Dup(), os.getpid()
        _after_uncaught_errors(lambda: self.abort(1))
        atexit.register(self._leave)
        export_rank_info()
        machine = MPI.COMM_WORLD.Split_type(MPI.COMM_TYPE_SHARED)
        share_cores(machine.allgather(own_cores()))
        self.machine: int = machine.bcast(MPI.COMM_WORLD.rank)
        """A number that the ranks on this machine share, and no others."""
        machine.Free()

    def has_ended_before(self, rank: int, channel: Hashable, number: int) -> bool:
        """Whether `rank` has ended without starting that transfer of the channel, and so never will."""
        self._receive_exit_notices()
        return rank in self._ended and self._ended[rank][channel] < number

    @contextmanager
    def ending_all_on_exit(self) -> Iterator[None]:
        """Treat `sys.exit` with a failing status as an error. No hook of Python's sees that status."""
        try:
            yield
        except SystemExit as exit:
            if not exit.code or os.getpid() != self._process:
                raise
            print(f"Rank {rank_info().rank} of {rank_info().size} exited: {exit.code}", file=sys.stderr)
            self.abort(exit.code if isinstance(exit.code, int) else 1)

    def abort(self, status: int) -> None:
        """End all ranks now."""
        _flush_output()
        self.mpi.COMM_WORLD.Abort(status)
        os._exit(status)  # MPICH's abort may return

    def _receive_exit_notices(self) -> int:
        while message := self._exit_notices.improbe():
            rank, started = message.recv()
            self._ended[rank] = started
        return len(self._ended)

    def _leave(self) -> None:
        """Tell all ranks how many transfers this one started, and keep MPI going until they exit too."""
        if os.getpid() == self._process and not self.mpi.Is_finalized():
            world = self._exit_notices
            sent = [world.isend((world.rank, self.started), rank) for rank in range(world.size)]
            wait_until(lambda: self._receive_exit_notices() == world.size and self.mpi.Request.Testall(sent))


@cache
def job() -> MpiJob:
    """The job. The first call joins it, and waits for all ranks to do so."""
    return MpiJob()
