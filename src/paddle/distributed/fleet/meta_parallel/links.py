"""Messages from one pipeline stage to the next."""

from __future__ import annotations

import pickle
from collections import deque
from typing import Any
from weakref import finalize

import numpy as np

from paddle.distributed.communication.group import Group
from paddlewheel.capture.structure import tree_leaves, tree_map
from paddlewheel.ir.graph import Array
from paddlewheel.ranks.communicator import Communicator
from paddlewheel.ranks.transfer import Transfer
from paddlewheel.tensor.tensor import Tensor, read, wrap_on_device


class _Announced:
    """Stands in a message's header for a tensor that follows it."""

    def __init__(self, tensor: Tensor) -> None:
        self.type, self.stop_gradient = tensor.tensor_type, tensor.stop_gradient


class Link:
    """Carries tensors, in tuples, lists or dicts of any shape, one way round a group's ranks.

    Sending does not wait for the receiver. Each message describes itself, so shapes may change at any time.
    """

    def __init__(self, group: Group, direction: int) -> None:
        self._ranks = ranks = Communicator(group.ranks)  # its own, so that messages keep their order
        self._receiver, self._sender = ((ranks.rank + x) % ranks.size for x in (direction, -direction))
        self._sending: deque[Transfer] = deque()
        self._arrived: deque[Array] = deque()
        finalize(self, ranks.close).atexit = False

    def send(self, value: Any) -> None:
        header = tree_map(lambda x: _Announced(x) if isinstance(x, Tensor) else x, value)
        data = np.frombuffer(pickle.dumps(header), np.uint8)
        for array in (np.array(data.size), data, *map(read, tensors_in(value))):
            if self._ranks.size == 1:
                self._arrived.append(array.copy())
            else:
                self._sending.append(self._ranks.send(array, self._receiver))
        while self._sending and self._sending[0].is_completed():
            self._sending.popleft()

    def receive(self) -> Any:
        """The next value. Its tensors are leaves, with the `stop_gradient` that they had."""
        size = self._next(np.array(0))
        return tree_map(self._filled, pickle.loads(self._next(np.empty(size, np.uint8)).data))

    def flush(self) -> None:
        """Wait until all that was sent has left."""
        while self._sending:
            self._sending.popleft().wait()

    def clear_meta_cache(self) -> None:
        """Toolkits call this before shapes change. It is a hint."""

    def _filled(self, leaf: Any) -> Any:
        if not isinstance(leaf, _Announced):
            return leaf
        tensor = wrap_on_device(self._next(np.empty(leaf.type.dims, leaf.type.dtype.numpy)))
        tensor.stop_gradient = leaf.stop_gradient
        return tensor

    def _next(self, like: Array) -> Array:
        if self._ranks.size > 1:
            self._ranks.receive(like, self._sender, self._arrived.append).wait()
        return self._arrived.popleft()


def tensors_in(value: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, Tensor)]
