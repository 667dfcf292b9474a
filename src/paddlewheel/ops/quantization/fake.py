"""Fake quantisation: values are rounded to levels, but stay floats.

The ops that also dequantise pass their gradient straight through, which lets a network train with them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddlewheel.ops.casting import as_compute_dtype, as_type, integers_as_float32
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.quantization.levels import (
    abs_max,
    aligned,
    highest_level,
    moving_average,
    or_zero,
    to_levels,
)
from paddlewheel.ops.shape.views import detach
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _quantized(x: Tensor, scale: Tensor, bit_length: int, round_type: int, axis: int | None = None) -> Tensor:
    levels = to_levels(x, aligned(scale, x, axis), highest_level(bit_length), round_type)
    return detach(as_type(levels, x.dtype))


def _rounded(x: Tensor, scale: Tensor, bit_length: int, round_type: int, axis: int | None = None) -> Tensor:
    scale, highest = aligned(scale, x, axis), highest_level(bit_length)
    return as_type(to_levels(x, scale, highest, round_type) * scale / highest, x.dtype)


def _statistics(
    x: Tensor, scale: Tensor, accum: Tensor | None, state: Tensor | None, rate: float, is_test: bool
) -> tuple[Tensor, Tensor, Tensor]:
    if is_test:
        return detach(scale), or_zero(state, x), or_zero(accum, x)
    return moving_average(x, accum, state, rate)


@composite()
def fake_quantize_abs_max(x: Tensor, bit_length: int = 8, round_type: int = 1) -> tuple[Tensor, Tensor]:
    """The levels of `x`, and the scale, which is its largest magnitude."""
    scale = abs_max(x)
    return _quantized(x, scale, bit_length, round_type), scale


@composite()
def fake_quantize_dequantize_abs_max(
    x: Tensor, bit_length: int = 8, round_type: int = 1
) -> tuple[Tensor, Tensor]:
    scale = abs_max(x)
    return _rounded(x, scale, bit_length, round_type), scale


@composite()
def fake_channel_wise_quantize_abs_max(
    x: Tensor, bit_length: int = 8, round_type: int = 1, quant_axis: int = 0, is_test: bool = False
) -> tuple[Tensor, Tensor]:
    """The op has no stored scale, so it measures one whatever `is_test` says."""
    scale = abs_max(x, quant_axis)
    return _quantized(x, scale, bit_length, round_type, quant_axis), scale


@composite()
def fake_channel_wise_quantize_dequantize_abs_max(
    x: Tensor, bit_length: int = 8, round_type: int = 1, quant_axis: int = 0
) -> tuple[Tensor, Tensor]:
    scale = abs_max(x, quant_axis)
    return _rounded(x, scale, bit_length, round_type, quant_axis), scale


@composite()
def fake_quantize_moving_average_abs_max(
    x: Tensor,
    in_scale: Tensor,
    in_accum: Tensor | None,
    in_state: Tensor | None,
    moving_rate: float = 0.9,
    bit_length: int = 8,
    is_test: bool = False,
    round_type: int = 1,
) -> tuple[Tensor, ...]:
    """The levels, and the next scale, state and accumulator."""
    statistics = _statistics(x, in_scale, in_accum, in_state, moving_rate, is_test)
    return _quantized(x, statistics[0], bit_length, round_type), *statistics


@composite()
def fake_quantize_dequantize_moving_average_abs_max(
    x: Tensor,
    in_scale: Tensor,
    in_accum: Tensor | None,
    in_state: Tensor | None,
    moving_rate: float = 0.9,
    bit_length: int = 8,
    is_test: bool = False,
    round_type: int = 1,
) -> tuple[Tensor, ...]:
    statistics = _statistics(x, in_scale, in_accum, in_state, moving_rate, is_test)
    return _rounded(x, statistics[0], bit_length, round_type), *statistics


@fake_quantize_dequantize_abs_max.gradient
@fake_channel_wise_quantize_dequantize_abs_max.gradient
@fake_quantize_dequantize_moving_average_abs_max.gradient
def _straight_through(g: tuple[Tensor | None, ...], out: Any, *args: Any) -> tuple[Tensor | None]:
    return (g[0],)


@composite()
def fake_quantize_range_abs_max(
    x: Tensor,
    in_scale: Tensor,
    iter: Tensor | None,
    window_size: int = 10000,
    bit_length: int = 8,
    is_test: bool = False,
    round_type: int = 1,
) -> tuple[Tensor, ...]:
    """The levels by a stored scale, that scale, and a placeholder for the window of recent scales."""
    if not is_test:
        raise Unimplemented("runs only with `is_test`; train with a moving average of the scale")
    return _quantized(x, in_scale, bit_length, round_type), detach(in_scale), full((1,), 0, x.dtype)


@composite()
def moving_average_abs_max_scale(
    x: Tensor,
    in_accum: Tensor | None,
    in_state: Tensor | None,
    moving_rate: float = 0.9,
    is_test: bool = False,
) -> tuple[Tensor, ...]:
    """`x` itself, and the next scale, state and accumulator."""
    return x, *_statistics(x, or_zero(None, x), in_accum, in_state, moving_rate, is_test)


@composite()
def fake_dequantize_max_abs(x: Tensor, scale: Tensor, max_range: float) -> Tensor:
    x = integers_as_float32(x)
    return as_type(as_compute_dtype(x) * aligned(scale, x) / max_range, x.dtype)


@composite()
def fake_channel_wise_dequantize_max_abs(
    x: Tensor,
    scales: Sequence[Tensor],
    quant_bits: tuple[int, ...] = (8,),
    quant_axis: int = 0,
    x_num_col_dims: int = 1,
) -> Tensor:
    """The values of a weight's levels or, with the activation's scale as a second, of a product of levels."""
    if len(scales) not in (1, 2) or len(quant_bits) < len(scales):
        raise InvalidArgument(
            f"needs one or two scales and their bits, but has {len(scales)} and {quant_bits}"
        )
    x = integers_as_float32(x)
    axis = quant_axis if len(scales) == 1 else 1
    if x_num_col_dims > 1 and len(scales) == 2:  # a product of sequences has its channels last
        axis = x_num_col_dims
    out = as_compute_dtype(x) * aligned(scales[0], x, axis) / highest_level(quant_bits[0])
    if len(scales) == 2:
        out = out * aligned(scales[1], x) / highest_level(quant_bits[1])
    return as_type(out, x.dtype)
