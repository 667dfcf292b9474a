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
from typing import Any, NamedTuple

import numpy as np

from paddle.framework.random import seed
from paddle.framework.shared_generators import numpy_generator, python_generator
from paddle.io.dataloader.fetcher import Fetcher, Signal
from paddle.io.dataloader.transport import Failure, Parcel
from paddlewheel.core.context import context
from paddlewheel.core.generator import default_generator, key_for
from paddlewheel.core.threads import use_one_thread

WATCH_SECONDS = 0.2
"""How often a waiting process looks whether the other one still lives."""


@dataclass(frozen=True)
class WorkerInfo:
    id: int
    num_workers: int
    seed: int
    """What this worker's `paddle.seed` was given."""
    dataset: Any


_info: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """In a DataLoader's worker: its `id`, `seed` and `dataset`, and `num_workers`. Elsewhere None."""
    return _info


class Seeds(NamedTuple):
    """Each comes from the parent's generator of the same library, so seeding that one is enough."""

    paddle: int
    numpy: int
    python: int

    @classmethod
    def draw(cls) -> Seeds:
        numpy, python = int.from_bytes(numpy_generator().bytes(8)), python_generator().getrandbits(64)
        return cls(default_generator.next_key(), numpy, python)

    def install(self, worker_id: int) -> int:
        """Seed this process. Returns Paddle's seed, which is small enough to seed anything else with."""
        own = (self.paddle + worker_id) % 2**32
        seed(own)
        np.random.seed(divmod(key_for(self.numpy, worker_id), 2**32))
        random.seed(key_for(self.python, worker_id))
        return own


@dataclass
class Job:
    """What all the workers of a loader are told."""

    fetcher: Fetcher
    num_workers: int
    seeds: Seeds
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
    context.recorder = None
    use_one_thread()
    if runtime := sys.modules.get("paddlewheel.cpu.runtime"):  # importing it would load LLVM
        runtime.pool.cache_clear()  # a spawned worker may have started threads as it imported the script
    _info = WorkerInfo(worker_id, job.num_workers, job.seeds.install(worker_id), job.fetcher.dataset)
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
