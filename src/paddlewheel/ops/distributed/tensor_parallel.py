"""The exchanges of layers that are split over a group's ranks, as Megatron-LM defines them.

All ranks compute one and the same loss, and not terms of it. So the gradient of a tensor that all have is
whole on each, and the rules here differ from those in `collectives`. They come in pairs: each op of a pair is
the other's gradient.
"""

from __future__ import annotations

from typing import Any

from paddlewheel.ir.dims import Extent, differ, shapes_differ
from paddlewheel.ops.casting import as_type, as_wide, assign
from paddlewheel.ops.distributed.collectives import all_gather_list, all_reduce, reduce_scatter_list
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.gather import take_along_axis
from paddlewheel.ops.indexing.indices import as_index, checked_index
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.transcendental import exp, log
from paddlewheel.ops.rules import FLOAT, require_kind, require_rank, wrap_axis
from paddlewheel.ops.shape.concat_split import concat, stack, unstack
from paddlewheel.ops.shape.manipulation import unsqueeze
from paddlewheel.ops.shape.views import detach, narrow
from paddlewheel.ranks.communicator import ring
from paddlewheel.ranks.reduction import ReduceOp
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite(internal=True, gradient_rule=lambda g, out, x, ring_id: sum_over_ranks(g, ring_id))
def copy_to_ranks(x: Tensor, ring_id: int) -> Tensor:
    """`x` as the input of a computation of which each rank does a part."""
    return assign(x)


@composite(internal=True, gradient_rule=lambda g, out, x, ring_id: copy_to_ranks(g, ring_id))
def sum_over_ranks(x: Tensor, ring_id: int) -> Tensor:
    """The sum of the ranks' partial results."""
    return all_reduce(x, ring_id)


def _part(x: Tensor, ring_id: int, axis: int, rank: int) -> Tensor:
    axis, count = wrap_axis(axis, x.ndim), ring(ring_id).size
    if differ(x.dims[axis] % count, 0):
        raise InvalidArgument(f"axis {axis} of shape {list(x.dims)} cannot be divided among {count} ranks")
    size = x.dims[axis] // count
    return narrow(x, axis, rank * size, size)


@composite(internal=True, gradient_rule=lambda g, out, x, *split: join_parts(g, *split))
def own_part(x: Tensor, ring_id: int, axis: int) -> Tensor:
    """This rank's part of a tensor that all have."""
    return assign(_part(x, ring_id, axis, ring(ring_id).rank))


@composite(internal=True, gradient_rule=lambda g, out, x, *split: own_part(g, *split))
def join_parts(x: Tensor, ring_id: int, axis: int) -> Tensor:
    """The whole of a tensor of which each rank has a part."""
    return concat(all_gather_list(x, ring_id), axis)


@composite(internal=True, inline=True)
def join_for_ranks(x: Tensor, ring_id: int, axis: int) -> Tensor:
    """`join_parts` and then `copy_to_ranks`, with one exchange in the gradient."""
    return concat(all_gather_list(x, ring_id), axis)


@composite(internal=True, inline=True)
def own_part_of_sum(x: Tensor, ring_id: int, axis: int) -> Tensor:
    """`sum_over_ranks` and then `own_part`, in one exchange."""
    return reduce_scatter_list([_part(x, ring_id, axis, rank) for rank in range(ring(ring_id).size)], ring_id)


def _as_local(ids: Tensor, start: Extent, count: Extent) -> tuple[Tensor, Tensor]:
    """Which ids are among `count` from `start` on, and their places there. The others get place 0."""
    is_own = (ids >= start) & (ids < start + count)
    return is_own, where(is_own, ids - start, 0)


@composite(internal=True, inline=True)
def own_embedding(weight: Tensor, x: Tensor, start_index: Extent, vocab_size: Extent) -> Tensor:
    """The lookup in a table whose rows from `start_index` on are `weight`. Other rows give zeros.

    Ids must be below `vocab_size`, unless that is -1.
    """
    require_rank(weight, 2, "weight")
    ids = as_index(x, "x") if vocab_size == -1 else checked_index(as_index(x, "x"), vocab_size)
    is_own, rows = _as_local(ids, start_index, weight.dims[0])
    return where(unsqueeze(is_own, (-1,)), take(weight, [rows], 0), 0)


@composite(internal=True, inline=True)
def split_cross_entropy(
    logits: Tensor, label: Tensor, ring_id: int, ignore_index: int, with_softmax: bool
) -> Any:
    """Each position's loss, and maybe this rank's part of the softmax. The last axis is split over the ranks.

    Only three numbers for each position are exchanged, and never the logits.
    """
    require_kind(logits, FLOAT, "logits")
    label = as_index(unsqueeze(label, (-1,)) if label.ndim < logits.ndim else label, "label")
    if shapes_differ(label.dims, (*logits.dims[:-1], 1)):
        raise InvalidArgument(f"labels of shape {list(label.dims)} do not fit logits of {list(logits.dims)}")
    ranks, classes, wide = ring(ring_id), logits.dims[-1], as_wide(logits)
    is_ignored = label == ignore_index
    label = checked_index(where(is_ignored, 0, label), classes * ranks.size)
    is_own, column = _as_local(label, classes * ranks.rank, classes)
    shifted = wide - all_reduce(reduction.max(detach(wide), (-1,), True), ring_id, int(ReduceOp.MAX))
    powers = exp(shifted)
    partial = reduction.sum(powers, (-1,), None, True), where(is_own, take_along_axis(shifted, column, -1), 0)
    total, target = unstack(sum_over_ranks(stack(partial), ring_id))
    loss = where(is_ignored, 0, log(total) - target)
    return tuple(
        as_type(x, logits.dtype) for x in ((loss, detach(powers / total)) if with_softmax else (loss,))
    )
