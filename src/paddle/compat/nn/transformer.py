"""Multi-head attention with PyTorch's weights, layouts and masks."""

from __future__ import annotations

from typing import Any

from paddle._arguments import DTypeLike, require_tensors
from paddle.compat.nn import functional as F
from paddle.compat.nn.common import Linear
from paddle.nn import Layer
from paddle.nn.initializer import XavierNormal, XavierUniform
from paddle.nn.layer.attention import head_width
from paddlewheel.ir.dims import Extent, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.creation.triangular import tril
from paddlewheel.ops.nn.attention import additive_mask, multi_head_attention, split_heads
from paddlewheel.ops.shape.concat_split import concat, split_with_num
from paddlewheel.ops.shape.views import broadcast_to, move_axis, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

_NAME = "MultiheadAttention"


class MultiheadAttention(Layer):
    """Attention in `num_heads` learned subspaces, over `[time, batch, features]` unless `batch_first`.

    `add_bias_kv` appends a learned key and value to each sequence, and `add_zero_attn` one of zeros.
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Any = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        self.embed_dim, self.num_heads = embed_dim, num_heads
        self.head_dim = head_width(_NAME, embed_dim, num_heads)
        self.kdim, self.vdim = kdim or embed_dim, vdim or embed_dim
        self.dropout, self.batch_first = dropout, batch_first
        self.add_bias_kv, self.add_zero_attn = add_bias_kv, add_zero_attn
        self._qkv_same_embed_dim = packed = self.kdim == self.vdim == embed_dim

        def weight_if(wanted: bool, *shape: int) -> Any:
            return self.create_parameter(
                shape, None if wanted else False, dtype, False, XavierUniform(), device
            )

        def bias_if(wanted: bool, *shape: int, start: Any = None) -> Any:
            return self.create_parameter(shape, None if wanted else False, dtype, True, start, device)

        self.in_proj_weight = weight_if(packed, 3 * embed_dim, embed_dim)
        self.q_proj_weight = weight_if(not packed, embed_dim, embed_dim)
        self.k_proj_weight = weight_if(not packed, embed_dim, self.kdim)
        self.v_proj_weight = weight_if(not packed, embed_dim, self.vdim)
        self.in_proj_bias = bias_if(bias and packed, 3 * embed_dim)
        self.q_proj_bias, self.k_proj_bias, self.v_proj_bias = (
            bias_if(bias and not packed, embed_dim) for _ in range(3)
        )
        self.out_proj = Linear(embed_dim, embed_dim, bias, device, dtype)
        self.bias_k, self.bias_v = (
            bias_if(add_bias_kv, 1, 1, embed_dim, start=XavierNormal()) for _ in range(2)
        )

    @on_operands_device
    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """The output, and the weights as `[batch, queries, keys]`, or by head unless they are averaged.

        A bool mask hides a key where it is true, and a float one is added to the scores. `attn_mask` is
        `[queries, keys]` or `[batch * heads, queries, keys]`, and takes the place of `is_causal`.
        """
        require_tensors(_NAME, query=query, key=key, value=value)
        if query.ndim not in (2, 3) or not query.ndim == key.ndim == value.ndim:
            raise InvalidArgument("the query, key and value must all have 3 axes, or all 2", _NAME)
        is_batched, batch_axis = query.ndim == 3, 0 if self.batch_first else 1
        inputs = [move_axis(x, batch_axis, 0) if is_batched else x.unsqueeze(0) for x in (query, key, value)]
        query, key, value = self._projected(inputs)
        mask = self._joined_mask(query, key.dims[1], attn_mask, key_padding_mask, is_causal)
        if mask is not None and (extra := self.add_bias_kv + self.add_zero_attn):
            mask = F.pad(mask, (0, extra))
        key, value = self._extended(key, self.bias_k), self._extended(value, self.bias_v)
        query, key, value = (split_heads(x, self.num_heads) for x in (query, key, value))
        out, weights = multi_head_attention(query, key, value, mask, self.dropout if self.training else 0.0)
        out = self.out_proj(out)
        out = move_axis(out, 0, batch_axis) if is_batched else out.squeeze(0)
        if not need_weights:
            return out, None
        weights = weights.mean(1) if average_attn_weights else weights
        return out, weights if is_batched else weights.squeeze(0)

    def _projected(self, inputs: list[Tensor]) -> list[Tensor]:
        weights: Any = self.q_proj_weight, self.k_proj_weight, self.v_proj_weight
        biases: Any = self.q_proj_bias, self.k_proj_bias, self.v_proj_bias
        if self.in_proj_weight is not None:
            weights = split_with_num(self.in_proj_weight, 3, 0)
        if self.in_proj_bias is not None:
            biases = split_with_num(self.in_proj_bias, 3, 0)
        return list(map(F.linear, inputs, weights, biases))

    def _extended(self, x: Tensor, learned: Tensor | None) -> Tensor:
        if learned is not None:
            x = concat([x, broadcast_to(learned.astype(x.dtype), (x.dims[0], 1, self.embed_dim))], 1)
        return F.pad(x, (0, 0, 0, 1)) if self.add_zero_attn else x

    def _joined_mask(
        self, query: Tensor, keys: Extent, by_query: Tensor | None, padding: Tensor | None, is_causal: bool
    ) -> Tensor | None:
        """What is added to the scores `[batch, heads, queries, keys]`."""
        batch, queries, _ = query.dims
        masks = []
        if by_query is not None:
            leading = (batch * self.num_heads,) if by_query.ndim == 3 else ()
            _require_shape(by_query, (*leading, queries, keys), "attn_mask")
            masks.append(
                reshape_to(by_query, (batch, self.num_heads, queries, keys)) if leading else by_query
            )
        elif is_causal:
            masks.append(~tril(full((queries, keys), True, DType.BOOL)))
        if padding is not None:
            padding = padding.unsqueeze(0) if padding.ndim == 1 else padding
            _require_shape(padding, (batch, keys), "key_padding_mask")
            masks.append(reshape_to(padding, (batch, 1, 1, keys)))
        terms = [additive_mask(x if x.dtype.is_inexact else x == 0, query.dtype) for x in masks]
        return sum(terms[1:], terms[0]) if terms else None


def _require_shape(mask: Tensor, dims: tuple[Extent, ...], name: str) -> None:
    if shapes_differ(mask.dims, dims):
        raise InvalidArgument(f"`{name}` has shape {list(mask.dims)}, but needs {list(dims)}", _NAME)
