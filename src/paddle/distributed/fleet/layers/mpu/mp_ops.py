"""The exchanges of tensor-parallel layers, under the names by which toolkits build such layers themselves.

`use_calc_stream`, `use_model_parallel` and `skip_c_identity_dynamic` are hints.
"""

from __future__ import annotations

from paddle.distributed.communication.group import Group, id_of
from paddlewheel.ops.distributed import tensor_parallel as ops
from paddlewheel.ranks.reduction import ReduceOp
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.autocast import without_autocast
from paddlewheel.tensor.tensor import Tensor


def _c_identity(tensor: Tensor, group: Group | None = None, skip_c_identity_dynamic: bool = False) -> Tensor:
    """`tensor`, whose gradient is summed over the ranks."""
    return ops.copy_to_ranks(tensor, id_of(group))


def _mp_allreduce(
    tensor: Tensor,
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    use_calc_stream: bool = True,
    use_model_parallel: bool = True,
    skip_c_identity_dynamic: bool = False,
) -> Tensor:
    """The sum over the ranks, whose gradient passes unchanged."""
    if op != ReduceOp.SUM:
        raise Unimplemented(f"`op` is {op!r}, but only a sum is supported", "_mp_allreduce")
    return ops.sum_over_ranks(tensor, id_of(group))


def _c_concat(tensor: Tensor, group: Group | None = None) -> Tensor:
    """The ranks' tensors, joined along the last axis."""
    return ops.join_parts(tensor, id_of(group), -1)


def _c_split(tensor: Tensor, group: Group | None = None) -> Tensor:
    """This rank's part of the last axis."""
    return ops.own_part(tensor, id_of(group), -1)


def _c_lookup_table(
    table: Tensor, index: Tensor, start_index: int = 0, vocab_size: int = -1, name: str | None = None
) -> Tensor:
    """The lookup in a table of which `table` has the rows from `start_index` on. Others give zeros."""
    return ops.own_embedding(table, index, int(start_index), int(vocab_size))


@without_autocast
def _c_softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    group: Group | None = None,
    return_softmax: bool = False,
    ignore_index: int = -100,
) -> Tensor | tuple[Tensor, Tensor]:
    """The loss of each position, with a last axis of size 1. Each rank has a part of the classes."""
    results = ops.split_cross_entropy(logits, label, id_of(group), int(ignore_index), bool(return_softmax))
    return results if return_softmax else results[0]
