"""Exchanges of tensors in which all ranks of a group take part.

`src` and `dst` are ranks of the job. Without `sync_op`, the inputs are copied at once, and the results are in
place after the task's `wait()`. With tensors on the GPU, a call always waits for the other ranks to make it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from paddle._arguments import require_tensors
from paddle.distributed.communication.group import Group
from paddle.distributed.communication.tasks import (
    array_of,
    communicator_of,
    for_members,
    member,
    store,
    task_for,
)
from paddlewheel.ir.graph import Array
from paddlewheel.ops import collectives as ops
from paddlewheel.ops.shape.views import detach, narrow
from paddlewheel.ranks.reduction import ReduceOp, checked_op
from paddlewheel.ranks.transfer import Transfer
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import on_device
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor, wrap

__all__ = [
    "all_gather",
    "all_reduce",
    "alltoall",
    "alltoall_single",
    "barrier",
    "broadcast",
    "gather",
    "reduce",
    "reduce_scatter",
    "scatter",
]


@for_members
def barrier(group: Group | None = None) -> None:
    """Wait for all ranks to get here."""
    communicator_of(group).barrier()


@for_members
def all_reduce(
    tensor: Tensor, op: int = ReduceOp.SUM, group: Group | None = None, sync_op: bool = True
) -> Transfer:
    """Replace `tensor` by the combination of all ranks' tensors."""
    require_tensors("all_reduce", tensor=tensor)
    op = checked_op(op, tensor.dtype)
    if sync_op:
        with context.using(grad_enabled=False, autocast=None):
            write(tensor, ops.all_reduce(tensor, 0 if group is None else group.id, int(op)))
        return Transfer("all_reduce")
    transfer = communicator_of(group).reduce(array_of(tensor), op, None, _into(tensor), sync_op)
    return task_for(transfer, sync_op, tensor)


@for_members
def reduce(
    tensor: Tensor, dst: int, op: int = ReduceOp.SUM, group: Group | None = None, sync_op: bool = True
) -> Transfer:
    """As `all_reduce`, but only the tensor of `dst` changes."""
    ranks, array = communicator_of(group), array_of(tensor)
    transfer = ranks.reduce(array, checked_op(op, tensor.dtype), member(ranks, dst), _into(tensor), sync_op)
    return task_for(transfer, sync_op, tensor)


@for_members
def broadcast(tensor: Tensor, src: int, group: Group | None = None, sync_op: bool = True) -> Transfer:
    """Replace `tensor` by that of `src`."""
    ranks = communicator_of(group)
    transfer = ranks.broadcast(array_of(tensor), member(ranks, src), _into(tensor), sync_op)
    return task_for(transfer, sync_op, tensor)


@for_members
def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: Group | None = None, sync_op: bool = True
) -> Transfer:
    """Fill `tensor_list`, which is empty or has a tensor for each rank, with all ranks' tensors."""
    ranks, array = communicator_of(group), array_of(tensor)
    outputs = _outputs(tensor_list, [array] * ranks.size, "tensor_list")
    return task_for(ranks.all_gather(array, _into_each(outputs), sync_op), sync_op, tensor, *outputs)


@for_members
def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
) -> Transfer:
    """As `all_gather`, but only `dst` gets the tensors."""
    ranks, array = communicator_of(group), array_of(tensor)
    root = member(ranks, dst)
    outputs = _outputs(gather_list, [array] * ranks.size, "gather_list") if ranks.rank == root else []
    like = dict(enumerate(map(array_of, outputs)))
    transfer = ranks.exchange(f"gather to {dst}", {root: array}, like, _into_each(outputs), sync_op)
    return task_for(transfer, sync_op, tensor, *outputs)


@for_members
def scatter(
    tensor: Tensor,
    tensor_list: Sequence[Tensor] | None = None,
    src: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
) -> Transfer:
    """Replace `tensor` by this rank's entry in the `tensor_list` of `src`."""
    ranks = communicator_of(group)
    root = member(ranks, src)
    outgoing = _by_rank(tensor_list, ranks.size, "tensor_list") if ranks.rank == root else {}
    like = {root: array_of(tensor)}
    transfer = ranks.exchange(f"scatter from {src}", outgoing, like, _into_each([tensor]), sync_op)
    return task_for(transfer, sync_op, tensor)


@for_members
def reduce_scatter(
    tensor: Tensor,
    tensor_list: Sequence[Tensor],
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
) -> Transfer:
    """Replace `tensor` by the combination of this rank's entries in all ranks' `tensor_list`."""
    ranks, like = communicator_of(group), array_of(tensor)
    parts = [on_device(x, like.device) for x in _by_rank(tensor_list, ranks.size, "tensor_list").values()]
    _require_types(parts, [like] * ranks.size, "tensor_list")
    op = checked_op(op, tensor.dtype)
    return task_for(ranks.reduce_scatter(parts, op, _into(tensor), sync_op), sync_op, tensor)


@for_members
def alltoall(
    out_tensor_list: list[Tensor],
    in_tensor_list: Sequence[Tensor],
    group: Group | None = None,
    sync_op: bool = True,
) -> Transfer:
    """Send each rank its entry of `in_tensor_list`. An empty `out_tensor_list` gets tensors like those."""
    ranks = communicator_of(group)
    outgoing = _by_rank(in_tensor_list, ranks.size, "in_tensor_list")
    outputs = [*(out_tensor_list or _outputs(out_tensor_list, [*outgoing.values()], "out_tensor_list"))]
    like = _by_rank(outputs, ranks.size, "out_tensor_list")
    transfer = ranks.exchange("alltoall", outgoing, like, _into_each(outputs), sync_op)
    return task_for(transfer, sync_op, *outputs)


@for_members
def alltoall_single(
    out_tensor: Tensor,
    in_tensor: Tensor,
    in_split_sizes: Sequence[int] | None = None,
    out_split_sizes: Sequence[int] | None = None,
    group: Group | None = None,
    sync_op: bool = True,
) -> Transfer:
    """`alltoall` on parts of the first axis, which are equal by default."""
    ranks = communicator_of(group)
    inputs, outputs = (
        _split(in_tensor, in_split_sizes, ranks.size),
        _split(out_tensor, out_split_sizes, ranks.size),
    )
    outgoing, like = (dict(enumerate(map(array_of, parts))) for parts in (inputs, outputs))
    transfer = ranks.exchange("alltoall_single", outgoing, like, _into_each(outputs), sync_op)
    return task_for(transfer, sync_op, out_tensor)


def _into(tensor: Tensor) -> Callable[[Array], None]:
    return functools.partial(store, tensor)


def _into_each(tensors: Sequence[Tensor]) -> Callable[[Iterable[Array]], None]:
    def deliver(arrays: Iterable[Array]) -> None:
        for tensor, array in zip(tensors, arrays):
            store(tensor, array)

    return deliver


def _by_rank(tensors: Sequence[Tensor] | None, count: int, name: str) -> dict[int, Array]:
    if not isinstance(tensors, list | tuple):
        raise InvalidType(f"`{name}` must be a list, but got {type(tensors).__name__}")
    if len(tensors) != count:
        raise InvalidArgument(f"`{name}` needs a tensor for each of {count} ranks, but has {len(tensors)}")
    return dict(enumerate(map(array_of, tensors)))


def _outputs(tensors: list[Tensor] | None, like: Sequence[Array], name: str) -> list[Tensor]:
    """The tensors to write to. An empty list gets new ones, as does one that repeats a tensor."""
    if isinstance(tensors, list) and len(set(map(id, tensors))) < max(len(tensors), 1):
        tensors[:] = [wrap(x.copy()) for x in like]
    _require_types(_by_rank(tensors, len(like), name).values(), like, name)
    return list(tensors or ())


def _require_types(arrays: Iterable[Array], like: Iterable[Array], name: str) -> None:
    for given, needed in zip(arrays, like):
        if (given.dtype, given.shape) != (needed.dtype, needed.shape):
            found, wanted = (f"{x.dtype.name}{list(x.shape)}" for x in (given, needed))
            raise InvalidArgument(f"`{name}` has a tensor of {found}, but needs {wanted}")


def _split(tensor: Tensor, sizes: Sequence[int] | None, count: int) -> list[Tensor]:
    """Views of parts of the first axis."""
    array = array_of(tensor)
    rows = array.shape[0] if array.ndim else -1
    sizes = sizes or [rows // count] * count
    if len(sizes) != count or sum(sizes) != rows or min(sizes) < 0:
        raise InvalidArgument(f"cannot split shape {list(array.shape)} into {list(sizes)} for {count} ranks")
    whole = detach(tensor)
    return [
        narrow(whole, 0, int(start), int(size)) for start, size in zip(accumulate(sizes, initial=0), sizes)
    ]
