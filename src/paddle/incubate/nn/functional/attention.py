"""Rotary embedding, and attention in the conventions of cuDNN and CUTLASS."""

from __future__ import annotations

import math

from paddle._arguments import as_extent, require_tensors
from paddle.nn.functional import scaled_dot_product_attention
from paddlewheel.ir.dims import Extent, differ, product
from paddlewheel.ops.creation.constants import positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import as_index, checked_index
from paddlewheel.ops.nn.attention import additive_mask
from paddlewheel.ops.nn.rotary import rotary_embedding
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape.views import move_axis, narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "fused_dot_product_attention",
    "fused_rotary_position_embedding",
    "variable_length_memory_efficient_attention",
]


def fused_rotary_position_embedding(
    q: Tensor,
    k: Tensor | None = None,
    v: Tensor | None = None,
    sin: Tensor | None = None,
    cos: Tensor | None = None,
    position_ids: Tensor | None = None,
    use_neox_rotary_style: bool = True,
    time_major: bool = False,
    rotary_emb_base: float = 10000.0,
) -> tuple[Tensor | None, ...]:
    """Turn pairs of features of each given `[batch, time, heads, features]` by their position's angles.

    `use_neox_rotary_style` pairs neighbours, and otherwise the two halves. `sin` and `cos` have a row of
    `features` for each position; without them, the angles come from `rotary_emb_base`.
    """
    require_tensors("fused_rotary_position_embedding", q=q)
    settings = bool(use_neox_rotary_style), bool(time_major), float(rotary_emb_base)
    return tuple(
        None if x is None else rotary_embedding(x, sin, cos, position_ids, *settings) for x in (q, k, v)
    )


def fused_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scaling_factor: float | None = None,
    training: bool = True,
    name: str | None = None,
) -> Tensor:
    """The same as `nn.functional.scaled_dot_product_attention`."""
    return scaled_dot_product_attention(
        query, key, value, attn_mask, dropout_p, is_causal, training, scale=scaling_factor
    )


def _is_filled(x: Tensor, lengths: Tensor, name: str, prefix: Extent = 0) -> Tensor:
    """`[batch, 1, time, 1]`: true at the steps of `x[batch, heads, time, features]` that are no padding."""
    require_rank(x, 4)
    batch, _, time, _ = x.dims
    if differ(product(lengths.dims), batch):
        raise InvalidArgument(f"`{name}` has shape {list(lengths.dims)}, but there are {batch} sequences")
    ends = checked_index(reshape_to(as_index(lengths, name), (batch, 1, 1, 1)) + prefix, time + 1)
    return positions((time, 1), 0) < ends


@on_operands_device
def variable_length_memory_efficient_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    seq_lens: Tensor,
    kv_seq_lens: Tensor,
    mask: Tensor | None = None,
    scale: float | None = None,
    causal: bool = False,
    pre_cache_length: int = 0,
) -> Tensor:
    """Attention of padded `[batch, heads, time, features]`, with zeros at the padding of the queries.

    The keys begin with `pre_cache_length` that every query sees, and that `kv_seq_lens` does not count.
    `mask` is added to the scores, and may be larger than they are.
    """
    function, prefix = "variable_length_memory_efficient_attention", as_extent(pre_cache_length)
    require_tensors(function, query=query, key=key, value=value, seq_lens=seq_lens, kv_seq_lens=kv_seq_lens)
    has_query, has_key = (
        _is_filled(query, seq_lens, "seq_lens"),
        _is_filled(key, kv_seq_lens, "kv_seq_lens", prefix),
    )
    shape = query.dims[2], key.dims[2]
    visible = has_query & move_axis(has_key, 2, 3)
    if causal:
        visible = visible & (positions(shape, 1) <= positions(shape, 0) + prefix)
    if mask is not None:
        require_rank(mask, 4, "mask")
        mask = narrow(narrow(mask, 2, 0, shape[0]), 3, 0, shape[1])
        visible = where(visible, additive_mask(mask, query.dtype), -math.inf)
    # The padding may hold anything, and a weight of 0 would not hide a NaN.
    operands = where(has_query, query, 0), where(has_key, key, 0), where(has_key, value, 0)
    query, key, value = (move_axis(x, 1, 2) for x in operands)
    return move_axis(scaled_dot_product_attention(query, key, value, visible, scale=scale), 2, 1)
