"""A transformer encoder's layer, and its blocks."""

from __future__ import annotations

from typing import Any

from paddle.base.param_attr import ParamAttrLike
from paddle.incubate.nn import functional as F
from paddle.incubate.nn.functional._options import require_one_rank
from paddle.nn import Layer
from paddle.nn.initializer import Constant
from paddle.nn.layer._settings import describe
from paddle.nn.layer.attention import head_width
from paddle.nn.layer.transformer import _convert_param_attr_to_list
from paddlewheel.ir.dtypes import default_float
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.tensor import Tensor


def _norm_parameters(
    layer: Layer, size: int, scale: ParamAttrLike, bias: ParamAttrLike, is_used: bool = True
) -> tuple[Any, Any]:
    if not is_used:
        return None, None
    return (
        layer.create_parameter([size], scale, default_initializer=Constant(1.0)),
        layer.create_parameter([size], bias, is_bias=True),
    )


class FusedBiasDropoutResidualLayerNorm(Layer):
    """Applies `functional.fused_bias_dropout_residual_layer_norm`, with learned biases and scale."""

    def __init__(
        self,
        embed_dim: int,
        dropout_rate: float = 0.5,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        epsilon: float = 1e-5,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=default_float().label)
        self.embed_dim, self.dropout_rate, self._epsilon, self.name = embed_dim, dropout_rate, epsilon, name
        self.linear_bias = self.create_parameter([embed_dim], bias_attr, is_bias=True)
        self.ln_scale, self.ln_bias = _norm_parameters(self, embed_dim, weight_attr, bias_attr)

    def forward(self, x: Tensor, residual: Tensor) -> Tensor:
        weights = self.linear_bias, self.ln_scale, self.ln_bias
        return F.fused_bias_dropout_residual_layer_norm(
            x, residual, *weights, self.dropout_rate, self._epsilon, self.training
        )

    def extra_repr(self) -> str:
        return describe(
            self.name, embed_dim=self.embed_dim, dropout_rate=self.dropout_rate, epsilon=self._epsilon
        )


class FusedMultiHeadAttention(Layer):
    """Applies `functional.fused_multi_head_attention`, with learned weights."""

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout_rate: float = 0.5,
        attn_dropout_rate: float = 0.5,
        kdim: int | None = None,
        vdim: int | None = None,
        normalize_before: bool = False,
        need_weights: bool = False,
        qkv_weight_attr: ParamAttrLike = None,
        qkv_bias_attr: ParamAttrLike = None,
        linear_weight_attr: ParamAttrLike = None,
        linear_bias_attr: ParamAttrLike = None,
        pre_ln_scale_attr: ParamAttrLike = None,
        pre_ln_bias_attr: ParamAttrLike = None,
        ln_scale_attr: ParamAttrLike = None,
        ln_bias_attr: ParamAttrLike = None,
        epsilon: float = 1e-5,
        nranks: int = 1,
        ring_id: int = -1,
        transpose_qkv_wb: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=default_float().label)
        caller = "FusedMultiHeadAttention"
        require_one_rank(caller, ring_id, nranks)
        if need_weights or not {kdim, vdim} <= {None, embed_dim}:
            raise Unimplemented("`need_weights`, `kdim` and `vdim` are for nn.MultiHeadAttention", caller)
        self.embed_dim, self.num_heads = embed_dim, num_heads
        self.head_dim = head_width(caller, embed_dim, num_heads)
        self.kdim, self.vdim, self.need_weights = kdim, vdim, need_weights
        self.dropout_rate, self.attn_dropout_rate = dropout_rate, attn_dropout_rate
        self.normalize_before, self.transpose_qkv_wb = normalize_before, transpose_qkv_wb
        self._epsilon, self.name = epsilon, name
        outputs = [3 * embed_dim] if transpose_qkv_wb else [3, num_heads, self.head_dim]
        shape = [embed_dim, *outputs] if transpose_qkv_wb else [*outputs, embed_dim]
        self.qkv_weight = self.create_parameter(shape, qkv_weight_attr)
        self.qkv_bias = self.create_parameter(outputs, qkv_bias_attr, is_bias=True)
        self.linear_weight = self.create_parameter([embed_dim, embed_dim], linear_weight_attr)
        self.linear_bias = self.create_parameter([embed_dim], linear_bias_attr, is_bias=True)
        self.pre_ln_scale, self.pre_ln_bias = _norm_parameters(
            self, embed_dim, pre_ln_scale_attr, pre_ln_bias_attr, normalize_before
        )
        self.ln_scale, self.ln_bias = _norm_parameters(
            self, embed_dim, ln_scale_attr, ln_bias_attr, not normalize_before
        )

    def forward(
        self,
        query: Tensor,
        key: Tensor | None = None,
        value: Tensor | None = None,
        attn_mask: Tensor | None = None,
        cache: Tensor | None = None,
    ) -> Any:
        """The sequence attends to itself, so `key` and `value` may only be the query."""
        if any(x is not None and x is not query for x in (key, value)):
            raise Unimplemented(
                "a `key` or `value` other than the query needs nn.MultiHeadAttention",
                "FusedMultiHeadAttention",
            )
        return F.fused_multi_head_attention(
            query,
            self.qkv_weight,
            self.linear_weight,
            self.normalize_before,
            self.pre_ln_scale,
            self.pre_ln_bias,
            self.ln_scale,
            self.ln_bias,
            self._epsilon,
            self.qkv_bias,
            self.linear_bias,
            cache,
            attn_mask,
            self.dropout_rate,
            self.attn_dropout_rate,
            self._epsilon,
            self.training,
            num_heads=self.num_heads,
            transpose_qkv_wb=self.transpose_qkv_wb,
        )

    def extra_repr(self) -> str:
        shown = "embed_dim", "num_heads", "dropout_rate", "attn_dropout_rate", "normalize_before"
        return describe(self.name, **{setting: getattr(self, setting) for setting in shown})


class FusedFeedForward(Layer):
    """Applies `functional.fused_feedforward`, with learned weights."""

    def __init__(
        self,
        d_model: int,
        dim_feedforward: int,
        dropout_rate: float = 0.1,
        epsilon: float = 1e-5,
        activation: str = "relu",
        act_dropout_rate: float | None = None,
        normalize_before: bool = False,
        linear1_weight_attr: ParamAttrLike = None,
        linear1_bias_attr: ParamAttrLike = None,
        linear2_weight_attr: ParamAttrLike = None,
        linear2_bias_attr: ParamAttrLike = None,
        ln1_scale_attr: ParamAttrLike = None,
        ln1_bias_attr: ParamAttrLike = None,
        ln2_scale_attr: ParamAttrLike = None,
        ln2_bias_attr: ParamAttrLike = None,
        nranks: int = 1,
        ring_id: int = -1,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=default_float().label)
        require_one_rank("FusedFeedForward", ring_id, nranks)
        self._d_model, self._dim_feedforward, self._dropout_rate = d_model, dim_feedforward, dropout_rate
        self._act_dropout_rate = dropout_rate if act_dropout_rate is None else act_dropout_rate
        self._act_method, self._normalize_before = activation, normalize_before
        self._epsilon, self.name = epsilon, name
        self._linear1_weight = self.create_parameter([d_model, dim_feedforward], linear1_weight_attr)
        self._linear1_bias = self.create_parameter([dim_feedforward], linear1_bias_attr, is_bias=True)
        self._linear2_weight = self.create_parameter([dim_feedforward, d_model], linear2_weight_attr)
        self._linear2_bias = self.create_parameter([d_model], linear2_bias_attr, is_bias=True)
        self._ln1_scale, self._ln1_bias = _norm_parameters(
            self, d_model, ln1_scale_attr, ln1_bias_attr, normalize_before
        )
        self._ln2_scale, self._ln2_bias = _norm_parameters(
            self, d_model, ln2_scale_attr, ln2_bias_attr, not normalize_before
        )

    def forward(self, src: Tensor, cache: object = None) -> Tensor:
        """Each step stands alone here, so there is nothing to take from a `cache`."""
        weights = self._linear1_weight, self._linear2_weight, self._linear1_bias, self._linear2_bias
        norms = self._ln1_scale, self._ln1_bias, self._ln2_scale, self._ln2_bias
        rates, epsilons = (self._act_dropout_rate, self._dropout_rate), (self._epsilon, self._epsilon)
        return F.fused_feedforward(
            src, *weights, *norms, *rates, self._act_method, *epsilons, self._normalize_before, self.training
        )

    def extra_repr(self) -> str:
        shown = "d_model", "dim_feedforward", "dropout_rate", "act_dropout_rate", "normalize_before"
        settings = {setting: getattr(self, f"_{setting}") for setting in shown}
        return describe(self.name, **settings, activation=self._act_method)


class FusedTransformerEncoderLayer(Layer):
    """`FusedMultiHeadAttention`, then `FusedFeedForward`. An attribute may be a pair, with one for each."""

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int,
        dropout_rate: float = 0.1,
        activation: str = "relu",
        attn_dropout_rate: float | None = None,
        act_dropout_rate: float | None = None,
        normalize_before: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
    ) -> None:
        super().__init__()
        self.normalize_before = normalize_before
        weights, biases = (_convert_param_attr_to_list(attr, 2) for attr in (weight_attr, bias_attr))
        # As in Paddle, the attributes also reach the attention's norm, but not the feed-forward block's.
        self.fused_attn = FusedMultiHeadAttention(
            d_model,
            nhead,
            dropout_rate,
            dropout_rate if attn_dropout_rate is None else attn_dropout_rate,
            normalize_before=normalize_before,
            **{
                f"{role}_attr": weights[0]
                for role in ("qkv_weight", "linear_weight", "pre_ln_scale", "ln_scale")
            },
            **{f"{role}_bias_attr": biases[0] for role in ("qkv", "linear", "pre_ln", "ln")},
        )
        self.ffn = FusedFeedForward(
            d_model,
            dim_feedforward,
            dropout_rate,
            activation=activation,
            act_dropout_rate=act_dropout_rate,
            normalize_before=normalize_before,
            linear1_weight_attr=weights[1],
            linear1_bias_attr=biases[1],
            linear2_weight_attr=weights[1],
            linear2_bias_attr=biases[1],
        )

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Tensor | None = None) -> Any:
        """With a `cache` as `fused_multi_head_attention` takes it, also gives the longer one."""
        attended = self.fused_attn(src, attn_mask=src_mask, cache=cache)
        return self.ffn(attended) if cache is None else (self.ffn(attended[0]), attended[1])
