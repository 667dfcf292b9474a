"""A stack of transformer layers as one layer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle.incubate.nn.functional import fused_multi_transformer
from paddle.incubate.nn.functional._options import require_one_rank
from paddle.nn import Layer
from paddle.nn.initializer import Constant
from paddle.nn.layer.attention import head_width
from paddlewheel.ir.dtypes import default_float
from paddlewheel.support.errors import FailedAssertion
from paddlewheel.tensor.tensor import Tensor


class FusedMultiTransformer(Layer):
    """Applies `functional.fused_multi_transformer`, with learned weights.

    Each of the `attrs` is one attribute, or a list with one for each layer. As in Paddle, a bias exists only
    if it has an attribute, and the keys of the state dict are the parameters' names.
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dim_feedforward: int,
        dropout_rate: float = 0.0,
        activation: str = "gelu",
        normalize_before: bool = True,
        ln_scale_attrs: Any = None,
        ln_bias_attrs: Any = None,
        qkv_weight_attrs: Any = None,
        qkv_bias_attrs: Any = None,
        linear_weight_attrs: Any = None,
        linear_bias_attrs: Any = None,
        ffn_ln_scale_attrs: Any = None,
        ffn_ln_bias_attrs: Any = None,
        ffn1_weight_attrs: Any = None,
        ffn1_bias_attrs: Any = None,
        ffn2_weight_attrs: Any = None,
        ffn2_bias_attrs: Any = None,
        epsilon: float = 1e-5,
        residual_alpha: float = 1.0,
        num_layers: int = -1,
        nranks: int = 1,
        trans_qkvw: bool = True,
        ring_id: int = -1,
        norm_type: str = "layernorm",
        use_neox_rotary_style: bool = False,
        gqa_group_size: int = -1,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=default_float().label)
        caller = "FusedMultiTransformer"
        require_one_rank(caller, ring_id, nranks)
        self.embed_dim, self.num_heads = embed_dim, num_heads
        self.head_dim = head_width(caller, embed_dim, num_heads)
        self.dropout_rate, self.activation = dropout_rate, activation
        self.normalize_before, self.name = normalize_before, name
        self._options: dict[str, Any] = {
            "epsilon": epsilon,
            "residual_alpha": residual_alpha,
            "trans_qkvw": trans_qkvw,
            "norm_type": norm_type,
            "use_neox_rotary_style": use_neox_rotary_style,
            "gqa_group_size": gqa_group_size,
        }
        qkv = [num_heads + 2 * gqa_group_size] if gqa_group_size > 0 else [3, num_heads]
        qkv.append(self.head_dim)
        hidden = dim_feedforward * (2 if activation.endswith("glu") else 1)
        roles = {
            "ln_scales": (ln_scale_attrs, [embed_dim]),
            "ln_biases": (ln_bias_attrs, [embed_dim]),
            "qkv_weights": (qkv_weight_attrs, [*qkv, embed_dim] if trans_qkvw else [embed_dim, *qkv]),
            "qkv_biases": (qkv_bias_attrs, qkv),
            "linear_weights": (linear_weight_attrs, [embed_dim, embed_dim]),
            "linear_biases": (linear_bias_attrs, [embed_dim]),
            "ffn_ln_scales": (ffn_ln_scale_attrs, [embed_dim]),
            "ffn_ln_biases": (ffn_ln_bias_attrs, [embed_dim]),
            "ffn1_weights": (ffn1_weight_attrs, [embed_dim, hidden]),
            "ffn1_biases": (ffn1_bias_attrs, [hidden]),
            "ffn2_weights": (ffn2_weight_attrs, [dim_feedforward, embed_dim]),
            "ffn2_biases": (ffn2_bias_attrs, [embed_dim]),
        }
        count = len(qkv_weight_attrs) if isinstance(qkv_weight_attrs, list | tuple) else num_layers
        if count < 1 or any(isinstance(x, list | tuple) and len(x) != count for x, _ in roles.values()):
            raise FailedAssertion(
                "needs a positive `num_layers`, or lists of attributes of one length", caller
            )
        self._roles = tuple(roles)
        self._create_weights(roles, count)

    def _create_weights(self, roles: dict[str, tuple[Any, list[int]]], count: int) -> None:
        """Layer by layer, since the order decides the automatic names."""
        made: dict[str, list[Any]] = {role: [] for role in roles}
        for index in range(count):
            for role, (attrs, shape) in roles.items():
                attr, is_bias = (
                    attrs[index] if isinstance(attrs, list | tuple) else attrs,
                    role.endswith("biases"),
                )
                start = Constant(1.0) if role.endswith("scales") else None
                parameter = self.create_parameter(
                    shape, attr or False if is_bias else attr, None, is_bias, start
                )
                made[role].append(parameter)
                if parameter is not None:
                    self._parameters[parameter.name] = parameter
        for role, parameters in made.items():
            setattr(self, role, None if all(x is None for x in parameters) else parameters)

    def forward(
        self,
        src: Tensor,
        attn_mask: Tensor | None = None,
        caches: Sequence[Tensor] | None = None,
        pre_caches: Sequence[Tensor] | None = None,
        rotary_embs: Tensor | None = None,
        rotary_emb_dims: int = 0,
        beam_offset: Tensor | None = None,
        seq_lens: Tensor | None = None,
        time_step: Tensor | None = None,
    ) -> Any:
        return fused_multi_transformer(
            src,
            **{role: getattr(self, role) for role in self._roles},
            pre_layer_norm=self.normalize_before,
            cache_kvs=caches,
            beam_offset=beam_offset,
            pre_caches=pre_caches,
            seq_lens=seq_lens,
            rotary_embs=rotary_embs,
            time_step=time_step,
            attn_mask=attn_mask,
            dropout_rate=self.dropout_rate,
            rotary_emb_dims=rotary_emb_dims,
            activation=self.activation,
            training=self.training,
            **self._options,
        )
