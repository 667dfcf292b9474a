"""Attention in the convention of xFormers."""

from __future__ import annotations

from typing import Any

from paddle._arguments import require_tensors
from paddle.incubate.nn.attn_bias import (
    AttentionBias,
    BlockDiagonalCausalMask,
    BlockDiagonalMask,
    LowerTriangularMask,
    LowerTriangularMaskWithTensorBias,
    SeqLenInfo,
)
from paddle.nn.functional import scaled_dot_product_attention
from paddle.tensor import to_tensor
from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ops.nn.attention_masks import VarlenBatch, sliding_window_mask
from paddlewheel.ops.rules import require_rank
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "BlockDiagonalCausalMask",
    "BlockDiagonalMask",
    "LowerTriangularMask",
    "LowerTriangularMaskWithTensorBias",
    "memory_efficient_attention",
]


def _sequences(x: Tensor, info: SeqLenInfo) -> VarlenBatch:
    total = info.seqstart_py[-1]
    if shapes_differ(x.dims[:2], (1, total)):
        raise InvalidArgument(f"the mask is for [1, {total}, heads, features], but got shape {list(x.dims)}")
    return VarlenBatch.of(to_tensor(info.seqstart_py, "int64"), info.max_seqlen)


@on_operands_device
def memory_efficient_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_bias: Tensor | AttentionBias | None = None,
    p: float = 0.0,
    scale: float | None = None,
    training: bool = True,
) -> Tensor:
    """Attention of `[batch, time, heads, features]`, with `attn_bias` added to the scores."""
    require_tensors("memory_efficient_attention", query=query, key=key, value=value)
    for x in (query, key, value):
        require_rank(x, 4)
    options: dict[str, Any] = {"dropout_p": p, "scale": scale, "training": training}
    if isinstance(
        attn_bias, BlockDiagonalMask
    ):  # as a padded batch, so that no score between sequences is made
        queries, keys = _sequences(query, attn_bias.q_seqinfo), _sequences(key, attn_bias.k_seqinfo)
        visible = keys.is_filled.unsqueeze([1, 2])
        if isinstance(attn_bias, BlockDiagonalCausalMask):
            visible = visible & sliding_window_mask(queries.rows.dims[1], keys.rows.dims[1], 0, -1, 0)
        padded = queries.to_padded(query[0]), keys.to_padded(key[0]), keys.to_padded(value[0])
        out = scaled_dot_product_attention(*padded, visible, **options)
        return queries.from_padded(out, query.dims[1]).unsqueeze(0)
    if type(attn_bias) is LowerTriangularMask:
        return scaled_dot_product_attention(query, key, value, is_causal=True, **options)
    if isinstance(attn_bias, AttentionBias):
        shape: Any = query.dims[1], key.dims[1]
        attn_bias = attn_bias.materialize(shape, query.dtype)
    return scaled_dot_product_attention(query, key, value, attn_bias, **options)
