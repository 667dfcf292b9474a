"""Whole tensors from the parts that the ranks hold."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from paddle.base.scope import stored_array
from paddle.distributed.checkpoint import boxes
from paddle.distributed.checkpoint.agreement import own_group, together
from paddle.distributed.checkpoint.conversion import AoaConfig, Conversion
from paddle.distributed.checkpoint.lazy_tensor import LazyTensor, Piece
from paddle.distributed.checkpoint.metadata import LocalTensorMetadata
from paddle.distributed.checkpoint.sharded_weight import ShardedWeight, part_of, tensor_of
from paddle.distributed.communication.collectives import broadcast
from paddle.distributed.communication.group import Group
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.tensor import Tensor, read, wrap, wrap_on_device


def full_param(
    sharded_state_dict: Mapping[str, ShardedWeight],
    aoa_config: AoaConfig = None,
    *,
    process_group: Group | None = None,
    num_splits: int = 1,
    shard_idx: int = 0,
    memory_growth_threshold: int | None = None,
    h_group: Group | None = None,
    v_group: Group | None = None,
) -> Iterator[tuple[str, Tensor]]:
    """Yield a whole copy of each tensor with its key, in the layout of `aoa_config`, on every rank.

    Of `num_splits` equal shares of the keys, it yields the share `shard_idx`. One tensor is gathered at a
    time, so `memory_growth_threshold` is a hint.
    """
    if h_group is not None or v_group is not None:
        raise Unimplemented("`h_group` and `v_group` are not supported; give one `process_group`", "full")
    group = own_group(process_group)
    holders: dict[str, dict[LocalTensorMetadata, list[int]]] = {}
    offers = together(group, lambda: {key: part_of(key, x) for key, x in sharded_state_dict.items()})
    for rank, parts in enumerate(offers):
        for key, part in parts.items():
            holders.setdefault(key, {}).setdefault(part, []).append(rank)
    sources = {
        key: LazyTensor.of_parts(key, [(part, (key, part, ranks)) for part, ranks in parts.items()])
        for key, parts in holders.items()
    }

    def fetch(piece: Piece) -> Array:
        key, part, ranks = piece.source
        if group.rank in ranks:
            array = piece.taken_from(stored_array(tensor_of(sharded_state_dict[key])))
        else:
            dtype: Any = piece.casts[-1] if piece.casts else as_dtype(part.dtype)
            array = np.empty(boxes.shape_of(piece.box), dtype.numpy)
        if len(ranks) == group.nranks:
            return array
        broadcast(message := wrap(array.copy()), group.ranks[ranks[0]], group)
        return read(message)

    results = list(Conversion(sources, aoa_config, {}).results().items())[shard_idx::num_splits]
    for key, tensor in results:
        tensor.require_complete(key, boxes.whole(tensor.shape))
    return ((key, wrap_on_device(x.read(boxes.whole(x.shape), fetch))) for key, x in results)
