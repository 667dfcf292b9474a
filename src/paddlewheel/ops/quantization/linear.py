"""The pair of ops that marks a quantised tensor in an exported model.

As in Paddle, the levels are symmetric: `zero_point` is carried for other runtimes, and never applied.
"""

from __future__ import annotations

from paddlewheel.ir.dims import product
from paddlewheel.ops.casting import as_compute_dtype, as_type
from paddlewheel.ops.quantization.fake import fake_dequantize_max_abs
from paddlewheel.ops.quantization.levels import abs_max, aligned, moving_average, or_zero, to_levels
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_MOVING_RATE = 0.9


def _channel_axis(quant_axis: int, qmin: int, qmax: int) -> int | None:
    if qmax <= max(qmin, 0):
        raise InvalidArgument(f"`qmax` is {qmax}, but must be positive and above `qmin`, which is {qmin}")
    return None if quant_axis < 0 else quant_axis


@composite()
def quantize_linear(
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None,
    in_accum: Tensor | None,
    in_state: Tensor | None,
    quant_axis: int = 0,
    bit_length: int = 8,
    qmin: int = -128,
    qmax: int = 127,
    round_type: int = 0,
    is_test: bool = True,
    only_observer: bool = False,
) -> tuple[Tensor, ...]:
    """The levels of `x` as floats, and the next state, accumulator and scale.

    A negative `quant_axis` means one scale for the whole tensor.
    """
    axis = _channel_axis(quant_axis, qmin, qmax)
    state, accum = or_zero(in_state, x), or_zero(in_accum, x)
    if not is_test and axis is None:
        scale, state, accum = moving_average(x, in_accum, in_state, _MOVING_RATE)
    elif not is_test:
        scale = abs_max(x, axis)
    out = x if only_observer else to_levels(x, aligned(scale, x, axis), qmax, round_type, qmin)
    return as_type(out, x.dtype), state, accum, detach(scale)


@composite()
def dequantize_linear(
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None,
    in_accum: Tensor | None,
    in_state: Tensor | None,
    quant_axis: int = 0,
    bit_length: int = 8,
    qmin: int = -128,
    qmax: int = 127,
    round_type: int = 0,
    is_test: bool = True,
    only_observer: bool = False,
) -> tuple[Tensor, ...]:
    """The values of the levels `x`, in the scale's dtype, and the unchanged state, accumulator and scale."""
    axis, out = _channel_axis(quant_axis, qmin, qmax), as_type(x, scale.dtype)
    if not only_observer and axis is None:
        out = fake_dequantize_max_abs(out, reshape_to(scale, (product(scale.dims),)), float(qmax))
    elif not only_observer:
        out = as_type(as_compute_dtype(out) * aligned(scale, out, axis) / qmax, scale.dtype)
    return out, or_zero(in_state, out), or_zero(in_accum, out), detach(scale)
