"""Residual connections, with the dropout before them and the norm after."""

from __future__ import annotations

from paddle._arguments import as_axis, require_tensor
from paddle.incubate.nn.functional._options import dropout_mode, refuse_serving_options
from paddlewheel.ops.nn import fused
from paddlewheel.ops.normalization.per_sample import layer_norm
from paddlewheel.ops.normalization.uncentred import rms_norm
from paddlewheel.ops.rules import wrap_axis
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "fast_ln",
    "fast_rms_norm",
    "fused_bias_dropout_residual_layer_norm",
    "fused_dropout_add",
    "fused_layer_norm",
    "fused_rms_norm",
    "fused_rms_norm_ext",
]


def _axis_of(caller: str, x: Tensor, axis: int) -> int:
    require_tensor(caller, x)
    return wrap_axis(as_axis(axis), x.ndim)


def fused_dropout_add(
    x: Tensor,
    y: Tensor,
    p: float = 0.5,
    training: bool = True,
    mode: str = "upscale_in_train",
    name: str | None = None,
) -> Tensor:
    """`dropout(x) + y`."""
    return fused.dropout_add(x, None, y, float(p), not training, dropout_mode(mode))


def fused_bias_dropout_residual_layer_norm(
    x: Tensor,
    residual: Tensor,
    bias: Tensor | None = None,
    ln_scale: Tensor | None = None,
    ln_bias: Tensor | None = None,
    dropout_rate: float = 0.5,
    ln_epsilon: float = 1e-5,
    training: bool = True,
    mode: str = "upscale_in_train",
    name: str | None = None,
) -> Tensor:
    """The layer norm of `dropout(x + bias) + residual` over the last axis."""
    total = fused.dropout_add(x, bias, residual, float(dropout_rate), not training, dropout_mode(mode))
    return layer_norm(total, ln_scale, ln_bias, ln_epsilon, total.ndim - 1)[0]


def fused_layer_norm(
    x: Tensor,
    norm_weight: Tensor | None,
    norm_bias: Tensor | None,
    epsilon: float,
    residual_alpha: float = 1.0,
    begin_norm_axis: int = 1,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    quant_scale: float = -1,
    quant_round_type: int = 0,
    quant_max_bound: float = 0,
    quant_min_bound: float = 0,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The layer norm of `x + bias + residual_alpha * residual`, that sum, and each row's mean and factor.

    Without `norm_weight` and `norm_bias`, the first result is the sum too.
    """
    refuse_serving_options("fused_layer_norm", quant_scale=quant_scale > 0)
    axis = _axis_of("fused_layer_norm", x, begin_norm_axis)
    out, total, mean, factor = fused.residual_layer_norm(
        x, bias, residual, float(residual_alpha), norm_weight, norm_bias, epsilon, axis
    )
    return total.clone() if norm_weight is None and norm_bias is None else out, total, mean, factor


def fused_rms_norm(
    x: Tensor,
    norm_weight: Tensor | None,
    norm_bias: Tensor | None,
    epsilon: float,
    begin_norm_axis: int = 1,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    quant_scale: float = -1,
    quant_round_type: int = 0,
    quant_max_bound: float = 0,
    quant_min_bound: float = 0,
) -> tuple[Tensor, Tensor]:
    """The root-mean-square norm of `x + bias + residual`, and that sum."""
    refuse_serving_options("fused_rms_norm", quant_scale=quant_scale > 0)
    axis = _axis_of("fused_rms_norm", x, begin_norm_axis)
    return fused.residual_rms_norm(x, bias, residual, norm_weight, norm_bias, epsilon, axis)


def fast_ln(x: Tensor, scale: Tensor, bias: Tensor, epsilon: float = 1e-5) -> tuple[Tensor, Tensor, Tensor]:
    """The layer norm over the last axis, and each row's mean and `1 / sqrt(variance + epsilon)`."""
    out, mean, variance = layer_norm(x, scale, bias, epsilon, _axis_of("fast_ln", x, -1))
    return out, mean, (variance + epsilon).rsqrt()


def fast_rms_norm(x: Tensor, scale: Tensor, epsilon: float = 1e-5) -> tuple[Tensor, Tensor]:
    """The root-mean-square norm over the last axis, and each row's factor."""
    require_tensor("fast_rms_norm", x)
    return rms_norm(x, scale, x.dims[-1:], epsilon)


def fused_rms_norm_ext(
    x: Tensor, scale: Tensor, epsilon: float = 1e-5, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The same as `fast_rms_norm`."""
    return fast_rms_norm(x, scale, epsilon)
