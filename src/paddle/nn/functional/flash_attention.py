"""The calling conventions of FlashAttention, over the one attention op.

`[batch, time, heads, features]` is the usual layout. The variable-length forms take `[total, heads,
features]`, with `cu_seqlens` as the running sums of the lengths. A query that sees no key gives zeros.
"""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from paddle._arguments import SizeLike, as_extent, per_axis, require_tensors
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.nn import attention_masks as masks
from paddlewheel.ops.nn.attention import attention_in_detail, repeat_kv_heads
from paddlewheel.ops.nn.attention_masks import VarlenBatch
from paddlewheel.ops.random.generation import randint
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.manipulation import flatten, unsqueeze
from paddlewheel.ops.shape.views import move_axis
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "flash_attention_v3_varlen",
    "flash_attn_qkvpacked",
    "flash_attn_varlen_qkvpacked",
    "flashmask_attention",
    "sdp_kernel",
]

WithWeights = tuple[Tensor, Tensor | None]
_SEEDS = 2**31


def _dropout_arguments(
    p: float, training: bool, seed_offset: Tensor | None, rng_name: str
) -> tuple[Any, float]:
    """The attention op's seed and dropout probability."""
    if rng_name:
        raise Unimplemented("there are no named generators; use `fixed_seed_offset` instead of `rng_name`")
    return None if seed_offset is None else seed_offset[0] * _SEEDS + seed_offset[1], p if training else 0.0


def _require_ranks(function: str, rank: int, **tensors: Tensor) -> None:
    require_tensors(function, **tensors)
    for name, x in tensors.items():
        require_rank(x, rank, name)


def _split_qkv(qkv: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The queries, keys and values, which lie in that order in `[..., groups + 2, heads, features]`."""
    return flatten(qkv[..., :-2, :, :], -3, -2), qkv[..., -2, :, :], qkv[..., -1, :, :]


@on_operands_device
def _varlen_attention(
    operands: Sequence[Tensor], queries: VarlenBatch, keys: VarlenBatch, reach: Sequence[int], *settings: Any
) -> tuple[Tensor, Tensor, Tensor]:
    """Attention within each of several concatenated sequences.

    `reach` is the window before and after a query.

    The window is aligned so that the last query of each sequence corresponds to its last key.
    """
    query, key, value = operands
    shift = unsqueeze(keys.lengths - queries.lengths, (1, 2))
    visible = masks.sliding_window_mask(queries.rows.dims[1], keys.rows.dims[1], shift, *reach)
    visible = visible & unsqueeze(queries.is_filled, (1, 3)) & unsqueeze(keys.is_filled, (1, 2))
    padded = queries.to_padded(query), keys.to_padded(key), keys.to_padded(value)
    out, weights, divisors = attention_in_detail(*padded, visible, *settings)
    return queries.from_padded(out, query.dims[0]), weights, divisors


@on_operands_device
def flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    *,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    training: bool = True,
    name: str | None = None,
    softmax_scale: float | None = None,
) -> WithWeights:
    """`scaled_dot_product_attention`, and with `return_softmax` its weights."""
    _require_ranks("flash_attention", 4, query=query, key=key, value=value)
    visible = masks.sliding_window_mask(query.dims[1], key.dims[1], 0, -1, 0) if causal else None
    seed_and_p = _dropout_arguments(dropout, training, fixed_seed_offset, rng_name)
    out, weights, _ = attention_in_detail(query, key, value, visible, *seed_and_p, softmax_scale, 0.0)
    return out, weights if return_softmax else None


def flash_attn_qkvpacked(
    qkv: Tensor,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    *,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    training: bool = True,
    name: str | None = None,
) -> WithWeights:
    """`flash_attention` of `[batch, time, groups + 2, heads, features]`, which ends in keys and values."""
    _require_ranks("flash_attn_qkvpacked", 5, qkv=qkv)
    dropout_options: Any = {
        "fixed_seed_offset": fixed_seed_offset,
        "rng_name": rng_name,
        "training": training,
    }
    return flash_attention(*_split_qkv(qkv), dropout, causal, return_softmax, **dropout_options)


def flash_attn_unpadded(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: SizeLike,
    max_seqlen_k: SizeLike,
    scale: float,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    training: bool = True,
    name: str | None = None,
    *,
    varlen_padded: bool = False,
) -> WithWeights:
    """Attention within each sequence. With `varlen_padded`, each takes as many rows as the longest may."""
    _require_ranks("flash_attn_unpadded", 3, query=query, key=key, value=value)
    queries = VarlenBatch.of(cu_seqlens_q, as_extent(max_seqlen_q), padded=varlen_padded)
    keys = VarlenBatch.of(cu_seqlens_k, as_extent(max_seqlen_k), padded=varlen_padded)
    settings = *_dropout_arguments(dropout, training, fixed_seed_offset, rng_name), scale, 0.0
    reach = -1, 0 if causal else -1
    out, weights, _ = _varlen_attention((query, key, value), queries, keys, reach, *settings)
    return out, weights if return_softmax else None


def flash_attn_varlen_qkvpacked(
    qkv: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: SizeLike,
    max_seqlen_k: SizeLike,
    scale: float,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    varlen_padded: bool = True,
    training: bool = True,
    name: str | None = None,
) -> WithWeights:
    """`flash_attn_unpadded` of `[total, groups + 2, heads, features]`, which ends in keys and values."""
    _require_ranks("flash_attn_varlen_qkvpacked", 4, qkv=qkv)
    lengths: Any = cu_seqlens_q, cu_seqlens_k, max_seqlen_q, max_seqlen_k
    settings: Any = scale, dropout, causal, return_softmax, fixed_seed_offset, rng_name, training
    return flash_attn_unpadded(*_split_qkv(qkv), *lengths, *settings, varlen_padded=varlen_padded)


def flash_attention_v3_varlen(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: SizeLike,
    max_seqlen_k: SizeLike,
    seqused_q: Tensor | None = None,
    seqused_k: Tensor | None = None,
    softmax_scale: float | None = None,
    causal: bool = False,
    qv: Tensor | None = None,
    q_descale: Tensor | None = None,
    k_descale: Tensor | None = None,
    v_descale: Tensor | None = None,
    window_size: Sequence[int] = (-1, -1),
    softcap: float = 0.0,
    num_splits: int = 1,
    pack_gqa: bool | None = None,
    sm_margin: int = 0,
) -> tuple[Tensor, Tensor]:
    """Attention within each sequence, and the log-sum-exp of the scores as `[heads, total]`.

    Only the first `seqused` rows of a sequence count. `qv` is a second query, which meets the values.
    `num_splits`, `pack_gqa` and `sm_margin` tune FlashAttention's own kernels, and do nothing.
    """
    function = "flash_attention_v3_varlen"
    _require_ranks(function, 3, query=query, key=key, value=value)
    if any(factor is not None for factor in (q_descale, k_descale, v_descale)):
        raise Unimplemented("descaling is for float8 kernels; multiply the operands instead", function)
    if qv is not None:
        query, key = concat([query, qv], 2), concat([key, value], 2)
    queries = VarlenBatch.of(cu_seqlens_q, as_extent(max_seqlen_q), seqused_q)
    keys = VarlenBatch.of(cu_seqlens_k, as_extent(max_seqlen_k), seqused_k)
    reach = window_size[0], 0 if causal else window_size[1]
    settings = None, 0.0, softmax_scale, softcap
    out, _, divisors = _varlen_attention((query, key, value), queries, keys, reach, *settings)
    return out, move_axis(queries.from_padded(move_axis(divisors, 1, 2), query.dims[0]), 0, 1)


@on_operands_device
def flashmask_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    startend_row_indices: Tensor | None = None,
    *,
    dropout: float = 0.0,
    causal: bool = False,
    window_size: int | Sequence[int] | None = None,
    return_softmax_lse: bool = False,
    return_seed_offset: bool = False,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    training: bool = True,
    name: str | None = None,
    softmax_scale: float | None = None,
    block_mask: Tensor | None = None,
) -> Any:
    """Attention in which each key is hidden from runs of queries: a Tensor, or a list with what is asked for.

    The last axis of `startend_row_indices` has the start of a run below the diagonal, and optionally its end.
    Unless `causal`, it has that start and the end of a run above the diagonal, or both ends of both runs.
    """
    _require_ranks("flashmask_attention", 4, query=query, key=key, value=value)
    queries, keys = query.dims[1], key.dims[1]
    before, after = map(
        operator.index, per_axis(-1 if window_size is None else window_size, 2, "window_size")
    )
    by_head = [] if block_mask is None else [masks.block_sparse_mask(block_mask, queries, keys)]
    if startend_row_indices is not None:
        by_head.append(masks.row_range_mask(startend_row_indices, queries, causal))
    band = masks.sliding_window_mask(queries, keys, keys - queries, before, 0 if causal else after)
    visible = functools.reduce(
        operator.and_,
        (mask if mask.dims[1] == 1 else repeat_kv_heads(mask, query.dims[2], "the mask") for mask in by_head),
        band,
    )
    if return_seed_offset and fixed_seed_offset is None:
        fixed_seed_offset = randint(0, _SEEDS, (2,), DType.INT64)
    seed_and_p = _dropout_arguments(dropout, training, fixed_seed_offset, rng_name)
    out, _, divisors = attention_in_detail(query, key, value, visible, *seed_and_p, softmax_scale, 0.0)
    extras = [divisors] * bool(return_softmax_lse) + [fixed_seed_offset] * bool(return_seed_offset)
    return [out, *extras] if extras else out


@contextlib.contextmanager
def sdp_kernel(
    enable_math: bool = False, enable_flash: bool = True, enable_mem_efficient: bool = True
) -> Iterator[None]:
    """A hint about which kernels attention may use. There is one, so the hint does nothing."""
    if not (enable_math or enable_flash or enable_mem_efficient):
        raise InvalidArgument("at least one kernel must be enabled", "sdp_kernel")
    yield
