"""Activation functions. They keep NaN, and at infinity their values and derivatives are the limits."""

from __future__ import annotations

import math
from collections.abc import Callable

from paddlewheel.ir.dims import Dims, differ, product
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.arithmetic import abs, maximum, minimum
from paddlewheel.ops.math.reduction import first_max, reduce_max, reduce_sum, reduced_axes
from paddlewheel.ops.math.transcendental import erf, exp, expm1, log, log1p, sigmoid, tanh
from paddlewheel.ops.rules import FLOAT_TRAITS, require_choice, require_rank, with_size, wrap_axis
from paddlewheel.ops.shape.concat_split import split_with_num
from paddlewheel.ops.shape.views import narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

SELU_SCALE = 1.0507009873554805
SELU_ALPHA = 1.6732632423543772

_GATE_CLOSED = -1000.0
"""Below this, every smooth gate is exactly 0, even in float64."""
_MISH_OPEN = 20.0
"""Above this, the gate of `mish` is exactly 1."""


@composite(**FLOAT_TRAITS)
def relu(x: Tensor) -> Tensor:
    return maximum(x, 0)


@relu.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """It reads the output and not `x`, because the next layer saves the output anyway."""
    return where(out <= 0, 0, g)


@composite(**FLOAT_TRAITS)
def relu6(x: Tensor) -> Tensor:
    return where(x <= 0, 0, minimum(x, 6))  # in this order, `where` only masks the minimum


@relu6.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    return where((out <= 0) | (out >= 6), 0, g)


@composite(**FLOAT_TRAITS)
def leaky_relu(x: Tensor, negative_slope: float = 0.02) -> Tensor:
    return where(x < 0, x * negative_slope if negative_slope else 0, x)


@composite(**FLOAT_TRAITS)
def thresholded_relu(x: Tensor, threshold: float = 1.0, value: float = 0.0) -> Tensor:
    return where(x <= threshold, value, x)


def _below_zero(x: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
    """`function` of the negative elements. It never sees the others, which could overflow its gradient."""
    positive = x > 0
    return where(positive, x, function(where(positive, 0, x)))


@composite(**FLOAT_TRAITS)
def prelu(x: Tensor, alpha: Tensor, data_format: str = "NCHW", mode: str = "all") -> Tensor:
    """`x` where it is positive, and `alpha * x` elsewhere.

    `mode` says what has a slope of its own: each channel, each element of a sample, or all share one.
    """
    require_choice(mode, ("all", "channel", "element"), "mode")
    dims: Dims = x.dims[1:] if mode == "element" else ()
    if mode == "channel":
        if x.ndim < 2:
            raise InvalidArgument(f"`x` has shape {list(x.dims)}, but needs a batch axis and a channel axis")
        channel = 1 if data_format.startswith("NC") else x.ndim - 1
        dims = with_size((1,) * x.ndim, channel, x.dims[channel])
    if differ(product(alpha.dims), product(dims)):
        raise InvalidArgument(f"the input needs {product(dims)} slopes, but got shape {list(alpha.dims)}")
    return _below_zero(x, lambda negative: negative * reshape_to(alpha, dims))


@composite(**FLOAT_TRAITS)
def elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    return _below_zero(x, lambda negative: alpha * expm1(negative))


@composite(**FLOAT_TRAITS)
def celu(x: Tensor, alpha: float = 1.0) -> Tensor:
    if alpha == 0:
        raise ZeroDivisionError("celu divides by `alpha`, which is 0")
    return _below_zero(x, lambda negative: alpha * expm1(negative / alpha))


@composite(**FLOAT_TRAITS)
def selu(x: Tensor, scale: float = SELU_SCALE, alpha: float = SELU_ALPHA) -> Tensor:
    if scale <= 1 or alpha < 0:
        raise InvalidArgument(f"needs `scale` above 1 and `alpha` of at least 0, but got {scale} and {alpha}")
    return scale * elu(x, alpha)


@composite(**FLOAT_TRAITS)
def hardtanh(x: Tensor, t_min: float = 0.0, t_max: float = 24.0) -> Tensor:
    """`clip(x, t_min, t_max)`, but with a gradient of 0 at the bounds."""
    if t_min > t_max:
        raise InvalidArgument(f"`min` ({t_min}) must not be greater than `max` ({t_max})")
    return where(x <= t_min, t_min, where(x >= t_max, t_max, x))


@composite(**FLOAT_TRAITS)
def hardsigmoid(x: Tensor, slope: float = 0.2, offset: float = 0.5) -> Tensor:
    return hardtanh(x * slope + offset, 0, 1)


def _gated(x: Tensor, gate: Callable[[Tensor], Tensor], closed: float, opened: float) -> Tensor:
    """`x * gate(x)` for a gate that rises from 0 to 1 between two bounds, without forming `inf * 0`."""
    between = hardtanh(x, closed, opened)
    return where(x >= opened, x, between * gate(between))


@composite(**FLOAT_TRAITS)
def hardswish(x: Tensor) -> Tensor:
    """`x * clip(x + 3, 0, 6) / 6`."""
    bounded = maximum(x, -3)  # so that no `inf * 0` forms
    return bounded * minimum((bounded + 3) * (1 / 6), 1)


@hardswish.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """The derivative is 0 up to -3, `x / 3 + 1 / 2` in between, and 1 from 3 on."""
    return where(x <= -3, 0, where(x >= 3, g, g * (hardtanh(x, -3, 3) * (1 / 3) + 0.5)))


@composite(**FLOAT_TRAITS)
def silu(x: Tensor) -> Tensor:
    return _gated(x, sigmoid, _GATE_CLOSED, 40)


@composite(**FLOAT_TRAITS)
def swish(x: Tensor) -> Tensor:
    return silu(x)


@composite(**FLOAT_TRAITS)
def gelu(x: Tensor, approximate: bool = False) -> Tensor:
    """`x * (1 + erf(x / sqrt(2))) / 2`, or its approximation with `tanh`."""
    if approximate:  # (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel
        return _gated(
            x, lambda x: sigmoid(math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x)), _GATE_CLOSED, 10
        )
    return _gated(x, lambda x: 0.5 + 0.5 * erf(x * math.sqrt(0.5)), _GATE_CLOSED, 10)


def _mish_gate(x: Tensor) -> Tensor:
    """`tanh(softplus(x))` as `n / (n + 2)`, where `n = exp(x) * (exp(x) + 2)`."""
    e = exp(x)
    n = e * (e + 2)
    return n / (n + 2)


@composite(**FLOAT_TRAITS)
def mish(x: Tensor, threshold: float = 20.0) -> Tensor:
    """`x * tanh(softplus(x))`. Paddle approximates softplus above `threshold`; this form has no need to."""
    return _gated(x, _mish_gate, _GATE_CLOSED, _MISH_OPEN)


@mish.gradient
def _(g: Tensor, out: Tensor, x: Tensor, threshold: float) -> Tensor:
    """In closed form, since the quotient rule would cancel."""
    x = hardtanh(x, _GATE_CLOSED, _MISH_OPEN)
    e = exp(x)
    n = e * (e + 2)
    inverse = 1 / (n + 2)
    return g * inverse * (n + 4 * x * e * (e + 1) * inverse)


@composite(**FLOAT_TRAITS)
def logsigmoid(x: Tensor) -> Tensor:
    return minimum(x, 0) - log1p(exp(-abs(x)))


@logsigmoid.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """In closed form, since `minimum` and `abs` have kinks at 0 and the function has none."""
    return g * sigmoid(-x)


@composite(**FLOAT_TRAITS)
def softplus(x: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """`log(1 + exp(beta * x)) / beta`, or `x` where `beta * x` exceeds `threshold`."""
    if beta == 0:
        raise InvalidArgument("`beta` must not be 0")
    return where(x * beta > threshold, x, logsigmoid(x * -beta) / -beta)


@composite(**FLOAT_TRAITS)
def softsign(x: Tensor) -> Tensor:
    finite = hardtanh(x, -1e30, 1e30)
    return finite / (1 + abs(finite))


@softsign.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    inverse = 1 / (1 + abs(x))
    return g * inverse * inverse


@composite(**FLOAT_TRAITS)
def hardshrink(x: Tensor, threshold: float = 0.5) -> Tensor:
    return where(abs(x) < threshold, 0, x)


@composite(**FLOAT_TRAITS)
def softshrink(x: Tensor, threshold: float = 0.5) -> Tensor:
    if threshold < 0:
        raise InvalidArgument(f"`threshold` is {threshold}, but must be at least 0")
    return where(abs(x) <= threshold, 0, where(x > 0, x - threshold, x + threshold))


@composite(**FLOAT_TRAITS)
def tanh_shrink(x: Tensor) -> Tensor:
    return x - tanh(x)


@composite(internal=True, inline=True, **FLOAT_TRAITS)
def glu(x: Tensor, axis: int) -> Tensor:
    axis = wrap_axis(axis, x.ndim)
    if not x.ndim or differ(x.dims[axis] % 2, 0):
        raise InvalidArgument(f"shape {list(x.dims)} cannot be halved on axis {axis}")
    half = x.dims[axis] // 2
    return narrow(x, axis, 0, half) * sigmoid(narrow(x, axis, half, half))


@composite(**FLOAT_TRAITS)
def maxout(x: Tensor, groups: int, axis: int = 1) -> Tensor:
    require_rank(x, 4)
    require_choice(axis, (1, 3, -1), "axis")
    axis %= 4
    if groups < 1 or differ(x.dims[axis] % groups, 0):
        raise InvalidArgument(f"`groups` is {groups}, but must divide the {x.dims[axis]} channels")
    dims = with_size(x.dims, axis, x.dims[axis] // groups)
    grouped = reshape_to(x, (*dims[: axis + 1], groups, *dims[axis + 1 :]))
    return reshape_to(first_max(grouped, (axis + 1,)), dims)


def _minus_maximum(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """`x - max(x)`, whose exponential cannot overflow."""
    return x if 0 in x.dims else x - reduce_max(x, axes)


@composite(**FLOAT_TRAITS)
def softmax(x: Tensor, axis: int = -1) -> Tensor:
    axes = reduced_axes(x, (axis,))
    weights = exp(_minus_maximum(x, axes))
    return weights / reduce_sum(weights, axes)


@softmax.gradient
def _(g: Tensor, out: Tensor, x: Tensor, axis: int) -> Tensor:
    return out * (g - reduce_sum(g * out, reduced_axes(x, (axis,))))


@composite(**FLOAT_TRAITS)
def log_softmax(x: Tensor, axis: int = -1) -> Tensor:
    axes = reduced_axes(x, (axis,))
    shifted = _minus_maximum(x, axes)
    return shifted - log(reduce_sum(exp(shifted), axes))


@log_softmax.gradient
def _(g: Tensor, out: Tensor, x: Tensor, axis: int) -> Tensor:
    return g - exp(out) * reduce_sum(g, reduced_axes(x, (axis,)))


@composite(**FLOAT_TRAITS)
def swiglu(x: Tensor, y: Tensor | None) -> Tensor:
    """`silu(x) * y`. Without `y`, the operands are the halves of the last axis of `x`."""
    gate, value = split_with_num(x, 2, -1) if y is None else (x, y)
    return silu(gate) * value
