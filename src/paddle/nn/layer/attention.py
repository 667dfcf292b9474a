"""Multi-head attention."""

from __future__ import annotations

from typing import Any, NamedTuple

from paddle.base.param_attr import ParamAttrLike
from paddle.nn.layer.common import Linear
from paddle.nn.layer.layers import Layer
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.nn.attention import multi_head_attention, split_heads
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.support.errors import FailedAssertion
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = ["MultiHeadAttention"]


class Cache(NamedTuple):
    """The projected keys and values of earlier steps, as `[batch, heads, time, head_dim]`. It grows."""

    k: Tensor
    v: Tensor


class StaticCache(NamedTuple):
    """Projected keys and values that stand in for `key` and `value` at every step."""

    k: Tensor
    v: Tensor


def head_width(caller: str, embed_dim: int, num_heads: int) -> int:
    """The number of features in each head."""
    if embed_dim < 1 or num_heads < 1 or embed_dim % num_heads:
        raise FailedAssertion(
            f"`embed_dim` is {embed_dim}, but must be a positive multiple of `num_heads` ({num_heads})",
            caller,
        )
    return embed_dim // num_heads


class MultiHeadAttention(Layer):
    """Attention in `num_heads` learned subspaces, over sequences of shape `[batch, time, features]`."""

    Cache = Cache
    StaticCache = StaticCache

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        kdim: int | None = None,
        vdim: int | None = None,
        need_weights: bool = False,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
    ) -> None:
        super().__init__()
        self.embed_dim, self.num_heads = embed_dim, num_heads
        self.head_dim = head_width("MultiHeadAttention", embed_dim, num_heads)
        self.kdim, self.vdim = (embed_dim if size is None else size for size in (kdim, vdim))
        self.dropout, self.need_weights = dropout, need_weights
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (
            Linear(size, embed_dim, weight_attr, bias_attr)
            for size in (embed_dim, self.kdim, self.vdim, embed_dim)
        )

    def compute_kv(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        """The projected keys and values, as caches hold them."""
        return split_heads(self.k_proj(key), self.num_heads), split_heads(self.v_proj(value), self.num_heads)

    @on_operands_device
    def gen_cache(self, key: Tensor, value: Tensor | None = None, type: type = Cache) -> Any:
        """A `StaticCache` of the projections; or a `Cache`, which is empty unless `value` is given."""
        if type is StaticCache:
            return StaticCache(*self.compute_kv(key, key if value is None else value))
        if value is None:
            key, value = (full((key.dims[0], self.num_heads, 0, self.head_dim), 0, key.dtype) for _ in "kv")
        return Cache(key, value)

    def _prepare_qkv(self, query: Tensor, key: Tensor, value: Tensor, cache: Any = None) -> tuple[Any, ...]:
        """The three projections, and the next cache if one is given. Users' layers override or reuse it."""
        q = split_heads(self.q_proj(query), self.num_heads)
        k, v = cache if isinstance(cache, StaticCache) else self.compute_kv(key, value)
        if isinstance(cache, Cache):
            k, v = cache = Cache(concat([cache.k, k], 2), concat([cache.v, v], 2))
        return (q, k, v) if cache is None else (q, k, v, cache)

    def forward(
        self,
        query: Tensor,
        key: Tensor | None = None,
        value: Tensor | None = None,
        attn_mask: Tensor | None = None,
        cache: Any = None,
    ) -> Any:
        """The output, followed by the weights if `need_weights` and by the next cache if one is given.

        A float mask is added to the scores. A bool or integer one hides the keys where it is 0.
        """
        key, value = (query if each is None else each for each in (key, value))
        q, k, v, *caches = self._prepare_qkv(query, key, value, cache)
        out, weights = multi_head_attention(q, k, v, attn_mask, self.dropout if self.training else 0.0)
        results = [self.out_proj(out), *([weights] if self.need_weights else []), *caches]
        return results[0] if len(results) == 1 else tuple(results)
