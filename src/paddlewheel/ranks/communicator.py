"""Exchanges of arrays among some ranks.

Each exchange starts with a label that says what the rank is doing, because MPI itself would mix up the bytes
of calls that do not match. Ranks are numbered within the communicator.

A collective of arrays on the GPU always waits for the labels, and then queues its work in a `GpuGroup`. So
all ranks queue the same calls in the same order, without which their GPUs would wait for ever.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.ir.graph import Array
from paddlewheel.ranks.environment import rank_info
from paddlewheel.ranks.gpu_group import GpuGroup, gpu_groups
from paddlewheel.ranks.job import job
from paddlewheel.ranks.reduction import ReduceOp, prepare
from paddlewheel.ranks.transfer import Transfer, require_agreement
from paddlewheel.support.errors import NotFound
from paddlewheel.tensor.devices import CPU, GPU, on_device

Deliver: TypeAlias = Callable[[Array], object]
DeliverEach: TypeAlias = Callable[[list[Array]], object]
_LABEL = np.dtype("S128")


def _label(text: str) -> bytes:
    """The fixed-size form of a label.

    It starts with a checksum of the text, since the text may be truncated.
    """
    return f"{zlib.crc32(text.encode()):08x}{text}".encode()[: _LABEL.itemsize]


def _described(name: str, array: Array | None) -> str:
    return name if array is None else f"{name} of {array.dtype.name}{list(array.shape)}"


def _on_gpu(name: str) -> str:
    return f"{name} on the GPU"


def _bytes(array: Array) -> Array:
    """The elements as flat bytes, which are a view if the array is contiguous."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def _mpi_op(name: str) -> Any:
    return getattr(job().mpi, name)


class Communicator:
    """Collectives and messages within one group of ranks. Each call returns a `Transfer`.

    Results are passed to a `deliver` callback once they have arrived. With `sync`, a collective compares the
    labels before it moves data, so a mismatch does no harm.
    """

    def __init__(self, ranks: Sequence[int]) -> None:
        """`ranks` are ranks of the job. All of them must make this call."""
        self.ranks, self.size, self.rank = tuple(ranks), len(ranks), ranks.index(rank_info().rank)
        self._comm: Any = None
        if self.size > 1:
            world = job().mpi.COMM_WORLD
            self._comm = world.Create_group(world.group.Incl(self.ranks))
            self._key = self.ranks, self._next_number(self.ranks)

    def close(self) -> None:
        if self._comm is not None:
            self._comm.free()

    def barrier(self) -> Transfer:
        return self._open("barrier", None, sync=True)

    def add_in_place(self, name: str, buffer: Array) -> Transfer:
        """Sum a flat array over all ranks, in place. Its dtype must be one that MPI has."""
        return self._reduce_in_place(self._open(name, buffer, sync=False), buffer, "SUM", None)

    def average_on_gpu(self, name: str, arrays: Sequence[Array]) -> list[Array]:
        """As `GpuGroup.average`."""
        types = zlib.crc32("".join(_described("", array) for array in arrays).encode())
        self._open(f"{_on_gpu(name)}, of {len(arrays)} arrays with the checksum {types}", None, sync=True)
        return self._gpus().average(arrays)

    def reduce(self, array: Array, op: ReduceOp, root: int | None, deliver: Deliver, sync: bool) -> Transfer:
        """Combine the arrays of all ranks. The result goes to `root`, or to all ranks if that is None."""
        name = f"all_reduce {op.name}" if root is None else f"reduce {op.name} to {self.ranks[root]}"
        if array.device != CPU:
            transfer = self._open(_on_gpu(name), array, sync=True)
            total = self._gpus().reduce(array, op, root)
            return transfer.then(lambda: deliver(total)) if root in (None, self.rank) else transfer
        reduction = prepare(array, op, self.size)
        transfer = self._open(name, array, sync)
        self._reduce_in_place(transfer, reduction.buffer, reduction.op, root)
        return transfer.then(lambda: deliver(reduction.result())) if root in (None, self.rank) else transfer

    def reduce_scatter(self, parts: Sequence[Array], op: ReduceOp, deliver: Deliver, sync: bool) -> Transfer:
        """Each rank gets the reduction of its own entry of `parts`, which are of one type and device."""
        name = f"reduce_scatter {op.name}"
        if parts[0].device != CPU:
            transfer = self._open(_on_gpu(name), parts[0], sync=True)
            return transfer.then(partial(deliver, self._gpus().reduce_scatter(parts, op)))
        transfer = self._open(name, parts[0], sync)
        reductions = [prepare(part, op, self.size) for part in parts]
        own, joined = reductions[self.rank], np.concatenate([each.buffer for each in reductions])
        request = self._comm and self._comm.Ireduce_scatter_block(joined, own.buffer, _mpi_op(own.op))
        return transfer.after(request, lambda: deliver(own.result()))

    def broadcast(self, array: Array, root: int, deliver: Deliver, sync: bool) -> Transfer:
        """Send the array of `root` to the other ranks."""
        name = f"broadcast from {self.ranks[root]}"
        if array.device != CPU:
            transfer = self._open(_on_gpu(name), array, sync=True)
            buffer, request = self._gpus().broadcast(array, root), None
        else:
            transfer, buffer = self._open(name, array, sync), array.copy("C")
            request = self._comm and self._comm.Ibcast(_bytes(buffer), root)
        return transfer.after(request, None if root == self.rank else lambda: deliver(buffer))

    def all_gather(self, name: str, array: Array, deliver: DeliverEach, sync: bool) -> Transfer:
        """Give every rank the arrays of all ranks."""
        if array.device != CPU:
            transfer = self._open(_on_gpu(name), array, sync=True)
            return transfer.then(partial(deliver, self._gpus().all_gather(array)))
        transfer = self._open(name, array, sync)
        stacked = np.empty((self.size, *array.shape), array.dtype)
        stacked[self.rank] = array
        request = self._comm and self._comm.Iallgather(job().mpi.IN_PLACE, _bytes(stacked))
        return transfer.after(request, lambda: deliver([stacked[rank, ...] for rank in range(self.size)]))

    def exchange(
        self,
        name: str,
        outgoing: Mapping[int, Array],
        like: Mapping[int, Array],
        deliver: DeliverEach,
        sync: bool,
    ) -> Transfer:
        """Send `outgoing[rank]` to each rank, and receive an array of the type of `like[rank]` from each.

        The arrays are delivered in the order of `like`. If any array is on the GPU, all travel there.
        """
        is_on_gpu = any(x.device != CPU for x in (*outgoing.values(), *like.values()))
        name = _on_gpu(name) if is_on_gpu else name
        sides = [[side.get(rank) for rank in range(self.size)] for side in (outgoing, like)]
        sending, expected = ([_described(name, x) for x in side] for side in sides)
        transfer = self._open_pairwise(name, sending, expected, sync or is_on_gpu)
        if is_on_gpu:
            moved = {rank: on_device(x, GPU) for rank, x in outgoing.items()}
            return transfer.then(partial(deliver, self._gpus().exchange(moved, like)))
        sent, due = ([0 if x is None else x.nbytes for x in side] for side in sides)
        joined = np.concatenate([np.empty(0, np.uint8), *(_bytes(x) for x in sides[0] if x is not None)])
        arrived = joined if self._comm is None else np.empty(sum(due), np.uint8)
        parts = np.split(arrived, np.cumsum(due))
        results = [parts[rank].view(x.dtype).reshape(x.shape) for rank, x in like.items()]
        request = self._comm and self._comm.Ialltoallv([joined, sent], [arrived, due])
        return transfer.after(request, lambda: deliver([x.copy() for x in results]))

    def send(self, array: Array, peer: int) -> Transfer:
        """Messages go by way of the CPU. On a GPU's one queue, two ranks that both send first would hang."""
        transfer = self._open_message("send", "recv", peer)
        label = np.array(_label(_described("send", array)), _LABEL)
        for buffer in (label, np.array(array, order="C")):
            transfer.after(self._comm.Isend(_bytes(buffer), peer))
        return transfer

    def receive(self, like: Array, peer: int, deliver: Deliver) -> Transfer:
        transfer = self._open_message("recv", "send", peer)
        label, buffer, source = np.zeros(1, _LABEL), np.empty(like.shape, like.dtype), self.ranks[peer]
        expected = {source: _label(_described("send", like))}
        requests = [self._comm.Irecv(_bytes(part), peer) for part in (label, buffer)]
        transfer.after(requests[0], lambda: require_agreement("recv", {source: label.item()}, expected))
        return transfer.after(requests[1], lambda: deliver(buffer))

    def _gpus(self) -> GpuGroup:
        return gpu_groups.of(self.ranks, self._comm)

    def _reduce_in_place(self, transfer: Transfer, buffer: Array, op: str, root: int | None) -> Transfer:
        if self._comm is None:
            return transfer
        in_place, mpi_op = job().mpi.IN_PLACE, _mpi_op(op)
        if root is None:
            return transfer.after(self._comm.Iallreduce(in_place, buffer, mpi_op))
        buffers = (in_place, buffer) if root == self.rank else (buffer, None)
        return transfer.after(self._comm.Ireduce(*buffers, mpi_op, root))

    def _open(self, name: str, array: Array | None, sync: bool) -> Transfer:
        texts = [_described(name, array)] * self.size
        return self._open_pairwise(name, texts, texts, sync)

    def _open_pairwise(self, name: str, sending: list[str], expected: list[str], sync: bool) -> Transfer:
        """Start a collective by exchanging labels.

        Each rank tells each peer both what it sends and what it expects, so both sides see a mismatch.
        """
        name = name.split()[0]
        labels = np.array([[_label(text) for text in pair] for pair in zip(sending, expected)], _LABEL)
        if self._comm is None:
            transfer, received, request = Transfer(name), labels, None
        else:
            transfer = Transfer(name, self._key, self.ranks, self._next_number(self._key))
            received = np.empty_like(labels)
            request = self._comm.Ialltoall(_bytes(labels), _bytes(received))

        def compare() -> None:
            for theirs, ours in zip(received.T.tolist(), labels.T[::-1].tolist()):
                require_agreement(name, dict(zip(self.ranks, theirs)), dict(zip(self.ranks, ours)))

        transfer.after(request, compare)
        if sync:
            transfer.wait()
        return transfer

    def _open_message(self, name: str, counterpart: str, peer: int) -> Transfer:
        number = self._next_number((self._key, name, peer))
        return Transfer(name, (self._key, counterpart, self.rank), [self.ranks[peer]], number)

    def _next_number(self, channel: Hashable) -> int:
        """Count one more transfer on `channel`, and return its sequence number."""
        job().started[channel] += 1
        return job().started[channel]


rings: dict[int, Communicator] = {}
"""The communicators of this rank's groups, by the ids that ops name them with."""


def ring(ring_id: int) -> Communicator:
    """The communicator of a group, by Paddle's `ring_id`. Ring 0 has all ranks, and is made on first use."""
    if ring_id == 0 and 0 not in rings:
        rings[0] = Communicator(range(rank_info().size))
    if ring_id not in rings:
        raise NotFound(f"this rank is in no group with the id {ring_id}")
    return rings[ring_id]
