"""Exchanges of tensors in which all ranks of a group take part.

`src` and `dst` are ranks of the job. Without `sync_op`, the inputs are copied at once, and the results are in
place after the task's `wait()`. With tensors on the GPU, a call always waits for the other ranks to make it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate

from paddle._arguments import require_tensors
from paddle.distributed.communication.group import Group, id_of
from paddle.distributed.communication.tasks import for_members, member, run
from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ops.creation.constants import zeros_like
from paddlewheel.ops.distributed import collectives as ops
from paddlewheel.ops.shape.views import detach, narrow
from paddlewheel.ranks.communicator import ring
from paddlewheel.ranks.reduction import ReduceOp, checked_op
from paddlewheel.ranks.transfer import Transfer
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor, on_device_of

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
    ops.barrier(id_of(group))


@for_members
def all_reduce(
    tensor: Tensor, op: int = ReduceOp.SUM, group: Group | None = None, sync_op: bool = True
) -> Transfer:
    """Replace `tensor` by the combination of all ranks' tensors."""
    return run(ops.all_reduce, (tensor, id_of(group), _checked(op, tensor)), [tensor], sync_op)


@for_members
def reduce(
    tensor: Tensor, dst: int, op: int = ReduceOp.SUM, group: Group | None = None, sync_op: bool = True
) -> Transfer:
    """As `all_reduce`, but only the tensor of `dst` changes."""
    ranks = ring(id_of(group))
    root = member(ranks, dst)
    outputs = [tensor] if ranks.rank == root else []
    return run(ops.reduce, (tensor, id_of(group), root, _checked(op, tensor)), outputs, sync_op)


@for_members
def broadcast(tensor: Tensor, src: int, group: Group | None = None, sync_op: bool = True) -> Transfer:
    """Replace `tensor` by that of `src`."""
    require_tensors("broadcast", tensor=tensor)
    ranks = ring(id_of(group))
    root = member(ranks, src)
    return run(ops.broadcast, (tensor, id_of(group), root), [] if ranks.rank == root else [tensor], sync_op)


@for_members
def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: Group | None = None, sync_op: bool = True
) -> Transfer:
    """Fill `tensor_list`, which is empty or has a tensor for each rank, with all ranks' tensors."""
    require_tensors("all_gather", tensor=tensor)
    outputs = _outputs(tensor_list, [tensor] * len(_everyone(group)), "tensor_list")
    return run(ops.all_gather_list, (tensor, id_of(group), "all_gather"), outputs, sync_op)


@for_members
def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
) -> Transfer:
    """As `all_gather`, but only `dst` gets the tensors."""
    require_tensors("gather", tensor=tensor)
    ranks = ring(id_of(group))
    root = member(ranks, dst)
    outputs = _outputs(gather_list, [tensor] * ranks.size, "gather_list") if ranks.rank == root else []
    route = (root,), tuple(range(len(outputs))), f"gather to {dst}"
    return run(ops.exchange, ([tensor], outputs, id_of(group), *route), outputs, sync_op)


@for_members
def scatter(
    tensor: Tensor,
    tensor_list: Sequence[Tensor] | None = None,
    src: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
) -> Transfer:
    """Replace `tensor` by this rank's entry in the `tensor_list` of `src`."""
    require_tensors("scatter", tensor=tensor)
    ranks = ring(id_of(group))
    root = member(ranks, src)
    outgoing = _one_each(tensor_list, ranks.size, "tensor_list") if ranks.rank == root else []
    route = tuple(range(len(outgoing))), (root,), f"scatter from {src}"
    return run(ops.exchange, (outgoing, [tensor], id_of(group), *route), [tensor], sync_op)


@for_members
def reduce_scatter(
    tensor: Tensor,
    tensor_list: Sequence[Tensor],
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
) -> Transfer:
    """Replace `tensor` by the combination of this rank's entries in all ranks' `tensor_list`."""
    op, parts = _checked(op, tensor), _one_each(tensor_list, len(_everyone(group)), "tensor_list")
    _require_types(parts, [tensor] * len(parts), "tensor_list")
    return run(ops.reduce_scatter_list, (parts, id_of(group), op), [tensor], sync_op)


@for_members
def alltoall(
    out_tensor_list: list[Tensor],
    in_tensor_list: Sequence[Tensor],
    group: Group | None = None,
    sync_op: bool = True,
) -> Transfer:
    """Send each rank its entry of `in_tensor_list`. An empty `out_tensor_list` gets tensors like those."""
    everyone = _everyone(group)
    outgoing = _one_each(in_tensor_list, len(everyone), "in_tensor_list")
    given = out_tensor_list or _outputs(out_tensor_list, outgoing, "out_tensor_list")
    outputs = _one_each(given, len(everyone), "out_tensor_list")
    return run(
        ops.exchange, (outgoing, outputs, id_of(group), everyone, everyone, "alltoall"), outputs, sync_op
    )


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
    inputs, outputs = parts_of(in_tensor, group, in_split_sizes), parts_of(out_tensor, group, out_split_sizes)
    route = _everyone(group), _everyone(group), "alltoall_single"
    return run(ops.exchange, (inputs, outputs, id_of(group), *route), outputs, sync_op)


def parts_of(tensor: Tensor, group: Group | None, sizes: Sequence[int] | None = None) -> list[Tensor]:
    """Views of parts of the first axis, one for each rank. They are equal by default."""
    require_tensors("alltoall_single", tensor=tensor)
    count, rows = len(_everyone(group)), tensor.dims[0] if tensor.ndim else -1
    given = [*map(int, sizes)] if sizes is not None and len(sizes) else [rows // count] * count
    if len(given) != count or sum(given) != rows or min(given) < 0:
        raise InvalidArgument(f"cannot split shape {list(tensor.dims)} into {given} for {count} ranks")
    whole = detach(tensor)
    return [narrow(whole, 0, start, size) for start, size in zip(accumulate(given, initial=0), given)]


def _get_reduce_op(reduce_op: int, func_name: str = "") -> ReduceOp:
    """Toolkits call this for the form of a ReduceOp that a `process_group` takes, which is the same."""
    return ReduceOp(reduce_op)


def _everyone(group: Group | None) -> tuple[int, ...]:
    return tuple(range(ring(id_of(group)).size))


def _checked(op: int, tensor: Tensor) -> int:
    require_tensors("reduce", tensor=tensor)
    return int(checked_op(op, tensor.dtype))


def _one_each(tensors: Sequence[Tensor] | None, count: int, name: str) -> list[Tensor]:
    if not isinstance(tensors, list | tuple) or not all(isinstance(x, Tensor) for x in tensors):
        raise InvalidType(f"`{name}` must be a list of Tensors, but got {tensors!r:.60}")
    if len(tensors) != count:
        raise InvalidArgument(f"`{name}` needs a tensor for each of {count} ranks, but has {len(tensors)}")
    return list(tensors)


def _outputs(tensors: list[Tensor] | None, like: Sequence[Tensor], name: str) -> list[Tensor]:
    """The tensors to write to. An empty list gets new ones, as does one that repeats a tensor."""
    if isinstance(tensors, list) and len(set(map(id, tensors))) < max(len(tensors), 1):
        with on_device_of(like[0]):
            tensors[:] = map(zeros_like, like)
    outputs = _one_each(tensors, len(like), name)
    _require_types(outputs, like, name)
    return outputs


def _require_types(tensors: Iterable[Tensor], like: Iterable[Tensor], name: str) -> None:
    for given, needed in zip(tensors, like):
        if given.dtype is not needed.dtype or shapes_differ(given.dims, needed.dims):
            found, wanted = (f"{x.dtype.label}{list(x.dims)}" for x in (given, needed))
            raise InvalidArgument(f"`{name}` has a tensor of {found}, but needs {wanted}")
