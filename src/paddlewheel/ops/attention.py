"""Scaled dot-product attention."""

from __future__ import annotations

import math

from paddlewheel.core.dims import broadcast, differ, shapes_differ
from paddlewheel.core.dtypes import DType
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.op import composite
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.activation import softmax
from paddlewheel.ops.creation import full, tril
from paddlewheel.ops.dropout import UPSCALE, dropout
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.manipulation import expand, squeeze, unsqueeze
from paddlewheel.ops.matmul import matmul
from paddlewheel.ops.reduction import all_
from paddlewheel.ops.rules import FLOAT, as_type, require_kind, require_rank
from paddlewheel.ops.views import reshape, transpose

_SWAP_HEADS_AND_TIME = (0, 2, 1, 3)
_MASKED = -1e9
"""The score that Paddle's layers add where a mask is false. It is finite, so a row of them has a softmax."""


def split_heads(x: Tensor, heads: int) -> Tensor:
    """`[batch, time, features]` as `[batch, heads, time, features / heads]`."""
    require_rank(x, 3)
    return transpose(reshape(x, (0, 0, heads, x.dims[2] // heads)), _SWAP_HEADS_AND_TIME)


def _with_mask(scores: Tensor, mask: Tensor) -> Tensor:
    if shapes_differ(broadcast(scores.dims, mask.dims), scores.dims):
        raise InvalidArgument(
            f"the mask has shape {list(mask.dims)}, but must broadcast to {list(scores.dims)}"
        )
    return scores + as_type(mask, scores.dtype)


def _thinned(weights: Tensor, dropout_p: float) -> Tensor:
    return dropout(weights, None, dropout_p, False, UPSCALE)[0] if dropout_p else weights


@composite(inline=True)
def multi_head_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, dropout_p: float
) -> tuple[Tensor, Tensor]:
    """For operands that `split_heads` gave: the output, with its heads joined again, and the weights."""
    _, heads, _, width = query.dims
    scores = matmul(query * int(width) ** -0.5, key, False, True)
    if mask is not None:
        if not mask.dtype.is_inexact:
            mask = as_type(mask == 0, DType.FLOAT32) * _MASKED
        scores = _with_mask(scores, mask)
    weights = _thinned(softmax(scores, -1), dropout_p)
    out = transpose(matmul(weights, value), _SWAP_HEADS_AND_TIME)
    return reshape(out, (0, 0, heads * value.dims[3])), weights


def _for_each_head(x: Tensor, query: Tensor, name: str) -> Tensor:
    """Keys or values with a head for each of the query's. A run of those shares one."""
    heads, shared = query.dims[1], x.dims[1]
    if heads == shared:
        return x
    if shared == 0 or differ(heads % shared, 0):
        raise InvalidArgument(f"`{name}` has {shared} heads, which must divide the query's {heads}")
    repeated = expand(unsqueeze(x, (2,)), (-1, -1, heads // shared, -1, -1))
    return reshape(repeated, (0, heads, *x.dims[2:]))


@composite(inline=True)
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    dropout_p: float,
    is_causal: bool,
    scale: float | None,
) -> Tensor:
    """Of `[batch, time, heads, features]`, with or without the batch. A query that may see no key gives 0."""
    if query.ndim == key.ndim == value.ndim == 3:
        batched = (unsqueeze(x, (0,)) for x in (query, key, value))
        return squeeze(scaled_dot_product_attention(*batched, mask, dropout_p, is_causal, scale), (0,))
    for name, x in {"query": query, "key": key, "value": value}.items():
        require_rank(x, 4, name)
        require_kind(x, FLOAT, name)
    query, key, value = (transpose(x, _SWAP_HEADS_AND_TIME) for x in (query, key, value))
    key, value = _for_each_head(key, query, "key"), _for_each_head(value, query, "value")
    scale = max(int(query.dims[3]), 1) ** -0.5 if scale is None else scale
    scores = matmul(query * scale, key, False, True)
    if is_causal:
        weights = softmax(where(tril(full(scores.dims[2:], True, DType.BOOL)), scores, -math.inf), -1)
    elif mask is None:
        weights = softmax(scores, -1)
    else:
        if mask.dtype is DType.BOOL:
            mask = where(mask, full((), 0, scores.dtype), -math.inf)
        is_blind = all_(mask == -math.inf, (-1,), True)
        weights = where(is_blind, 0, softmax(_with_mask(scores, where(is_blind, 0, mask)), -1))
    return transpose(matmul(_thinned(weights, dropout_p), value), _SWAP_HEADS_AND_TIME)
