"""The life of a worker process."""

from __future__ import annotations

import multiprocessing
import os
import random
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

import numpy as np

from paddle.base.mode import disable_static
from paddle.framework.random import seed
from paddle.framework.shared_generators import numpy_generator
from paddle.io.dataloader.fetcher import Fetcher, Signal
from paddle.io.dataloader.transport import Failure, Parcel
from paddlewheel.support.threads import use_one_thread

WATCH_SECONDS = 0.2
"""How often a waiting process looks whether the other one still lives."""


@dataclass(frozen=True)
class WorkerInfo:
    id: int
    num_workers: int
    seed: int
    """It is the same in all workers. Each is seeded with this plus its `id`."""
    dataset: Any


_info: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """In a DataLoader's worker: its `id`, `seed` and `dataset`, and `num_workers`. Elsewhere None."""
    return _info


def draw_seed() -> int:
    """The seed of one start of the workers. As in Paddle, it comes from NumPy's global generator."""
    return int(numpy_generator().randint(0, sys.maxsize, dtype=np.int64))


def _seed_worker(base: int, worker_id: int) -> None:
    """NumPy and `random` then give the numbers that they give in Paddle's workers."""
    seed(base + worker_id)
    random.seed(base + worker_id)
    np.random.seed(np.random.SeedSequence([worker_id, base % 2**32, base >> 32, 0]).generate_state(4))


@dataclass
class Job:
    """What all the workers of a loader are told."""

    fetcher: Fetcher
    num_workers: int
    seed: int
    worker_init_fn: Callable[[int], None] | None
    use_shared_memory: bool


def work(job: Job, worker_id: int, connection: Connection) -> None:
    """Answer each request with a batch or a failure, in order."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then stops its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # an inherited handler would act as if it were the parent
    mailbox = _Mailbox(connection)
    failure = _prepare(job, worker_id)
    while (request := mailbox.next_request()) is not Signal.STOP:
        if request is Signal.RESTART:
            job.fetcher.stream = None
            continue
        try:
            mailbox.reply(Parcel(failure or job.fetcher.fetch(request), job.use_shared_memory))
        except Exception as error:
            mailbox.reply(Parcel(Failure.of(error, worker_id), use_shared_memory=False))


def _prepare(job: Job, worker_id: int) -> Failure | None:
    global _info
    disable_static()  # a forked worker inherits its parent's mode
    use_one_thread()
    _seed_worker(job.seed, worker_id)
    _info = WorkerInfo(worker_id, job.num_workers, job.seed, job.fetcher.dataset)
    try:
        if job.worker_init_fn is not None:
            job.worker_init_fn(worker_id)
    except Exception as error:
        return Failure.of(error, worker_id)
    return None


class _Mailbox:
    """Threads tend the connection, so that a full pipe never stalls the worker or its parent."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._stopping = connection, False
        self._requests: SimpleQueue[Any] = SimpleQueue()
        self._replies: SimpleQueue[Parcel] = SimpleQueue()
        for duty in (self._listen, self._send):
            threading.Thread(target=self._exit_after, args=(duty,), daemon=True).start()

    def next_request(self) -> Any:
        return Signal.STOP if self._stopping else self._requests.get()

    def reply(self, parcel: Parcel) -> None:
        self._replies.put(parcel)

    def _exit_after(self, duty: Callable[[], None]) -> None:
        """A duty ends only if the parent is out of reach. So does the worker then, even if it is stuck."""
        try:
            with suppress(EOFError, ConnectionError):
                duty()
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)

    def _listen(self) -> None:
        # Forked siblings keep the parent's pipes open, so its death need not close them.
        parent, parent_id = multiprocessing.parent_process(), os.getppid()
        while parent and parent.is_alive() and os.getppid() == parent_id:
            if self._connection.poll(WATCH_SECONDS):
                request = self._connection.recv()
                self._stopping |= request is Signal.STOP
                self._requests.put(request)

    def _send(self) -> None:
        while True:
            self._replies.get().send(self._connection)
