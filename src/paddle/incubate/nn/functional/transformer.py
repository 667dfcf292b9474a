"""A transformer's attention and feed-forward blocks, each with its norm and its residual connection."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from paddle._arguments import as_extent, require_tensors
from paddle.incubate.nn.functional._options import dropout_mode, refuse_serving_options, require_one_rank
from paddle.nn.functional import dropout
from paddlewheel.ir.dims import Extent, differ, product, shapes_differ
from paddlewheel.ops.nn import fused
from paddlewheel.ops.nn.attention import multi_head_attention, repeat_kv_heads
from paddlewheel.ops.nn.dense import linear, linear_v2
from paddlewheel.ops.nn.dropout import DOWNSCALE
from paddlewheel.ops.normalization.per_sample import layer_norm
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.ops.shape.concat_split import concat, split, stack, unbind
from paddlewheel.ops.shape.views import move_axis, narrow, raveled, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = ["fused_feedforward", "fused_multi_head_attention", "fused_multi_transformer"]

Weights = Sequence[Tensor] | None


class _Dropout(NamedTuple):
    p: float
    training: bool
    mode: str

    def __call__(self, x: Tensor) -> Tensor:
        return dropout(x, self.p, training=self.training, mode=self.mode)


class _Norm(NamedTuple):
    scale: Tensor | None
    bias: Tensor | None
    epsilon: float
    is_centred: bool = True

    def __call__(self, x: Tensor) -> Tensor:
        if self.is_centred:
            return layer_norm(x, self.scale, self.bias, self.epsilon, x.ndim - 1)[0]
        return fused.residual_rms_norm(x, None, None, self.scale, self.bias, self.epsilon, x.ndim - 1)[0]


def _block(
    x: Tensor, body: Callable[[Tensor], Tensor], norm: _Norm, norm_first: bool, drop: _Dropout, alpha: float
) -> Tensor:
    """`alpha * x + drop(body(x))`, with the norm before the body or after the sum."""
    out = body(norm(x) if norm_first else x)
    if alpha:
        residual = x if alpha == 1 else x * alpha
        out = fused.dropout_add(
            out, None, residual, float(drop.p), not drop.training, dropout_mode(drop.mode)
        )
    else:
        out = drop(out)
    return out if norm_first else norm(out)


def _feed_forward(x: Tensor, weights: Sequence[Any], activation: str, drop: _Dropout) -> Tensor:
    first, first_bias, second, second_bias = weights
    return linear(
        drop(fused.linear_activation(x, first, first_bias, False, False, activation)), second, second_bias
    )


def _project(
    x: Tensor, weight: Tensor, bias: Tensor | None, features_last: bool, kv_heads: int = -1
) -> tuple[Tensor, ...]:
    """Queries, keys and values as `[batch, heads, time, width]`.

    Beside the input's features, the weight has the axes `[3, heads, width]`, or with `kv_heads`
    `[heads + 2 * kv_heads, width]`.
    """
    require_rank(x, 3)
    require_rank(weight, 3 if kv_heads > 0 else 4, "qkv_weight")
    *stacked, width = weight.dims[:-1] if features_last else weight.dims[1:]
    total = product(tuple(stacked))
    if kv_heads <= 0 and differ(stacked[0], 3):
        raise InvalidArgument(f"`qkv_weight` has shape {list(weight.dims)}, but must stack 3 weights")
    shared = kv_heads if kv_heads > 0 else stacked[1]
    shape = (total * width, weight.dims[-1]) if features_last else (weight.dims[0], total * width)
    out = linear_v2(x, reshape_to(weight, shape), bias if bias is None else raveled(bias), features_last)
    by_head = move_axis(reshape_to(out, (*x.dims[:2], total, width)), 2, 1)
    return split(by_head, (total - 2 * shared, shared, shared), 1)


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, drop: _Dropout) -> Tensor:
    key, value = (repeat_kv_heads(x, query.dims[1], "key") for x in (key, value))
    out, _ = multi_head_attention(query, key, value, mask, float(drop.p) if drop.training else 0.0)
    # The op scales up in training, so the other mode is this factor smaller both in training and outside it.
    return out * (1 - drop.p) if dropout_mode(drop.mode) == DOWNSCALE else out


def _require_cache(cache: Tensor, key: Tensor) -> None:
    require_rank(cache, 5, "the cache")
    batch, heads, _, width = key.dims
    if shapes_differ(cache.dims, (2, batch, heads, cache.dims[3], width)):
        raise InvalidArgument(
            f"the cache has shape {list(cache.dims)}, but needs [2, {batch}, {heads}, time, {width}]"
        )


def fused_feedforward(
    x: Tensor,
    linear1_weight: Tensor,
    linear2_weight: Tensor,
    linear1_bias: Tensor | None = None,
    linear2_bias: Tensor | None = None,
    ln1_scale: Tensor | None = None,
    ln1_bias: Tensor | None = None,
    ln2_scale: Tensor | None = None,
    ln2_bias: Tensor | None = None,
    dropout1_rate: float = 0.5,
    dropout2_rate: float = 0.5,
    activation: str = "relu",
    ln1_epsilon: float = 1e-5,
    ln2_epsilon: float = 1e-5,
    pre_layer_norm: bool = False,
    training: bool = True,
    mode: str = "upscale_in_train",
    ring_id: int = -1,
    add_residual: bool = True,
    name: str | None = None,
) -> Tensor:
    """`x + dropout2(linear2(dropout1(activation(linear1(x)))))`.

    With `pre_layer_norm`, the first norm comes before `linear1`; otherwise the second comes last.
    """
    require_tensors("fused_feedforward", x=x)
    require_one_rank("fused_feedforward", ring_id)
    weights = linear1_weight, linear1_bias, linear2_weight, linear2_bias
    body = partial(
        _feed_forward, weights=weights, activation=activation, drop=_Dropout(dropout1_rate, training, mode)
    )
    norm = (
        _Norm(ln1_scale, ln1_bias, ln1_epsilon) if pre_layer_norm else _Norm(ln2_scale, ln2_bias, ln2_epsilon)
    )
    return _block(x, body, norm, pre_layer_norm, _Dropout(dropout2_rate, training, mode), add_residual)


def fused_multi_head_attention(
    x: Tensor,
    qkv_weight: Tensor,
    linear_weight: Tensor,
    pre_layer_norm: bool = False,
    pre_ln_scale: Tensor | None = None,
    pre_ln_bias: Tensor | None = None,
    ln_scale: Tensor | None = None,
    ln_bias: Tensor | None = None,
    pre_ln_epsilon: float = 1e-5,
    qkv_bias: Tensor | None = None,
    linear_bias: Tensor | None = None,
    cache_kv: Tensor | None = None,
    attn_mask: Tensor | None = None,
    dropout_rate: float = 0.5,
    attn_dropout_rate: float = 0.5,
    ln_epsilon: float = 1e-5,
    training: bool = True,
    mode: str = "upscale_in_train",
    ring_id: int = -1,
    add_residual: bool = True,
    num_heads: int = -1,
    transpose_qkv_wb: bool = False,
    name: str | None = None,
) -> Any:
    """`x + dropout(linear(self_attention(x)))`, with a layer norm before the attention or at the end.

    `qkv_weight` is `[3, heads, width, features]`, or with `transpose_qkv_wb` `[features, 3 * heads * width]`.
    With earlier keys and values in `cache_kv[2, batch, heads, time, width]`, also gives the longer cache.
    """
    function = "fused_multi_head_attention"
    require_tensors(function, x=x, qkv_weight=qkv_weight)
    require_one_rank(function, ring_id)
    if transpose_qkv_wb:
        require_rank(qkv_weight, 2, "qkv_weight")
        features, outputs = qkv_weight.dims
        if num_heads < 1 or differ(outputs % (3 * num_heads), 0):
            raise InvalidArgument(f"{outputs} outputs do not make 3 times `num_heads`, {num_heads}", function)
        qkv_weight = reshape_to(qkv_weight, (features, 3, num_heads, outputs // (3 * num_heads)))
    grown = []

    def body(x: Tensor) -> Tensor:
        query, key, value = _project(x, qkv_weight, qkv_bias, not transpose_qkv_wb)
        if cache_kv is not None:
            _require_cache(cache_kv, key)
            grown.append(concat([cache_kv, stack([key, value])], 3))
            key, value = unbind(grown[0])
        out = _attend(query, key, value, attn_mask, _Dropout(attn_dropout_rate, training, mode))
        return linear(out, linear_weight, linear_bias)

    norm = (
        _Norm(pre_ln_scale, pre_ln_bias, pre_ln_epsilon)
        if pre_layer_norm
        else _Norm(ln_scale, ln_bias, ln_epsilon)
    )
    out = _block(x, body, norm, pre_layer_norm, _Dropout(dropout_rate, training, mode), add_residual)
    return (out, *grown) if grown else out


def _through_cache(cache: Tensor, key: Tensor, value: Tensor, start: Extent) -> tuple[Tensor, ...]:
    """Write keys and values into a cache of fixed length from `start` on, and give all up to their end."""
    _require_cache(cache, key)
    end, room = start + key.dims[2], cache.dims[3]
    if isinstance(end, int) and isinstance(room, int) and not key.dims[2] <= end <= room:
        raise InvalidArgument(f"the steps {start} to {end} do not fit into a cache of {room}")
    cache[:, :, :, start:end] = stack([key, value]).detach().astype(cache.dtype)
    return unbind(narrow(cache, 3, 0, end).astype(key.dtype))


def fused_multi_transformer(
    x: Tensor,
    ln_scales: Weights,
    ln_biases: Weights,
    qkv_weights: Sequence[Tensor],
    qkv_biases: Weights,
    linear_weights: Sequence[Tensor],
    linear_biases: Weights,
    ffn_ln_scales: Weights,
    ffn_ln_biases: Weights,
    ffn1_weights: Sequence[Tensor],
    ffn1_biases: Weights,
    ffn2_weights: Sequence[Tensor],
    ffn2_biases: Weights,
    pre_layer_norm: bool = True,
    epsilon: float = 1e-5,
    residual_alpha: float = 1.0,
    cache_kvs: Weights = None,
    beam_offset: Tensor | None = None,
    pre_caches: Weights = None,
    seq_lens: Tensor | None = None,
    rotary_embs: Tensor | None = None,
    time_step: Tensor | None = None,
    attn_mask: Tensor | None = None,
    dropout_rate: float = 0.0,
    rotary_emb_dims: int = 0,
    activation: str = "gelu",
    training: bool = False,
    mode: str = "upscale_in_train",
    trans_qkvw: bool = True,
    ring_id: int = -1,
    norm_type: str = "layernorm",
    use_neox_rotary_style: bool = False,
    gqa_group_size: int = -1,
    name: str | None = None,
) -> Any:
    """A stack of transformer layers, whose weights come as a list for each role.

    Each of `cache_kvs` is `[2, batch, heads, longest, width]`, and is returned too. The keys and values of
    `x` are written into it from `time_step` on, or from 0; no gradient flows through it. `gqa_group_size` is
    the number of heads for keys and values.
    """
    function = "fused_multi_transformer"
    require_tensors(function, x=x)
    require_one_rank(function, ring_id)
    require_choice(norm_type, ("layernorm", "rmsnorm"), "norm_type")
    refuse_serving_options(
        function,
        beam_offset=beam_offset is not None,
        pre_caches=bool(pre_caches),
        seq_lens=seq_lens is not None,
        rotary_embs=rotary_embs is not None or rotary_emb_dims != 0,
    )
    if time_step is not None and not cache_kvs:
        raise InvalidArgument("`time_step` needs `cache_kvs`", function)
    start, drop = 0 if time_step is None else as_extent(time_step), _Dropout(dropout_rate, training, mode)

    def attention(x: Tensor, weights: Sequence[Any]) -> Tensor:
        qkv_weight, qkv_bias, out_weight, out_bias, cache = weights
        query, key, value = _project(x, qkv_weight, qkv_bias, bool(trans_qkvw), gqa_group_size)
        if cache is not None:
            key, value = _through_cache(cache, key, value, start)
        mask = attn_mask
        if mask is not None and time_step is not None:  # a decoder's mask may be as long as its cache
            mask = narrow(mask, mask.ndim - 1, 0, key.dims[2])
        return linear(_attend(query, key, value, mask, drop), out_weight, out_bias)

    def by_layer(*roles: Any) -> list[tuple[Any, ...]]:
        if any(role and len(role) != len(qkv_weights) for role in roles):
            raise InvalidArgument(f"each list needs a tensor for each of {len(qkv_weights)} layers", function)
        return list(zip(*(role or [None] * len(qkv_weights) for role in roles)))

    bodies: Any = attention, partial(_feed_forward, activation=activation, drop=drop)
    norms = zip(by_layer(ln_scales, ln_biases), by_layer(ffn_ln_scales, ffn_ln_biases))
    weights = zip(
        by_layer(qkv_weights, qkv_biases, linear_weights, linear_biases, cache_kvs),
        by_layer(ffn1_weights, ffn1_biases, ffn2_weights, ffn2_biases),
    )
    for layer_norms, layer_weights in zip(norms, weights):
        for body, (scale, bias), own in zip(bodies, layer_norms, layer_weights):
            norm = _Norm(scale, bias, epsilon, norm_type == "layernorm")
            x = _block(x, partial(body, weights=own), norm, pre_layer_norm, drop, residual_alpha)
    return x if cache_kvs is None else (x, cache_kvs)
