"""Averaging gradients over the ranks, in buckets that are sent while the backward pass goes on.

On the GPU they are sent at its end. Exchanges share one queue with all other work there, so nothing would
overlap, and all ranks must queue them in one order.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from paddlewheel.ir.graph import Array
from paddlewheel.ranks.communicator import Communicator
from paddlewheel.ranks.reduction import converted
from paddlewheel.ranks.transfer import Transfer
from paddlewheel.tensor.context import context, silenced
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.devices import CPU, GPU, on_device
from paddlewheel.tensor.observers import serials
from paddlewheel.tensor.row_sparse import Part, RowSparse, as_dense
from paddlewheel.tensor.tensor import Tensor, read, wrap


class Bucket:
    """Parameters whose gradients travel together: as one array on the CPU, in one launch on the GPU."""

    def __init__(self, parameters: list[Tensor]) -> None:
        self.parameters = parameters
        self.parts: list[Array] = []

    def send(self, communicator: Communicator, name: str) -> Transfer:
        dtypes = {p.dtype.wide.numpy for p in self.parameters}
        ends = np.cumsum([p._data.size for p in self.parameters])
        flat = np.empty(ends[-1], np.result_type(*dtypes))
        self.parts = [part.reshape(p.dims) for part, p in zip(np.split(flat, ends), self.parameters)]
        for part, parameter in zip(self.parts, self.parameters):
            gradient = 0 if parameter._grad is None else read(as_dense(parameter._grad))
            silenced().run(np.multiply, gradient, 1 / communicator.size, out=part, dtype=flat.dtype)
        return communicator.add_in_place(name, flat)

    def deliver(self, used: Iterable[bool]) -> None:
        for parameter, part, is_used in zip(self.parameters, self.parts, used):
            if is_used:
                dtype = (parameter if parameter._grad is None else parameter._grad).dtype
                parameter._grad = wrap(silenced().run(part.astype, dtype.numpy, copy=False))
        self.parts = []

    def average_on_gpu(self, communicator: Communicator, name: str, used: Iterable[bool]) -> None:
        parameters = list(itertools.compress(self.parameters, list(used)))
        with context.using(recorder=None, device=GPU):
            gradients = [
                core_ops.full(p.dims, 0, p.dtype) if p._grad is None else as_dense(p._grad)
                for p in parameters
            ]
        widened = [
            converted(on_device(gradient._data, GPU), parameter.dtype.wide)
            for parameter, gradient in zip(parameters, gradients)
        ]
        for parameter, gradient, mean in zip(
            parameters, gradients, communicator.average_on_gpu(name, widened)
        ):
            parameter._grad = wrap(converted(mean, gradient.dtype))


def _gathered(ranks: Communicator, name: str, array: Array, counts: Sequence[int]) -> Array:
    """All ranks' arrays, which have `counts` rows, one after the other."""
    like = {rank: np.empty((count, *array.shape[1:]), array.dtype) for rank, count in enumerate(counts)}
    arrived: list[Array] = []
    ranks.exchange(name, dict.fromkeys(like, array), like, arrived.extend, sync=True).wait()
    return np.concatenate(arrived)


def in_buckets(parameters: Sequence[Tensor], limit: float, last_limit: float) -> list[Bucket]:
    """Buckets of about `limit` bytes, last parameters first, which is how gradients usually arrive.

    No computation overlaps the transfer of the last bucket, so it has a smaller limit.
    """
    groups: list[list[Tensor]] = []
    room = 0.0
    for parameter in parameters:
        if room <= 0 or parameter.dtype.kind is not groups[-1][0].dtype.kind:
            room = limit if groups else last_limit
            groups.append([])
        groups[-1].append(parameter)
        room -= parameter._data.nbytes
    return [Bucket(group) for group in reversed(groups)]


class GradientAverager:
    """An observer of backward passes that averages the gradients of `parameters` over the ranks.

    All ranks send the same buckets in the same order, whichever gradients they computed. `tables` are the
    parameters whose gradients are expected to be row-sparse. Of those, only the rows travel.
    """

    def __init__(
        self,
        parameters: Sequence[Tensor],
        communicator: Communicator,
        limit: float,
        last_limit: float,
        tables: Sequence[Tensor] = (),
    ) -> None:
        apart = set(map(id, tables))
        self.parameters, self._tables = [p for p in parameters if id(p) not in apart], tables
        self._limits = limit, last_limit
        self.serial, self.is_paused = next(serials), False
        self._communicator = communicator

    def begin(self) -> None:
        """Make the buckets anew, since parameters may have been frozen or unfrozen since the last pass."""
        self._buckets, self._gpu_buckets = (
            in_buckets([p for p in self.parameters if p._tracked and p._data.device == device], *self._limits)
            for device in (CPU, GPU)
        )
        self._bucket_of = {id(p): n for n, bucket in enumerate(self._buckets) for p in bucket.parameters}
        self._awaited = [set(map(id, bucket.parameters)) for bucket in self._buckets]
        self._is_stale = [False] * len(self._buckets)
        self._transfers: list[Transfer] = []

    def arrived(self, parameter: Tensor) -> None:
        """Send, in order, each bucket whose gradients are all there."""
        if self.is_paused or (number := self._bucket_of.get(id(parameter))) is None:
            return
        self._awaited[number].discard(id(parameter))
        self._is_stale[number] = number < len(self._transfers)  # a nested pass has added to it again
        while (due := len(self._transfers)) < len(self._buckets) and not self._awaited[due]:
            self._transfers.append(self._send(due))
        if self._transfers:
            self._transfers[-1].is_completed()  # MPI moves data only while it is called

    def finish(self) -> None:
        """Send the remaining buckets, wait for all, and store the averages.

        A bucket that changed on any rank after it was sent is sent again. A missing gradient counts as zero,
        and stays missing only if no rank has one.
        """
        if self.is_paused:
            return
        self._transfers += map(self._send, range(len(self._transfers), len(self._buckets)))
        buckets = self._buckets + self._gpu_buckets
        has_gradient = [p._grad is not None for bucket in buckets for p in bucket.parameters]
        votes = np.array(self._is_stale + has_gradient, np.int32)
        for transfer in (*self._transfers, self._communicator.add_in_place("DataParallel's count", votes)):
            transfer.wait()
        for number in np.flatnonzero(votes[: len(self._buckets)]).tolist():
            self._send(number).wait()
        used = iter(votes[len(self._buckets) :] > 0)
        for bucket in self._buckets:
            bucket.deliver(itertools.islice(used, len(bucket.parameters)))
        for number, bucket in enumerate(self._gpu_buckets):
            is_used = itertools.islice(used, len(bucket.parameters))
            bucket.average_on_gpu(self._communicator, f"DataParallel bucket {number}", is_used)
        for table in self._tables:
            if table._tracked:
                self._average_table(table)

    def _average_table(self, table: Tensor) -> None:
        """Gather all ranks' rows. If any rank's gradient is dense, as a tied weight's is, all become so."""
        ranks, gradient, name = self._communicator, table._grad, "DataParallel's table"
        rows, values = np.empty(0, np.int64), np.empty((0, table.dims[1]), table.dtype.numpy)
        if type(gradient) is RowSparse:
            rows, values = map(read, core_ops.distinct_rows(*gradient._whole()))
        votes = np.zeros(ranks.size + 2, np.int64)
        votes[[ranks.rank, -2, -1]] = len(rows), gradient is not None, type(gradient) is RowSparse
        ranks.add_in_place(f"{name} sizes", votes).wait()
        *counts, with_gradient, with_rows = votes.tolist()
        if with_gradient > with_rows:
            bucket = Bucket([table])
            if table._data.device == GPU:
                return bucket.average_on_gpu(ranks, name, [True])
            bucket.send(ranks, name).wait()
            bucket.deliver([True])
        elif with_gradient:
            shares = converted(converted(values, table.dtype.wide) / ranks.size, table.dtype)
            gathered = (_gathered(ranks, name, x, counts) for x in (rows, shares))
            part = Part(*(wrap(on_device(x, table._data.device)) for x in gathered))
            table._grad = RowSparse([part], table.dims[0])

    def _send(self, number: int) -> Transfer:
        return self._buckets[number].send(self._communicator, f"DataParallel bucket {number}")
