"""One copy of a model on each rank, kept equal by averaging their gradients."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from weakref import WeakKeyDictionary, finalize

from paddle.distributed.communication import broadcast, get_group
from paddle.distributed.communication.group import Group
from paddle.distributed.communication.tasks import communicator_of
from paddle.distributed.layer_wrapper import LayerWrapper
from paddle.nn import Embedding, Layer
from paddlewheel.ranks.communicator import Communicator
from paddlewheel.ranks.gradients import GradientAverager
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.tensor.observers import observers
from paddlewheel.tensor.tensor import Tensor

_MEGABYTE = 2**20
BUCKET_BYTES = 32 * _MEGABYTE
_averagers: WeakKeyDictionary[DataParallel, GradientAverager] = WeakKeyDictionary()
"""Kept apart from the layers, since `to_static` guards all that a layer refers to."""


class DataParallel(LayerWrapper):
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
        if strategy is not None:
            raise Unimplemented("`strategy` is not supported; choose the ranks with `group`", "DataParallel")
        super().__init__(layers, "data_parallel")
        self.group = group or get_group()
        self.find_unused_parameters = find_unused_parameters
        if not self.group.is_member():
            raise InvalidArgument(f"this rank is not in the group {self.group.ranks}", "DataParallel")
        if self.group.nranks > 1:
            broadcast_state(layers, self.group, is_model_parallel=True)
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

    def __getstate__(self) -> object:
        if self in _averagers:
            raise InvalidType("a copy would not be kept in step; copy the wrapped layer", "DataParallel")
        return super().__getstate__()


def average_gradients(
    parameters: Iterable[Tensor], group: Group | None, bucket_size: int = BUCKET_BYTES
) -> None:
    """Replace each gradient by its mean over the ranks of `group`. One that a rank lacks counts as zero."""
    if (ranks := communicator_of(group)).size > 1:
        averager = GradientAverager(
            [p for p in parameters if p.dtype.is_inexact], ranks, bucket_size, bucket_size
        )
        averager.begin()
        averager.finish()


def sync_params_buffers(
    model: Layer,
    comm_group: Group | None = None,
    src_rank: int = 0,
    is_model_parallel: bool = False,
    fuse_params: bool = True,
) -> None:
    """Give all ranks the parameters and buffers of `src_rank`, except those marked `no_sync`.

    With `is_model_parallel`, each rank also keeps its parts of split tensors. `fuse_params` is a hint.
    """
    _broadcast_replicated((*model.parameters(), *model.buffers()), comm_group, src_rank, is_model_parallel)


def broadcast_state(model: Layer, group: Group, is_model_parallel: bool = False) -> None:
    """`sync_params_buffers` from the group's first rank."""
    if group.nranks > 1:
        sync_params_buffers(model, group, group.ranks[0], is_model_parallel)


def broadcast_from_first(tensors: Sequence[Tensor], *groups: Group) -> None:
    """Give the ranks of each group the first one's values of `tensors`, except those marked `no_sync`."""
    for group in groups:
        if group.nranks > 1:
            _broadcast_replicated(tensors, group, group.ranks[0], is_model_parallel=False)


def _broadcast_replicated(
    tensors: Iterable[Tensor], group: Group | None, src: int, is_model_parallel: bool
) -> None:
    for tensor in tensors:
        if _is_replicated(tensor, is_model_parallel):
            broadcast(tensor, src, group)


def _is_replicated(tensor: Tensor, is_model_parallel: bool = True) -> bool:
    """Not a sparse one, whose entries may differ in number from rank to rank."""
    is_part = is_model_parallel and getattr(tensor, "is_distributed", False)
    is_local = is_part or getattr(tensor, "no_sync", False)
    return not (is_local or tensor.is_sparse())
