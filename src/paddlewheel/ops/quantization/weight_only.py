"""Linear layers whose weights are 8-bit or 4-bit integers. Here a scale is the step between two levels."""

from __future__ import annotations

from paddlewheel.ir.dims import Extent, are_known, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_compute_dtype, as_type
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math import arithmetic
from paddlewheel.ops.math.arithmetic import clip
from paddlewheel.ops.math.reduction import reduce_max
from paddlewheel.ops.quantization.levels import abs_max, aligned, highest_level, round_away, to_levels
from paddlewheel.ops.quantization.packing import pack, unpack
from paddlewheel.ops.rules import FLOAT, require_choice, require_kind, require_rank
from paddlewheel.ops.shape.views import detach, reshape_to, transpose
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_BITS = {"weight_only_int8": 8, "weight_only_int4": 4, "llm.int8": 8}
DEFAULT_ARCH = 80


def _group_count(rows: Extent, algo: str, group_size: int) -> Extent:
    require_choice(algo, _BITS, "algo")
    require_choice(group_size, (-1,) if algo == "llm.int8" else (-1, 64, 128), "group_size")
    if group_size != -1 and are_known((rows,)) and rows % group_size != 0:
        raise InvalidArgument(
            f"the weight has {rows} inputs, which is no multiple of the group's {group_size}"
        )
    return 1 if group_size == -1 else rows // group_size


@composite()
def weight_quantize(
    x: Tensor, algo: str = "weight_only_int8", arch: int = DEFAULT_ARCH, group_size: int = -1
) -> tuple[Tensor, Tensor]:
    """The packed levels of `x`, and a scale for each column, or for each group of rows in a column."""
    require_kind(x, FLOAT)
    require_rank(x, 2)
    rows, columns = x.dims
    groups = _group_count(rows, algo, group_size)
    highest = highest_level(_BITS[algo])
    grouped = reshape_to(as_compute_dtype(detach(x)), (groups, rows // groups, columns))
    scale = reduce_max(arithmetic.abs(grouped), (1,)) / highest
    scale = as_type(scale, DType.FLOAT32 if algo == "llm.int8" else x.dtype)
    step = as_type(scale, grouped.dtype)
    levels = reshape_to(clip(round_away(grouped / where(step == 0, 1, step)), -highest, highest), x.dims)
    if algo == "llm.int8":
        packed = as_type(transpose(levels, (1, 0)), DType.INT8)
    else:
        packed = pack(levels, _BITS[algo], arch)
    return packed, reshape_to(scale, (columns,) if group_size == -1 else (groups, columns))


def _dequantized(weight: Tensor, scale: Tensor, algo: str, arch: int, group_size: int) -> Tensor:
    """The `[inputs, outputs]` matrix, in at least float32."""
    require_rank(weight, 2, "weight")
    require_kind(scale, FLOAT, "scale")
    if weight.dtype is not DType.INT8:
        raise InvalidType(f"the weight is {weight.dtype.label}, but must be int8, as `weight_quantize` gives")
    groups = _group_count(weight.dims[1], algo, group_size)
    levels = transpose(weight, (1, 0)) if algo == "llm.int8" else unpack(weight, _BITS[algo], arch)
    rows, columns = levels.dims
    needed = (columns,) if group_size == -1 else (groups, columns)
    if are_known((*scale.dims, *needed)) and scale.dims != needed:
        raise InvalidArgument(f"the scale has shape {list(scale.dims)}, but {algo} needs {list(needed)}")
    step = reshape_to(as_compute_dtype(scale), (groups, 1, columns))
    grouped = reshape_to(as_type(levels, step.dtype), (groups, rows // groups, columns))
    return reshape_to(grouped * step, levels.dims)


@composite()
def weight_dequantize(
    x: Tensor, scale: Tensor, algo: str = "weight_only_int8", group_size: int = -1
) -> Tensor:
    return as_type(_dequantized(x, scale, algo, DEFAULT_ARCH, group_size), scale.dtype)


def _linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    out = matmul(x, as_type(weight, x.dtype))
    return out if bias is None else out + as_type(bias, x.dtype)


@composite()
def weight_only_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    weight_scale: Tensor,
    weight_dtype: str,
    arch: int = DEFAULT_ARCH,
    group_size: int = -1,
) -> Tensor:
    require_kind(x, FLOAT)
    require_choice(weight_dtype, ("int8", "int4"), "weight_dtype")
    matrix = _dequantized(weight, weight_scale, f"weight_only_{weight_dtype}", arch, group_size)
    return as_type(_linear(as_compute_dtype(x), matrix, bias), x.dtype)


@composite()
def llm_int8_linear(
    x: Tensor, weight: Tensor, bias: Tensor | None, weight_scale: Tensor, threshold: float = 6.0
) -> Tensor:
    """LLM.int8: each row of `x` is rounded to 8 bits, but for the features where some row is an outlier."""
    require_kind(x, FLOAT)
    if x.ndim == 0:
        raise InvalidArgument("`x` has no axes, but needs one for the features")
    rows = reshape_to(as_compute_dtype(x), (product(x.dims[:-1]), x.dims[-1]))
    is_outlier = abs_max(rows, 1) > threshold
    usual = where(is_outlier, 0, rows)
    scale = reshape_to(abs_max(usual, 0), (rows.dims[0], 1))
    rounded = where(is_outlier, rows, to_levels(usual, scale, 127, 1) * scale / 127)
    matrix = _dequantized(weight, weight_scale, "llm.int8", DEFAULT_ARCH, -1)
    return as_type(_linear(reshape_to(rounded, x.dims), matrix, bias), x.dtype)


@composite()
def apply_per_channel_scale(x: Tensor, scales: Tensor) -> Tensor:
    require_kind(x, FLOAT)
    return as_type(as_compute_dtype(x) * aligned(scales, x, -1), x.dtype)
