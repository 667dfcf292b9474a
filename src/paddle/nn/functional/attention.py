"""Attention."""

from __future__ import annotations

from paddle._arguments import require_tensors
from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ops.nn import attention as ops
from paddlewheel.ops.nn.attention_masks import csr_mask
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape.manipulation import unsqueeze
from paddlewheel.ops.shape.views import move_axis
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.tensor import Tensor

__all__ = ["scaled_dot_product_attention", "sparse_attention"]


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    training: bool = True,
    backend: str | None = None,
    scale: float | None = None,
    enable_gqa: bool = True,
    name: str | None = None,
) -> Tensor:
    """`softmax(query @ key.T * scale) @ value` for each head of `[batch, time, heads, features]`.

    A bool mask tells which keys a query sees, and any other is added to the scores; `is_causal` replaces it.
    With `enable_gqa`, keys and values may have fewer heads, each of which serves a run of the query's.
    """
    function = "scaled_dot_product_attention"
    require_tensors(function, query=query, key=key, value=value)
    if backend is not None:
        raise Unimplemented(f"the backend {backend!r} is for several devices; leave `backend` out", function)
    if not enable_gqa and any(shapes_differ(x.dims[-2:-1], query.dims[-2:-1]) for x in (key, value)):
        raise InvalidArgument("without `enable_gqa`, keys and values need as many heads as queries", function)
    dropout_p = dropout_p if training else 0.0
    return ops.scaled_dot_product_attention(query, key, value, attn_mask, dropout_p, is_causal, scale)


def sparse_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    sparse_csr_offset: Tensor,
    sparse_csr_columns: Tensor,
    key_padding_mask: Tensor | None = None,
    attn_mask: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """Attention of `[batch, heads, time, features]`, where a query sees the keys in its sparse row.

    Zeros in `key_padding_mask[batch, key]` and `attn_mask[query, key]` hide more. All scores are computed.
    """
    require_tensors("sparse_attention", query=query, key=key, value=value)
    for operand in (query, key, value):
        require_rank(operand, 4)
    visible = csr_mask(sparse_csr_offset, sparse_csr_columns, query.dims[2], key.dims[2])
    if key_padding_mask is not None:
        visible = visible & (unsqueeze(key_padding_mask, (1, 2)) != 0)
    if attn_mask is not None:
        visible = visible & (attn_mask != 0)
    query, key, value = (move_axis(x, 1, 2) for x in (query, key, value))
    return move_axis(scaled_dot_product_attention(query, key, value, visible), 2, 1)
