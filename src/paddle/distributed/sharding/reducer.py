"""Sending each gradient to the ranks that update its parameter, while the backward pass goes on."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from paddle.distributed.communication.group import Group
from paddle.distributed.data_parallel import average_gradients
from paddle.distributed.sharding.shards import Shard
from paddlewheel.ops.casting import as_type, as_wide
from paddlewheel.ops.creation.constants import full
from paddlewheel.ranks.communicator import ring
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.context import context
from paddlewheel.tensor.observers import observers, serials
from paddlewheel.tensor.row_sparse import add_gradients, as_dense
from paddlewheel.tensor.tensor import Tensor


class GradientReducer:
    """An observer of backward passes, after which a rank has the mean gradients of its shards, and no others.

    All ranks reduce all gradients, last parameter first, whichever they computed. A gradient is freed once it
    and all before it in that order have arrived.
    """

    def __init__(self, shards: Sequence[Shard], group: Group, dp_group: Group | None) -> None:
        self._shards = [shard for shard in reversed(shards) if shard.parameter.dtype.is_inexact]
        self._group, self._dp_group, self.serial = group, dp_group, next(serials)
        if any(id(shard.parameter) in observers for shard in self._shards):
            raise InvalidArgument("the model is sharded already, or is in a DataParallel", "sharding")
        observers.update({id(shard.parameter): self for shard in self._shards})

    def begin(self) -> None:
        """Set aside the means from earlier passes, so that they are not averaged again."""
        self._queue = [shard for shard in self._shards if not shard.parameter.stop_gradient]
        self._sent = 0
        self._arrived: set[Tensor] = set()
        self._earlier: dict[Shard, Tensor | None] = {}
        self._means: dict[Shard, Tensor] = {}
        for shard in self._shards:
            if shard.local is not None:
                shard.local.stop_gradient = shard.parameter.stop_gradient
        for shard in self._queue:
            if shard.local is not None:
                self._earlier[shard], shard.local._grad = shard.local._grad, None

    def arrived(self, parameter: Tensor) -> None:
        """Reduce, in order, the gradients that are there."""
        self._arrived.add(parameter)
        while self._sent < len(self._queue) and self._queue[self._sent].parameter in self._arrived:
            self._reduce(self._queue[self._sent])
            self._sent += 1

    def finish(self) -> None:
        """Reduce the rest, and what a nested pass has added since. A gradient that no rank has stays None."""
        for shard in self._queue[self._sent :]:
            self._reduce(shard)
        parameters = [shard.parameter for shard in self._queue]
        votes = np.array([[x in self._arrived, x._grad is not None] for x in parameters], np.int32)
        ring(self._group.id).add_in_place("sharding's count", votes.reshape(-1)).wait()
        for shard, (is_used, is_stale) in zip(self._queue, votes):
            if is_stale:
                self._reduce(shard)
            if shard.local is not None:
                earlier, mean = self._earlier.pop(shard), self._means.pop(shard)
                shard.local._grad = _added(earlier, mean) if is_used else earlier
        if self._dp_group is not None:
            average_gradients([x.local for x in self._queue if x.local is not None], self._dp_group)

    def _reduce(self, shard: Shard) -> None:
        parameter = shard.parameter
        gradient, parameter._grad = parameter._grad, None
        with context.using(grad_enabled=False, device=shard.device):
            gradient = full(parameter.dims, 0, parameter.dtype) if gradient is None else as_dense(gradient)
            mean = shard.reduce(as_wide(gradient))  # ranks must agree on a dtype, whatever gradient they have
            if shard.local is not None:
                self._means[shard] = _added(self._means.get(shard), as_type(mean, gradient.dtype))


def _added(earlier: Tensor | None, gradient: Tensor) -> Tensor:
    return gradient if earlier is None else add_gradients(earlier, gradient)
