"""Tensors from one rank to another. Messages between two ranks arrive in order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from paddle._arguments import require_tensors
from paddle.distributed.communication.group import Group, id_of
from paddle.distributed.communication.tasks import for_members, member, run
from paddlewheel.ops.distributed import collectives as ops
from paddlewheel.ranks.communicator import ring
from paddlewheel.ranks.transfer import Transfer
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.mode import require_eager
from paddlewheel.tensor.tensor import Tensor

__all__ = ["P2POp", "batch_isend_irecv", "irecv", "isend", "recv", "send"]


@for_members
def send(tensor: Tensor, dst: int = 0, group: Group | None = None, sync_op: bool = True) -> Transfer:
    """Send `tensor` to the rank `dst` of the job."""
    require_tensors("send", tensor=tensor)
    _break_unless(sync_op)
    return run(ops.send, (tensor, id_of(group), _peer(group, dst)), [], sync_op)


@for_members
def recv(tensor: Tensor, src: int | None = 0, group: Group | None = None, sync_op: bool = True) -> Transfer:
    """Replace `tensor` by the next that `src` sends, which must have its shape and dtype."""
    require_tensors("recv", tensor=tensor)
    _break_unless(sync_op)
    return run(ops.receive, (tensor, id_of(group), _peer(group, src)), [tensor], sync_op)


def isend(tensor: Tensor, dst: int, group: Group | None = None) -> Transfer | None:
    """Start a `send`, and give its task."""
    return send(tensor, dst, group, sync_op=False)


def irecv(tensor: Tensor, src: int | None = None, group: Group | None = None) -> Transfer | None:
    """Start a `recv`, and give its task. `src` is needed."""
    return recv(tensor, src, group, sync_op=False)


@dataclass(eq=False)
class P2POp:
    """A call of `isend` or `irecv`, for `batch_isend_irecv`."""

    op: Callable[..., Any]
    tensor: Tensor
    peer: int
    group: Group | None = None

    def __post_init__(self) -> None:
        if self.op not in (isend, irecv):
            raise InvalidArgument(f"`op` must be isend or irecv, but got {self.op!r}", "P2POp")


def batch_isend_irecv(p2p_op_list: Sequence[P2POp]) -> list[Transfer]:
    """Start all the calls, and give their tasks."""
    return [task for call in p2p_op_list if (task := call.op(call.tensor, call.peer, call.group))]


def _peer(group: Group | None, rank: int | None) -> int:
    communicator = ring(id_of(group))
    if (peer := member(communicator, rank)) == communicator.rank:
        raise InvalidArgument(f"rank {rank} cannot exchange messages with itself")
    return peer


def _break_unless(sync_op: bool) -> None:
    """A recorded message waits for its peer, so two ranks that both send first would wait for ever."""
    if not sync_op:
        require_eager("a message that is not waited for", "a static program can use `send` and `recv`")
