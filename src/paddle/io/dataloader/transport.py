"""Sending batches and exceptions from a worker to its parent.

Large arrays travel in anonymous shared memory (a memfd). The system frees it with its last descriptor, so it
cannot leak, however a process ends.
"""

from __future__ import annotations

import io
import os
import pickle
import traceback
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any, BinaryIO, NoReturn

import numpy as np

from paddlewheel.tensor.tensor import Tensor, read, wrap_on_device

HAS_SHARED_MEMORY = hasattr(os, "memfd_create")
_SHARED_FROM_BYTES = 1 << 16


class _BatchPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # A tensor's own pickle would be copied once more on arrival.
        return (wrap_on_device, (read(value),)) if type(value) is Tensor else NotImplemented


class Parcel:
    """A pickled value, with its large buffers in shared memory, that is ready to be sent."""

    def __init__(self, value: Any, use_shared_memory: bool) -> None:
        large: list[memoryview] = []

        def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
            if use_shared_memory and buffer.raw().nbytes >= _SHARED_FROM_BYTES:
                large.append(buffer.raw())
                return False
            return True

        self._pickle = io.BytesIO()
        _BatchPickler(self._pickle, protocol=5, buffer_callback=stays_in_pickle).dump(value)
        self._sizes = [buffer.nbytes for buffer in large]
        self._memory = _shared_copy(large) if large else None

    def send(self, connection: Connection) -> None:
        connection.send(self._sizes)
        connection.send_bytes(self._pickle.getbuffer())
        if self._memory:
            with self._memory:
                send_handle(connection, self._memory.fileno(), os.getppid())


def _shared_copy(buffers: list[memoryview]) -> BinaryIO:
    memory = os.fdopen(os.memfd_create("batch"), "wb")
    memory.writelines(buffers)
    memory.seek(0)
    return memory


def receive(connection: Connection) -> tuple[bytes, list[Any]]:
    """A parcel's pickle, and the buffers that go with it."""
    buffers = [np.empty(size, np.uint8) for size in connection.recv()]
    pickled = connection.recv_bytes()
    if buffers:  # copied, because an mmap would hold a descriptor for each batch that the user keeps
        with open(recv_handle(connection), "rb") as memory:
            for buffer in buffers:
                memory.readinto(buffer.data)
    return pickled, buffers


class WorkerTraceback(Exception):
    """Where an exception was raised in a worker. It is shown as that exception's cause."""


@dataclass
class Failure:
    """An exception on its way to the parent, with its traceback as text, since pickling drops that."""

    error: BaseException
    report: str

    @classmethod
    def of(cls, error: BaseException, worker_id: int) -> Failure:
        report = f"in DataLoader worker {worker_id}\n{''.join(traceback.format_exception(error))}"
        try:
            return cls(pickle.loads(pickle.dumps(error)), report)
        except Exception:  # not every exception survives a pickle
            return cls(RuntimeError(f"{type(error).__name__}: {error}"), report)

    def reraise(self) -> NoReturn:
        raise self.error from WorkerTraceback(self.report)
