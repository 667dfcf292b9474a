"""Averaging gradients over the ranks, in buckets that are sent while the backward pass goes on."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from paddlewheel.ir.graph import Array
from paddlewheel.ranks.communicator import Communicator
from paddlewheel.ranks.transfer import Transfer
from paddlewheel.tensor.context import silenced
from paddlewheel.tensor.devices import on_device
from paddlewheel.tensor.tensor import Tensor, read, wrap

_serials = itertools.count()


class Bucket:
    """Parameters whose gradients travel as one array."""

    def __init__(self, parameters: list[Tensor]) -> None:
        self.parameters = parameters
        self.parts: list[Array] = []

    def send(self, communicator: Communicator, name: str) -> Transfer:
        dtypes = {np.float32 if p.dtype.is_narrow else p.dtype.numpy for p in self.parameters}
        ends = np.cumsum([p._data.size for p in self.parameters])
        flat = np.empty(ends[-1], np.result_type(*dtypes))
        self.parts = [part.reshape(p.dims) for part, p in zip(np.split(flat, ends), self.parameters)]
        for part, parameter in zip(self.parts, self.parameters):
            gradient = 0 if parameter._grad is None else read(parameter._grad)
            silenced().run(np.multiply, gradient, 1 / communicator.size, out=part, dtype=flat.dtype)
        return communicator.add_in_place(name, flat)

    def deliver(self, used: Iterable[bool]) -> None:
        for parameter, part, is_used in zip(self.parameters, self.parts, used):
            if is_used:
                dtype = (parameter if parameter._grad is None else parameter._grad).dtype
                gradient = silenced().run(part.astype, dtype.numpy, copy=False)
                parameter._grad = wrap(on_device(gradient, parameter._data.device))
        self.parts = []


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

    All ranks send the same buckets in the same order, whichever gradients they computed.
    """

    def __init__(
        self, parameters: Sequence[Tensor], communicator: Communicator, limit: float, last_limit: float
    ) -> None:
        self.parameters, self._limits = parameters, (limit, last_limit)
        self.serial, self.is_paused = next(_serials), False
        self._communicator = communicator

    def begin(self) -> None:
        """Make the buckets anew, since parameters may have been frozen or unfrozen since the last pass."""
        self._buckets = in_buckets([p for p in self.parameters if p._tracked], *self._limits)
        self._bucket_of = {id(p): n for n, bucket in enumerate(self._buckets) for p in bucket.parameters}
        self._awaited = [set(map(id, bucket.parameters)) for bucket in self._buckets]
        self._is_stale = [False] * len(self._buckets)
        self._transfers: list[Transfer] = []

    def arrived(self, parameter: Tensor) -> None:
        """Send, in order, each bucket whose gradients are all there."""
        if self.is_paused:
            return
        number = self._bucket_of[id(parameter)]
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
        has_gradient = [p._grad is not None for bucket in self._buckets for p in bucket.parameters]
        votes = np.array(self._is_stale + has_gradient, np.int32)
        for transfer in (*self._transfers, self._communicator.add_in_place("DataParallel's count", votes)):
            transfer.wait()
        for number in np.flatnonzero(votes[: len(self._buckets)]).tolist():
            self._send(number).wait()
        used = iter(votes[len(self._buckets) :] > 0)
        for bucket in self._buckets:
            bucket.deliver(itertools.islice(used, len(bucket.parameters)))

    def _send(self, number: int) -> Transfer:
        return self._buckets[number].send(self._communicator, f"DataParallel bucket {number}")
