"""Scaled dot-product attention."""

from __future__ import annotations

import math

from paddlewheel.ir.dims import Extent, broadcast, differ, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_compute_dtype, as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.creation.triangular import tril
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math.reduction import all_, logsumexp
from paddlewheel.ops.math.transcendental import tanh
from paddlewheel.ops.nn.activation import softmax
from paddlewheel.ops.nn.dropout import UPSCALE, dropout
from paddlewheel.ops.rules import FLOAT, require_kind, require_rank
from paddlewheel.ops.shape.manipulation import expand, squeeze, unsqueeze
from paddlewheel.ops.shape.views import detach, reshape, transpose
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_SWAP_HEADS_AND_TIME = (0, 2, 1, 3)
_MASKED = -1e9
"""The score that Paddle's layers add where a mask is false. It is finite, so a row of them has a softmax."""


def split_heads(x: Tensor, heads: int) -> Tensor:
    """`[batch, time, features]` as `[batch, heads, time, features / heads]`."""
    require_rank(x, 3)
    return transpose(reshape(x, (0, 0, heads, x.dims[2] // heads)), _SWAP_HEADS_AND_TIME)


def additive_mask(mask: Tensor, dtype: DType) -> Tensor:
    """What is added to the scores: a float mask itself, and for any other 0 where it is 1."""
    return as_type(mask if mask.dtype.is_inexact else (1 - as_type(mask, DType.FLOAT32)) * _MASKED, dtype)


def _with_mask(scores: Tensor, mask: Tensor) -> Tensor:
    if shapes_differ(broadcast(scores.dims, mask.dims), scores.dims):
        raise InvalidArgument(
            f"the mask has shape {list(mask.dims)}, but must broadcast to {list(scores.dims)}"
        )
    return scores + as_type(mask, scores.dtype)


def _with_dropout(weights: Tensor, dropout_p: float, seed: Tensor | None = None) -> Tensor:
    return dropout(weights, seed, dropout_p, False, UPSCALE)[0] if dropout_p else weights


@composite(internal=True, inline=True)
def multi_head_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, dropout_p: float
) -> tuple[Tensor, Tensor]:
    """Attention on operands from `split_heads`: the output, with its heads joined, and the weights."""
    _, heads, _, width = query.dims
    scores = matmul(query * int(width) ** -0.5, key, False, True)
    if mask is not None:
        scores = _with_mask(scores, additive_mask(mask, scores.dtype))
    weights = _with_dropout(softmax(scores, -1), dropout_p)
    out = transpose(matmul(weights, value), _SWAP_HEADS_AND_TIME)
    return reshape(out, (0, 0, heads * value.dims[3])), weights


def repeat_kv_heads(x: Tensor, heads: Extent, name: str) -> Tensor:
    """For grouped-query attention: each head of a key or value, repeated for its group of query heads."""
    shared = x.dims[1]
    if heads == shared:
        return x
    if shared == 0 or differ(heads % shared, 0):
        raise InvalidArgument(f"`{name}` has {shared} heads, which must divide the query's {heads}")
    repeated = expand(unsqueeze(x, (2,)), (-1, -1, heads // shared, -1, -1))
    return reshape(repeated, (0, heads, *x.dims[2:]))


def _scores(query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
    """`scale * query @ key.T`, from `[batch, time, heads, features]` to `[batch, heads, queries, keys]`."""
    for name, x in {"query": query, "key": key, "value": value}.items():
        require_rank(x, 4, name)
        require_kind(x, FLOAT, name)
    query, key = transpose(query, _SWAP_HEADS_AND_TIME), transpose(key, _SWAP_HEADS_AND_TIME)
    scale = max(int(query.dims[3]), 1) ** -0.5 if scale is None else scale
    return matmul(query * scale, repeat_kv_heads(key, query.dims[1], "key"), False, True)


def _masked_softmax(scores: Tensor, mask: Tensor | None) -> Tensor:
    """The softmax of the masked scores. A row that is wholly masked gives zeros, and not NaN."""
    if mask is None:
        return softmax(scores, -1)
    if mask.dtype is DType.BOOL:
        mask = where(mask, full((), 0, scores.dtype), -math.inf)
    is_fully_masked = all_(mask == -math.inf, (-1,), True)
    return where(is_fully_masked, 0, softmax(_with_mask(scores, where(is_fully_masked, 0, mask)), -1))


def _weighted_values(weights: Tensor, value: Tensor) -> Tensor:
    value = repeat_kv_heads(transpose(value, _SWAP_HEADS_AND_TIME), weights.dims[1], "value")
    return transpose(matmul(weights, value), _SWAP_HEADS_AND_TIME)


@composite(internal=True, inline=True)
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    dropout_p: float,
    is_causal: bool,
    scale: float | None,
) -> Tensor:
    """`softmax(scale * query @ key.T + mask) @ value`. A query that may see no key gives 0.

    The operands are `[batch, time, heads, features]`, with or without the batch.
    """
    if query.ndim == key.ndim == value.ndim == 3:
        query, key, value = (unsqueeze(x, (0,)) for x in (query, key, value))
        out = scaled_dot_product_attention(query, key, value, mask, dropout_p, is_causal, scale)
        return squeeze(out, (0,))
    scores = _scores(query, key, value, scale)
    if is_causal:
        weights = softmax(where(tril(full(scores.dims[2:], True, DType.BOOL)), scores, -math.inf), -1)
    else:
        weights = _masked_softmax(scores, mask)
    return _weighted_values(_with_dropout(weights, dropout_p), value)


@composite(internal=True, inline=True)
def attention_in_detail(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    visible: Tensor | None,
    seed: Tensor | None,
    dropout_p: float,
    scale: float | None,
    softcap: float,
) -> tuple[Tensor, Tensor, Tensor]:
    """Attention under a bool mask: the output, the weights, and the logsumexp of each row of scores."""
    scores = _scores(query, key, value, scale)
    if softcap:
        scores = softcap * tanh(scores / softcap)
    weights = _with_dropout(_masked_softmax(scores, visible), dropout_p, seed)
    seen = as_compute_dtype(detach(scores if visible is None else where(visible, scores, -math.inf)))
    return _weighted_values(weights, value), weights, logsumexp(seen, (-1,))
