"""One copy of a model on each rank, kept equal by averaging their gradients."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary, finalize

from paddle.distributed.communication import broadcast, get_group
from paddle.distributed.communication.group import Group
from paddle.nn import Embedding, Layer
from paddlewheel.ranks.communicator import Communicator
from paddlewheel.ranks.gradients import GradientAverager
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.tensor.observers import observers
from paddlewheel.tensor.tensor import Tensor

_MEGABYTE = 2**20
_averagers: WeakKeyDictionary[DataParallel, GradientAverager] = WeakKeyDictionary()
"""Kept apart from the layers, since `to_static` guards all that a layer refers to."""


class DataParallel(Layer):
    """Gives `layers` the state of the group's first rank, and has each backward pass average its gradients.

    The buffer sizes are those of the buckets, in megabytes. Unused parameters are always allowed for, so
    `find_unused_parameters` is a hint.
    """

    def __init__(
        self,
        layers: Layer,
        strategy: None = None,
        comm_buffer_size: float = 25,
        last_comm_buffer_size: float = 1,
        find_unused_parameters: bool = False,
        group: Group | None = None,
    ) -> None:
        if not isinstance(layers, Layer):
            raise InvalidType(f"needs a Layer, but got {type(layers).__name__}", "DataParallel")
        if strategy is not None:
            raise Unimplemented("`strategy` is not supported; choose the ranks with `group`", "DataParallel")
        super().__init__(f"{layers.full_name()}_data_parallel")
        self._layers, self.group = layers, group or get_group()
        self.find_unused_parameters = find_unused_parameters
        if not self.group.is_member():
            raise InvalidArgument(f"this rank is not in the group {self.group.ranks}", "DataParallel")
        if self.group.nranks > 1:
            broadcast_state(layers, self.group)
            parameters = [p for p in layers.parameters() if p.dtype.is_inexact and _is_replicated(p)]
            sparse = {id(x.weight) for x in layers.sublayers(True) if isinstance(x, Embedding) and x._sparse}
            tables = [p for p in parameters if id(p) in sparse]
            limits = comm_buffer_size * _MEGABYTE, last_comm_buffer_size * _MEGABYTE
            # The buckets get a communicator of their own, since each rank sends them at different points
            # among its other collectives.
            communicator = Communicator(self.group.ranks)
            _averagers[self] = averager = GradientAverager(parameters, communicator, *limits, tables)
            finalize(averager, communicator.close).atexit = False
            observers.update(dict.fromkeys(map(id, parameters), averager))

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self._layers(*inputs, **kwargs)

    @contextmanager
    def no_sync(self) -> Iterator[None]:
        """Backward passes in this block add up gradients locally; the next one outside averages the sums."""
        if (averager := _averagers.get(self)) is None:
            yield
            return
        before, averager.is_paused = averager.is_paused, True
        try:
            yield
        finally:
            averager.is_paused = before

    def scale_loss(self, loss: Tensor) -> Tensor:
        """`loss` itself, since the gradients are averaged."""
        return loss

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Tensor]:
        """The wrapped layer's state dict, so a checkpoint fits with or without the wrapper."""
        return self._layers.state_dict(*args, **kwargs)

    def set_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        """Load a state dict into the wrapped layer."""
        return self._layers.set_state_dict(*args, **kwargs)

    set_dict = load_dict = set_state_dict

    def __getstate__(self) -> object:
        if self in _averagers:
            raise InvalidType("a copy would not be kept in step; copy the wrapped layer", "DataParallel")
        return super().__getstate__()


def broadcast_state(layer: Layer, group: Group) -> None:
    """Give all ranks the parameters and buffers of the first."""
    for tensor in filter(_is_replicated, (*layer.parameters(), *layer.buffers())):
        broadcast(tensor, group.ranks[0], group)


def _is_replicated(tensor: Tensor) -> bool:
    """Not a sparse one, whose entries may differ in number from rank to rank."""
    is_local = getattr(tensor, "no_sync", False) or getattr(tensor, "is_distributed", False)
    return not (is_local or tensor.is_sparse())
