"""The Transformer, and its encoder and decoder."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from paddle._arguments import DTypeLike, SizeLike, as_extent
from paddle.base.param_attr import ParamAttr, ParamAttrLike
from paddle.nn import functional as F
from paddle.nn.layer.attention import MultiHeadAttention, StaticCache
from paddle.nn.layer.common import Dropout, Linear
from paddle.nn.layer.container import LayerList
from paddle.nn.layer.layers import Layer
from paddle.nn.layer.norm import LayerNorm
from paddlewheel.ir.dtypes import as_dtype, default_float
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.creation.triangular import triu
from paddlewheel.ops.nn.attention import additive_mask
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import FailedAssertion
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "Transformer",
    "TransformerDecoder",
    "TransformerDecoderLayer",
    "TransformerEncoder",
    "TransformerEncoderLayer",
]

Attrs: TypeAlias = "ParamAttrLike | Sequence[ParamAttrLike]"


def _convert_attention_mask(attn_mask: Tensor | None, dtype: DTypeLike) -> Tensor | None:
    """The mask in the form that is added to the scores. Users' own attention layers import this."""
    return None if attn_mask is None else additive_mask(attn_mask, as_dtype(dtype))


def _convert_param_attr_to_list(param_attr: Attrs, n: int) -> list[Any]:
    """An attribute for each of the `n` parts of a layer. If one has a name, each copy gets a numbered one."""
    if isinstance(param_attr, list | tuple):
        if len(param_attr) != n:
            raise FailedAssertion(f"needs one parameter attribute or {n}, but got {len(param_attr)}")
        return list(param_attr)
    attr = ParamAttr._to_attr(param_attr)  # type: ignore[arg-type]
    if isinstance(attr, ParamAttr) and attr.name:
        return [dataclasses.replace(attr, name=f"{attr.name}_{part}") for part in range(n)]
    return [attr] * n


class _TransformerLayer(Layer):
    """Attention parts and then a feed-forward part, each with a norm and a residual connection."""

    _attentions: tuple[str, ...]

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: Attrs = None,
        bias_attr: Attrs = None,
        layer_norm_eps: float = 1e-5,
    ) -> None:
        config = {name: value for name, value in locals().items() if name not in ("self", "__class__")}
        super().__init__()
        if dim_feedforward < 1:
            raise FailedAssertion(f"`dim_feedforward` is {dim_feedforward}, but must be positive")
        require_choice(activation, F.activation.__all__, "activation")
        self._config, self.normalize_before, self.activation = (
            config,
            normalize_before,
            getattr(F, activation),
        )
        parts = len(self._attentions) + 1
        weights, biases = (_convert_param_attr_to_list(attr, parts) for attr in (weight_attr, bias_attr))
        for name, weight, bias in zip(self._attentions, weights, biases):
            rate = dropout if attn_dropout is None else attn_dropout
            self.add_sublayer(
                name, MultiHeadAttention(d_model, nhead, rate, weight_attr=weight, bias_attr=bias)
            )
        self.linear1 = Linear(d_model, dim_feedforward, weights[-1], biases[-1])
        self.dropout = Dropout(dropout if act_dropout is None else act_dropout)
        self.linear2 = Linear(dim_feedforward, d_model, weights[-1], biases[-1])
        for part in range(1, parts + 1):
            self.add_sublayer(f"norm{part}", LayerNorm(d_model, layer_norm_eps))
        for part in range(1, parts + 1):
            self.add_sublayer(f"dropout{part}", Dropout(dropout))

    def _attend(
        self,
        attention: Layer,
        norm: Layer,
        dropout: Layer,
        x: Tensor,
        memory: Tensor | None,
        mask: Tensor | None,
        cache: Any,
    ) -> tuple[Tensor, Any]:
        """The output and the next cache. Without a `memory`, `x` attends to itself."""
        query = norm(x) if self.normalize_before else x
        source = query if memory is None else memory
        if cache is None:
            out = attention(query, source, source, mask)
        else:
            out, cache = attention(query, source, source, mask, cache)
        x = x + dropout(out)
        return x if self.normalize_before else norm(x), cache

    def _feed_forward(self, norm: Layer, dropout: Layer, x: Tensor) -> Tensor:
        hidden = self.activation(self.linear1(norm(x) if self.normalize_before else x))
        x = x + dropout(self.linear2(self.dropout(hidden)))
        return x if self.normalize_before else norm(x)


class TransformerEncoderLayer(_TransformerLayer):
    """Self-attention, then a feed-forward network. Either attribute may be a list, with one for each."""

    _attentions = ("self_attn",)

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Any = None) -> Any:
        """The output; with a cache, also the next one."""
        src, cache = self._attend(self.self_attn, self.norm1, self.dropout1, src, None, src_mask, cache)
        src = self._feed_forward(self.norm2, self.dropout2, src)
        return src if cache is None else (src, cache)

    def gen_cache(self, src: Tensor) -> Any:
        """An empty cache for a batch like `src`."""
        return self.self_attn.gen_cache(src)


class TransformerDecoderLayer(_TransformerLayer):
    """Self-attention, attention to a memory, then a feed-forward network."""

    _attentions = ("self_attn", "cross_attn")

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: Any = None,
    ) -> Any:
        """The output; with a pair of caches, also the next pair."""
        own, other = (None, None) if cache is None else cache
        tgt, own = self._attend(self.self_attn, self.norm1, self.dropout1, tgt, None, tgt_mask, own)
        tgt, other = self._attend(self.cross_attn, self.norm2, self.dropout2, tgt, memory, memory_mask, other)
        tgt = self._feed_forward(self.norm3, self.dropout3, tgt)
        return tgt if cache is None else (tgt, (own, other))

    def gen_cache(self, memory: Tensor) -> tuple[Any, Any]:
        """An empty cache for the self-attention, and the projections of `memory` for the other."""
        return self.self_attn.gen_cache(memory), self.cross_attn.gen_cache(memory, memory, StaticCache)


class _TransformerStack(Layer):
    def __init__(self, first: Layer, num_layers: int, norm: Layer | None) -> None:
        super().__init__()
        self.layers = LayerList(type(first)(**first._config) if n else first for n in range(num_layers))
        self.num_layers, self.norm = num_layers, norm

    def _through_layers(self, x: Tensor, cache: Sequence[Any] | None, *args: Any, **masks: Any) -> Any:
        caches = []
        for index, layer in enumerate(self.layers):
            if cache is None:
                x = layer(x, *args, **masks)
            else:
                x, following = layer(x, *args, **masks, cache=cache[index])
                caches.append(following)
        x = x if self.norm is None else self.norm(x)
        return x if cache is None else (x, caches)


class TransformerEncoder(_TransformerStack):
    """`encoder_layer`, then new layers with the same settings, then `norm`."""

    def __init__(self, encoder_layer: Layer, num_layers: int, norm: Layer | None = None) -> None:
        super().__init__(encoder_layer, num_layers, norm)

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Sequence[Any] | None = None) -> Any:
        """The output; with a cache for each layer, also the next ones."""
        return self._through_layers(src, cache, src_mask=src_mask)

    def gen_cache(self, src: Tensor) -> list[Any]:
        """A cache for each layer."""
        return [layer.gen_cache(src) for layer in self.layers]


class TransformerDecoder(_TransformerStack):
    """`decoder_layer`, then new layers with the same settings, then `norm`."""

    def __init__(self, decoder_layer: Layer, num_layers: int, norm: Layer | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: Sequence[Any] | None = None,
    ) -> Any:
        """The output; with a pair of caches for each layer, also the next ones."""
        return self._through_layers(tgt, cache, memory, tgt_mask=tgt_mask, memory_mask=memory_mask)

    def gen_cache(self, memory: Tensor, do_zip: bool = False) -> list[Any]:
        """A pair of caches for each layer; with `do_zip`, all the first ones and all the second ones."""
        caches = [layer.gen_cache(memory) for layer in self.layers]
        return list(zip(*caches)) if do_zip else caches


def _for_encoder_and_decoder(attrs: Attrs) -> tuple[Attrs, Attrs]:
    """Split parameter attributes into the encoder's and the decoder's.

    In a list, the first is for self-attention, the last for the feed-forward part, and a middle one for
    attention to the memory.
    """
    if not isinstance(attrs, list | tuple):
        return attrs, attrs
    if not 1 <= len(attrs) <= 3:
        raise FailedAssertion(f"needs 1 to 3 parameter attributes, but got {len(attrs)}", "Transformer")
    return [attrs[0], attrs[-1]], [attrs[0], attrs[(len(attrs) - 1) // 2], attrs[-1]]


class Transformer(Layer):
    """An encoder, and a decoder that attends to its output."""

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: Attrs = None,
        bias_attr: Attrs = None,
        custom_encoder: Layer | None = None,
        custom_decoder: Layer | None = None,
    ) -> None:
        super().__init__()
        self.d_model, self.nhead = d_model, nhead
        settings = d_model, nhead, dim_feedforward, dropout, activation, attn_dropout, act_dropout
        encoding, decoding = zip(_for_encoder_and_decoder(weight_attr), _for_encoder_and_decoder(bias_attr))

        def stack(custom: Layer | None, kind: type, layer: type, count: int, attrs: Sequence[Attrs]) -> Any:
            if custom is not None:
                return custom
            return kind(layer(*settings, normalize_before, *attrs), count, LayerNorm(d_model))

        self.encoder = stack(
            custom_encoder, TransformerEncoder, TransformerEncoderLayer, num_encoder_layers, encoding
        )
        self.decoder = stack(
            custom_decoder, TransformerDecoder, TransformerDecoderLayer, num_decoder_layers, decoding
        )

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Tensor | None = None,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
    ) -> Tensor:
        memory = self.encoder(src, src_mask=src_mask)
        return self.decoder(tgt, memory, tgt_mask=tgt_mask, memory_mask=memory_mask)

    def generate_square_subsequent_mask(self, length: SizeLike) -> Tensor:
        """A float mask under which no position sees a later one."""
        return triu(full((as_extent(length),) * 2, -math.inf, default_float()), 1)
