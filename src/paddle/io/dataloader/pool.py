"""The parent's side of a loader's worker processes."""

from __future__ import annotations

import itertools
import math
import multiprocessing
import os
import pickle
import signal
import time
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from paddle.io.dataloader.fetcher import Signal
from paddle.io.dataloader.transport import Failure, receive
from paddle.io.dataloader.worker import WATCH_SECONDS, Job, work
from paddlewheel.support.errors import PreconditionNotMet

_GRACE_SECONDS = 2.0
"""How long a worker that is told to stop may take to finish its batch."""


class _Worker:
    def __init__(self, job: Job, worker_id: int) -> None:
        self.connection, other_end = multiprocessing.Pipe()
        self.process = multiprocessing.Process(
            target=work, args=(job, worker_id, other_end), name=f"DataLoader worker {worker_id}", daemon=True
        )
        with other_end:
            self.process.start()

    def send(self, request: Any) -> None:
        with suppress(ConnectionError):  # a death is reported when the answer is awaited
            self.connection.send(request)

    def death(self) -> PreconditionNotMet:
        self.process.join(_GRACE_SECONDS)
        code = self.process.exitcode or 0
        cause = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit code {code}"
        hint = "; the system may have run out of memory" if code == -9 else ""
        return PreconditionNotMet(f"{self.process.name} (pid {self.process.pid}) died with {cause}{hint}")


class WorkerPool:
    """Workers that answer in turn, so the order of batches does not depend on their speed.

    They end with `close`, with the pool's last reference, or with the interpreter.
    """

    def __init__(self, job: Job, timeout: float) -> None:
        self._timeout = timeout or math.inf
        self._workers: list[_Worker] = []
        self._awaited: deque[_Worker] = deque()
        self._requests: Iterator[Any] = iter(())
        self.close = weakref.finalize(self, _stop, self._workers, os.getpid())
        try:
            self._workers.extend(_Worker(job, worker_id) for worker_id in range(job.num_workers))
        except BaseException:
            self.close()
            raise

    def begin(self, requests: Iterator[Any], prefetch: int) -> None:
        """Start an epoch, with `prefetch` batches under way in each worker."""
        while self._awaited:  # left by an epoch that was cut short
            self._answer_of(self._awaited.popleft())
        self._requests = requests
        for worker in self._workers:
            worker.send(Signal.RESTART)
        for worker in self._workers * prefetch:
            self._ask(worker)

    def batches(self) -> Iterator[Any]:
        while self._awaited:
            worker = self._awaited.popleft()
            answer = self._answer_of(worker)
            if isinstance(answer, Failure):
                answer.reraise()
            if answer is not Signal.EXHAUSTED:
                self._ask(worker)
                yield answer

    def _ask(self, worker: _Worker) -> None:
        for request in itertools.islice(self._requests, 1):
            worker.send(request)
            self._awaited.append(worker)

    def _answer_of(self, worker: _Worker) -> Any:
        deadline = time.monotonic() + self._timeout
        try:
            while not worker.connection.poll(WATCH_SECONDS):
                self._require_progress(deadline)
            pickled, buffers = receive(worker.connection)
        except (EOFError, OSError):
            worker.process.join(WATCH_SECONDS)
            if worker.process.is_alive():
                raise
            raise worker.death() from None
        return pickle.loads(pickled, buffers=buffers)

    def _require_progress(self, deadline: float) -> None:
        for worker in self._workers:
            if not worker.process.is_alive():
                raise worker.death()
        if time.monotonic() > deadline:
            raise PreconditionNotMet(f"timed out: no batch arrived in {self._timeout} seconds", "DataLoader")


def _stop(workers: list[_Worker], owner: int) -> None:
    if os.getpid() != owner:  # a forked child has a copy of the pool, but the workers are not its own
        return
    deadline = time.monotonic() + _GRACE_SECONDS
    try:
        for worker in workers:
            worker.send(Signal.STOP)
        for worker in workers:
            worker.process.join(max(0, deadline - time.monotonic()))
    finally:
        for worker in workers:
            worker.process.kill()
            worker.process.join()
            worker.connection.close()
        workers.clear()
