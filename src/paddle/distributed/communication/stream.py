"""The collectives in the form that also takes one tensor for a list, with the parts along its first axis.

All work shares one queue, so `use_calc_stream` is a hint.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from paddle.distributed.communication import collectives, messages
from paddle.distributed.communication.collectives import parts_of
from paddle.distributed.communication.group import Group
from paddle.distributed.communication.tasks import for_members
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.ranks.reduction import ReduceOp
from paddlewheel.ranks.transfer import Transfer
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "all_gather",
    "all_reduce",
    "alltoall",
    "alltoall_single",
    "broadcast",
    "gather",
    "recv",
    "reduce",
    "reduce_scatter",
    "scatter",
    "send",
]

Parts: TypeAlias = Tensor | list[Tensor]
Task: TypeAlias = Transfer | None


def _as_list(parts: Parts | None, group: Group | None, like: Tensor | None = None) -> Any:
    """A tensor's parts get the shape of `like`, so that it may be a stack of them or their concatenation."""
    if not isinstance(parts, Tensor):
        return parts
    views = parts_of(parts, group)
    return [reshape_to(view, like.dims) for view in views] if isinstance(like, Tensor) else views


def all_reduce(
    tensor: Tensor,
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    """As `distributed.all_reduce`."""
    return collectives.all_reduce(tensor, op, group, sync_op)


def reduce(
    tensor: Tensor,
    dst: int = 0,
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    """As `distributed.reduce`."""
    return collectives.reduce(tensor, dst, op, group, sync_op)


def broadcast(
    tensor: Tensor, src: int, group: Group | None = None, sync_op: bool = True, use_calc_stream: bool = False
) -> Task:
    """As `distributed.broadcast`."""
    return collectives.broadcast(tensor, src, group, sync_op)


@for_members
def all_gather(
    tensor_or_tensor_list: Parts,
    tensor: Tensor,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    """As `distributed.all_gather`."""
    return collectives.all_gather(_as_list(tensor_or_tensor_list, group, tensor), tensor, group, sync_op)


def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    """As `distributed.gather`."""
    return collectives.gather(tensor, gather_list, dst, group, sync_op)


@for_members
def scatter(
    tensor: Tensor,
    tensor_or_tensor_list: Parts | None = None,
    src: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    """As `distributed.scatter`."""
    return collectives.scatter(tensor, _as_list(tensor_or_tensor_list, group, tensor), src, group, sync_op)


@for_members
def reduce_scatter(
    tensor: Tensor,
    tensor_or_tensor_list: Parts,
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    """As `distributed.reduce_scatter`."""
    return collectives.reduce_scatter(
        tensor, _as_list(tensor_or_tensor_list, group, tensor), op, group, sync_op
    )


@for_members
def alltoall(
    out_tensor_or_tensor_list: Parts,
    in_tensor_or_tensor_list: Parts,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    """As `distributed.alltoall`."""
    outputs, inputs = _as_list(out_tensor_or_tensor_list, group), _as_list(in_tensor_or_tensor_list, group)
    return collectives.alltoall(outputs, inputs, group, sync_op)


def alltoall_single(
    out_tensor: Tensor,
    in_tensor: Tensor,
    out_split_sizes: Sequence[int] | None = None,
    in_split_sizes: Sequence[int] | None = None,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    """As `distributed.alltoall_single`, which has the sizes in the other order."""
    return collectives.alltoall_single(out_tensor, in_tensor, in_split_sizes, out_split_sizes, group, sync_op)


def send(
    tensor: Tensor,
    dst: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    """As `distributed.send`."""
    return messages.send(tensor, dst, group, sync_op)


def recv(
    tensor: Tensor,
    src: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    """As `distributed.recv`."""
    return messages.recv(tensor, src, group, sync_op)


@dataclass(frozen=True)
class ProcessGroup:
    """`Group.process_group`, with those of Paddle's methods that toolkits call."""

    _group: Group

    def all_gather(self, tensor: Tensor, out: Parts, sync_op: bool = True) -> Task:
        """As the function, but the result comes second."""
        return all_gather(out, tensor, self._group, sync_op)

    def all_reduce(self, tensor: Tensor, op: int = ReduceOp.SUM, sync_op: bool = True) -> Task:
        """As the function."""
        return all_reduce(tensor, op, self._group, sync_op)

    all_reduce_on_calc_stream = all_reduce
