"""Linear layers with integer weights, as functions."""

from __future__ import annotations

from paddle._arguments import DTypeLike
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.quantization import weight_only
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "apply_per_channel_scale",
    "llm_int8_linear",
    "weight_dequantize",
    "weight_only_linear",
    "weight_quantize",
]


def weight_quantize(
    x: Tensor, algo: str = "weight_only_int8", arch: int | None = None, group_size: int = -1
) -> tuple[Tensor, Tensor]:
    """The packed integers and the scales of a weight of shape `[inputs, outputs]`.

    `algo` is "weight_only_int8", "weight_only_int4" or "llm.int8". With a `group_size` of 64 or 128, that
    many inputs share a scale. `arch` names the order of the bytes, and is 80 by default on every device.
    """
    return weight_only.weight_quantize(x, algo, arch or weight_only.DEFAULT_ARCH, group_size)


def weight_dequantize(
    x: Tensor,
    scale: Tensor,
    algo: str = "weight_only_int8",
    out_dtype: DTypeLike = "float16",
    group_size: int = -1,
) -> Tensor:
    """The weight that the results of `weight_quantize` stand for, for any `arch` but 70."""
    dtype = as_dtype(out_dtype)
    require_choice(dtype.label, ("float16", "bfloat16", "float32", "float64"), "out_dtype")
    exact_scale = scale if scale.dtype is dtype else scale.astype("float32")
    return as_type(weight_only.weight_dequantize(x, exact_scale, algo, group_size), dtype)


def _given(weight_scale: Tensor | None, op: str) -> Tensor:
    if weight_scale is None:
        raise InvalidArgument("needs `weight_scale`, the second result of `weight_quantize`", op)
    return weight_scale


def weight_only_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    weight_scale: Tensor | None = None,
    weight_dtype: str = "int8",
    arch: int | None = None,
    group_size: int = -1,
) -> Tensor:
    """`x @ w + bias`, where `weight` and `weight_scale` come from `weight_quantize(w)`."""
    scale, arch = _given(weight_scale, "weight_only_linear"), arch or weight_only.DEFAULT_ARCH
    return weight_only.weight_only_linear(x, weight, bias, scale, weight_dtype, arch, group_size)


def llm_int8_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    weight_scale: Tensor | None = None,
    threshold: float = 6.0,
) -> Tensor:
    """`x @ w + bias` for an "llm.int8" weight. `x` is rounded too, but for features above `threshold`."""
    scale = _given(weight_scale, "llm_int8_linear")
    return weight_only.llm_int8_linear(x, weight, bias, scale, float(threshold))


def apply_per_channel_scale(x: Tensor, scales: Tensor) -> Tensor:
    """`x` times a factor for each element of its last axis."""
    return weight_only.apply_per_channel_scale(x, scales)
