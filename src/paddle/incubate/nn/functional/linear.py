"""Products with their bias and activation."""

from __future__ import annotations

from paddle._arguments import in_dtype
from paddle.incubate.nn.functional._options import refuse_serving_options
from paddlewheel.ops.nn import fused
from paddlewheel.ops.rules import require_choice
from paddlewheel.tensor.tensor import Tensor

__all__ = ["fused_bias_act", "fused_linear", "fused_linear_activation", "fused_matmul_bias"]

_COMPUTE_DTYPES = {"default": None, "fp16": "float16", "bf16": "bfloat16", "fp32": "float32"}


def fused_matmul_bias(
    x: Tensor,
    y: Tensor,
    bias: Tensor | None = None,
    transpose_x: bool = False,
    transpose_y: bool = False,
    name: str | None = None,
) -> Tensor:
    """`matmul(x, y, transpose_x, transpose_y) + bias`."""
    return fused.linear_activation(x, y, bias, bool(transpose_x), bool(transpose_y), "none")


def fused_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    transpose_weight: bool = False,
    name: str | None = None,
) -> Tensor:
    """`x @ weight + bias`. With `transpose_weight`, the weight has a row for each output."""
    return fused_matmul_bias(x, weight, bias, False, transpose_weight)


def fused_linear_activation(
    x: Tensor,
    y: Tensor,
    bias: Tensor | None,
    trans_x: bool = False,
    trans_y: bool = False,
    activation: str | None = None,
) -> Tensor:
    """`fused_matmul_bias`, then an activation of `fused_bias_act`."""
    return fused.linear_activation(x, y, bias, bool(trans_x), bool(trans_y), activation or "none")


def fused_bias_act(
    x: Tensor,
    bias: Tensor | None = None,
    dequant_scales: Tensor | None = None,
    shift: Tensor | None = None,
    smooth: Tensor | None = None,
    act_method: str = "gelu",
    compute_dtype: str = "default",
    quant_scale: float = -1,
    quant_round_type: int = 0,
    quant_max_bound: float = 0,
    quant_min_bound: float = 0,
) -> Tensor:
    """The "gelu", "relu", "geglu" or "swiglu" of `x + bias`, as `compute_dtype`. A "glu" halves the width."""
    refuse_serving_options(
        "fused_bias_act",
        dequant_scales=dequant_scales is not None,
        shift=shift is not None,
        smooth=smooth is not None,
        quant_scale=quant_scale > 0,
    )
    require_choice(compute_dtype, tuple(_COMPUTE_DTYPES), "compute_dtype")
    return in_dtype(fused.bias_activation(x, bias, act_method), _COMPUTE_DTYPES[compute_dtype])
