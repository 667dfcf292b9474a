"""Ops that the ranks of a group run together. They have an effect, so no pass drops or reorders them.

Ranks are numbered within the group `ring_id`. For the gradients, the loss is the sum of all ranks' losses.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.op import Effect, Op
from paddlewheel.ops.creation.constants import or_zeros, zeros_like
from paddlewheel.ops.shape.concat_split import concat, split_with_num
from paddlewheel.ranks.communicator import Deliver, DeliverEach, ring
from paddlewheel.ranks.reduction import ReduceOp, checked_op
from paddlewheel.ranks.transfer import Transfer
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.devices import on_device
from paddlewheel.tensor.dispatch import composite, primitive, primitive_of_several
from paddlewheel.tensor.tensor import Tensor

Start = Callable[..., Transfer]
Gradients = Sequence[Tensor | None]

starts: dict[Op[..., Any], Start] = {}
"""How to start each primitive without waiting. After `deliver` and `sync`, it takes the op's arguments."""


def _starts(op: Op[..., Any], otherwise: Callable[..., Any] = lambda *args: []) -> Callable[[Start], Start]:
    """Register a start, and a kernel that waits for it. If nothing arrives, `otherwise` gives the result."""

    def register(start: Start) -> Start:
        @op.kernel
        def _(*args: Any) -> Any:
            arrived: list[Any] = []
            start(arrived.append, True, *args).wait()
            results = arrived[0] if arrived else otherwise(*args)
            return results[0] if isinstance(results, list) and len(results) == 1 else results

        return starts.setdefault(op, start)

    return register


def _unchanged(x: Array, *attributes: int) -> Array:
    return x.copy()


def _share(g: Tensor, ring_id: int, reduce_type: int) -> Tensor:
    """The gradient of one rank's term in a reduction."""
    if reduce_type not in (ReduceOp.SUM, ReduceOp.AVG):
        raise Unimplemented("only a sum or an average over ranks has a gradient")
    return g if reduce_type == ReduceOp.SUM else g / ring(ring_id).size


def _require_members(ring_id: int, *ranks: int) -> None:
    if not all(0 <= rank < ring(ring_id).size for rank in ranks):
        raise InvalidArgument(f"the group has {ring(ring_id).size} ranks, and so not {list(ranks)}")


def _require_size(ring_id: int, nranks: int) -> None:
    if nranks != ring(ring_id).size:
        raise InvalidArgument(f"the group has {ring(ring_id).size} ranks, not {nranks}")


@primitive(effects=Effect.STATE)
def all_reduce(x: Tensor, ring_id: int = 0, reduce_type: int = 0) -> TensorType:
    """The ranks' tensors, combined by a ReduceOp."""
    checked_op(reduce_type, x.dtype)
    return x.tensor_type


@_starts(all_reduce)
def _(deliver: Deliver, sync: bool, x: Array, ring_id: int, reduce_type: int) -> Transfer:
    return ring(ring_id).reduce(x, ReduceOp(reduce_type), None, deliver, sync)


@all_reduce.gradient
def _(g: Tensor, out: Tensor, x: Tensor, ring_id: int, reduce_type: int) -> Tensor:
    return all_reduce(_share(g, ring_id, reduce_type), ring_id)


@primitive(effects=Effect.STATE)
def reduce(x: Tensor, ring_id: int = 0, root_id: int = 0, reduce_type: int = 0) -> TensorType:
    """As `all_reduce` on the rank `root_id`. The others get their own `x`."""
    _require_members(ring_id, root_id)
    checked_op(reduce_type, x.dtype)
    return x.tensor_type


@_starts(reduce, _unchanged)
def _(deliver: Deliver, sync: bool, x: Array, ring_id: int, root_id: int, reduce_type: int) -> Transfer:
    return ring(ring_id).reduce(x, ReduceOp(reduce_type), root_id, deliver, sync)


@reduce.gradient
def _(g: Tensor, out: Tensor, x: Tensor, ring_id: int, root_id: int, reduce_type: int) -> Tensor:
    from_root = broadcast(_share(g, ring_id, reduce_type), ring_id, root_id)
    return from_root if ring(ring_id).rank == root_id else from_root + g


@primitive(effects=Effect.STATE)
def broadcast(x: Tensor, ring_id: int = 0, root: int = 0) -> TensorType:
    """The tensor of the rank `root`."""
    _require_members(ring_id, root)
    return x.tensor_type


@_starts(broadcast, _unchanged)
def _(deliver: Deliver, sync: bool, x: Array, ring_id: int, root: int) -> Transfer:
    return ring(ring_id).broadcast(x, root, deliver, sync)


@broadcast.gradient
def _(g: Tensor, out: Tensor, x: Tensor, ring_id: int, root: int) -> Tensor:
    # The other ranks must take part too. Plain zeros would leave their exchange as dead code.
    return reduce(g, ring_id, root) * int(ring(ring_id).rank == root)


@primitive_of_several(internal=True, effects=Effect.STATE)
def all_gather_list(x: Tensor, ring_id: int, name: str = "all_gather") -> tuple[TensorType, ...]:
    """The tensor of each rank. All must give the same `name`."""
    return (x.tensor_type,) * ring(ring_id).size


@_starts(all_gather_list)
def _(deliver: DeliverEach, sync: bool, x: Array, ring_id: int, name: str) -> Transfer:
    return ring(ring_id).all_gather(name, x, deliver, sync)


@all_gather_list.gradient
def _(g: Gradients, out: Sequence[Tensor], x: Tensor, ring_id: int, name: str) -> Tensor:
    return reduce_scatter_list([or_zeros(part, x) for part in g], ring_id)


@primitive(internal=True, effects=Effect.STATE)
def reduce_scatter_list(parts: Sequence[Tensor], ring_id: int, reduce_type: int = 0) -> TensorType:
    """The combination of this rank's entry in all ranks' `parts`."""
    _require_size(ring_id, len(parts))
    checked_op(reduce_type, parts[0].dtype)
    if any(x.dtype is not parts[0].dtype or shapes_differ(x.dims, parts[0].dims) for x in parts):
        raise InvalidArgument("the parts must have one shape and dtype")
    return parts[0].tensor_type


@_starts(reduce_scatter_list)
def _(deliver: Deliver, sync: bool, parts: Sequence[Array], ring_id: int, reduce_type: int) -> Transfer:
    parts = [on_device(x, parts[0].device) for x in parts]
    return ring(ring_id).reduce_scatter(parts, ReduceOp(reduce_type), deliver, sync)


@reduce_scatter_list.gradient
def _(g: Tensor, out: Tensor, parts: Sequence[Tensor], ring_id: int, reduce_type: int) -> list[Gradients]:
    return [all_gather_list(_share(g, ring_id, reduce_type), ring_id)]


@primitive_of_several(internal=True, effects=Effect.STATE)
def exchange(
    outgoing: Sequence[Tensor],
    like: Sequence[Tensor],
    ring_id: int,
    receivers: tuple[int, ...],
    senders: tuple[int, ...],
    name: str,
) -> tuple[TensorType, ...]:
    """Send `outgoing` to `receivers`, and get tensors of the types of `like` from `senders`.

    Gather, scatter and all-to-all are its cases. `name` tells which, and must be the same on all ranks.
    """
    _require_members(ring_id, *receivers, *senders)
    return tuple(x.tensor_type for x in like)


@_starts(exchange)
def _(deliver: DeliverEach, sync: bool, outgoing: Any, like: Any, ring_id: int, *route: Any) -> Transfer:
    receivers, senders, name = route
    return ring(ring_id).exchange(
        name, dict(zip(receivers, outgoing)), dict(zip(senders, like)), deliver, sync
    )


@exchange.gradient
def _(g: Gradients, out: Any, outgoing: Any, like: Any, ring_id: int, *route: Any) -> list[Gradients]:
    receivers, senders, name = route
    return [exchange([*map(or_zeros, g, like)], outgoing, ring_id, senders, receivers, name)]


@primitive_of_several(internal=True, effects=Effect.STATE)
def send(x: Tensor, ring_id: int, peer: int) -> tuple[TensorType, ...]:
    """Send `x` to a rank that calls `receive`."""
    _require_members(ring_id, peer)
    return ()


@_starts(send)
def _(deliver: Deliver, sync: bool, x: Array, ring_id: int, peer: int) -> Transfer:
    return ring(ring_id).send(x, peer)


@primitive(internal=True, effects=Effect.STATE, gradient_rule=lambda g, out, like, *_: zeros_like(like))
def receive(like: Tensor, ring_id: int, peer: int) -> TensorType:
    """The next tensor that `peer` sends, which must have the type of `like`."""
    _require_members(ring_id, peer)
    return like.tensor_type


@_starts(receive)
def _(deliver: Deliver, sync: bool, like: Array, ring_id: int, peer: int) -> Transfer:
    # Messages go by way of the CPU, but a result must be where its operand is.
    return ring(ring_id).receive(like, peer, lambda array: deliver(on_device(array, like.device)))


@primitive_of_several(internal=True, effects=Effect.STATE)
def barrier(ring_id: int) -> tuple[TensorType, ...]:
    """Wait for all ranks to get here."""
    return ()


@_starts(barrier)
def _(deliver: Deliver, sync: bool, ring_id: int) -> Transfer:
    return ring(ring_id).barrier()


@composite(inline=True)
def all_gather(x: Tensor, ring_id: int = 0, nranks: int = 0) -> Tensor:
    """The ranks' tensors, joined along the first axis."""
    _require_size(ring_id, nranks)
    return concat(all_gather_list(x, ring_id))


@composite(inline=True)
def reduce_scatter(x: Tensor, ring_id: int = 0, nranks: int = 1) -> Tensor:
    """This rank's part, along the first axis, of the sum of the ranks' tensors."""
    return reduce_scatter_list(split_with_num(x, nranks, 0), ring_id)


@composite(inline=True)
def all_to_all(x: Tensor, ring_id: int = 0) -> Tensor:
    """This rank's part, along the first axis, of each rank's tensor."""
    everyone = tuple(range(ring(ring_id).size))
    parts = split_with_num(x, len(everyone), 0)
    return concat(exchange(parts, parts, ring_id, everyone, everyone, "alltoall"))
