"""Activation functions. They keep NaN, and have their limit as the value and the slope at infinity."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from paddlewheel.ir.dims import Dims, differ, product
from paddlewheel.ops.creation.constants import positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.arithmetic import abs, maximum, minimum
from paddlewheel.ops.math.reduction import reduce_max, reduce_min, reduce_sum, reduced_axes
from paddlewheel.ops.math.transcendental import erf, exp, expm1, log, log1p, sigmoid, tanh
from paddlewheel.ops.rules import FLOAT, require_choice, require_kind, require_rank, with_size, wrap_axis
from paddlewheel.ops.shape.views import narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

SELU_SCALE = 1.0507009873554805
SELU_ALPHA = 1.6732632423543772

_CLOSED = -1000.0
"""Below this, every smooth gate is exactly 0, even in float64."""
_MISH_OPEN = 20.0


def _refuse_all_but_floats(x: Tensor, *others: Any) -> tuple[Any, ...]:
    require_kind(x, FLOAT)
    return x, *others


OF_FLOATS: dict[str, Any] = {"promote": _refuse_all_but_floats, "widens": True}
"""The traits of an op whose first operand must be a float tensor."""


@composite(**OF_FLOATS)
def relu(x: Tensor) -> Tensor:
    return maximum(x, 0)


@relu.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """From the output, which the next layer keeps anyway."""
    return where(out <= 0, 0, g)


@composite(**OF_FLOATS)
def relu6(x: Tensor) -> Tensor:
    return where(x <= 0, 0, minimum(x, 6))  # in this order, the choice is a mask on the minimum


@relu6.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    return where((out <= 0) | (out >= 6), 0, g)


@composite(**OF_FLOATS)
def leaky_relu(x: Tensor, negative_slope: float = 0.02) -> Tensor:
    return where(x < 0, x * negative_slope if negative_slope else 0, x)


@composite(**OF_FLOATS)
def thresholded_relu(x: Tensor, threshold: float = 1.0, value: float = 0.0) -> Tensor:
    return where(x <= threshold, value, x)


def _below_zero(x: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
    """`function` of the negative elements. It never sees the others, which could overflow its gradient."""
    positive = x > 0
    return where(positive, x, function(where(positive, 0, x)))


@composite(**OF_FLOATS)
def prelu(x: Tensor, alpha: Tensor, data_format: str = "NCHW", mode: str = "all") -> Tensor:
    """`mode` says what has a slope of its own: each channel, each element of a sample, or all share one."""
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


@composite(**OF_FLOATS)
def elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    return _below_zero(x, lambda negative: alpha * expm1(negative))


@composite(**OF_FLOATS)
def celu(x: Tensor, alpha: float = 1.0) -> Tensor:
    if alpha == 0:
        raise ZeroDivisionError("celu divides by `alpha`, which is 0")
    return _below_zero(x, lambda negative: alpha * expm1(negative / alpha))


@composite(**OF_FLOATS)
def selu(x: Tensor, scale: float = SELU_SCALE, alpha: float = SELU_ALPHA) -> Tensor:
    if scale <= 1 or alpha < 0:
        raise InvalidArgument(f"needs `scale` above 1 and `alpha` of at least 0, but got {scale} and {alpha}")
    return scale * elu(x, alpha)


@composite(**OF_FLOATS)
def hardtanh(x: Tensor, t_min: float = 0.0, t_max: float = 24.0) -> Tensor:
    """Unlike `clip`, it is flat at its bounds."""
    if t_min > t_max:
        raise InvalidArgument(f"`min` ({t_min}) must not be greater than `max` ({t_max})")
    return where(x <= t_min, t_min, where(x >= t_max, t_max, x))


@composite(**OF_FLOATS)
def hardsigmoid(x: Tensor, slope: float = 0.2, offset: float = 0.5) -> Tensor:
    return hardtanh(x * slope + offset, 0, 1)


def _gated(x: Tensor, gate: Callable[[Tensor], Tensor], closed: float, opened: float) -> Tensor:
    """`x * gate(x)` for a gate that rises from 0 to 1 between two bounds, without forming `inf * 0`."""
    between = hardtanh(x, closed, opened)
    return where(x >= opened, x, between * gate(between))


@composite(**OF_FLOATS)
def hardswish(x: Tensor) -> Tensor:
    bounded = maximum(x, -3)  # so that no `inf * 0` forms
    return bounded * minimum((bounded + 3) * (1 / 6), 1)


@hardswish.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    return where(x <= -3, 0, where(x >= 3, g, g * (hardtanh(x, -3, 3) * (1 / 3) + 0.5)))


@composite(**OF_FLOATS)
def silu(x: Tensor) -> Tensor:
    return _gated(x, sigmoid, _CLOSED, 40)


@composite(**OF_FLOATS)
def swish(x: Tensor) -> Tensor:
    return silu(x)


@composite(**OF_FLOATS)
def gelu(x: Tensor, approximate: bool = False) -> Tensor:
    if approximate:  # (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel
        return _gated(x, lambda x: sigmoid(math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x)), _CLOSED, 10)
    return _gated(x, lambda x: 0.5 + 0.5 * erf(x * math.sqrt(0.5)), _CLOSED, 10)


def _mish_gate(x: Tensor) -> Tensor:
    """tanh(softplus(x)), from one exponential."""
    e = exp(x)
    n = e * (e + 2)
    return n / (n + 2)


@composite(**OF_FLOATS)
def mish(x: Tensor, threshold: float = 20.0) -> Tensor:
    """`threshold` is where Paddle starts to approximate softplus; this form is exact without it."""
    return _gated(x, _mish_gate, _CLOSED, _MISH_OPEN)


@mish.gradient
def _(g: Tensor, out: Tensor, x: Tensor, threshold: float) -> Tensor:
    """In closed form, since the quotient rule would cancel."""
    x = hardtanh(x, _CLOSED, _MISH_OPEN)
    e = exp(x)
    n = e * (e + 2)
    inverse = 1 / (n + 2)
    return g * inverse * (n + 4 * x * e * (e + 1) * inverse)


@composite(**OF_FLOATS)
def logsigmoid(x: Tensor) -> Tensor:
    return minimum(x, 0) - log1p(exp(-abs(x)))


@logsigmoid.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """The function is smooth at 0, though its parts are not."""
    return g * sigmoid(-x)


@composite(**OF_FLOATS)
def softplus(x: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    if beta == 0:
        raise InvalidArgument("`beta` must not be 0")
    return where(x * beta > threshold, x, logsigmoid(x * -beta) / -beta)


@composite(**OF_FLOATS)
def softsign(x: Tensor) -> Tensor:
    finite = hardtanh(x, -1e30, 1e30)
    return finite / (1 + abs(finite))


@softsign.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    inverse = 1 / (1 + abs(x))
    return g * inverse * inverse


@composite(**OF_FLOATS)
def hardshrink(x: Tensor, threshold: float = 0.5) -> Tensor:
    return where(abs(x) < threshold, 0, x)


@composite(**OF_FLOATS)
def softshrink(x: Tensor, threshold: float = 0.5) -> Tensor:
    if threshold < 0:
        raise InvalidArgument(f"`threshold` is {threshold}, but must be at least 0")
    return where(abs(x) <= threshold, 0, where(x > 0, x - threshold, x + threshold))


@composite(**OF_FLOATS)
def tanh_shrink(x: Tensor) -> Tensor:
    return x - tanh(x)


@composite(internal=True, inline=True, **OF_FLOATS)
def glu(x: Tensor, axis: int) -> Tensor:
    axis = wrap_axis(axis, x.ndim)
    if not x.ndim or differ(x.dims[axis] % 2, 0):
        raise InvalidArgument(f"shape {list(x.dims)} cannot be halved on axis {axis}")
    half = x.dims[axis] // 2
    return narrow(x, axis, 0, half) * sigmoid(narrow(x, axis, half, half))


@composite(internal=True, **OF_FLOATS)
def first_max(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """As `reduce_max`, but the first of equal maxima gets all the gradient, as in a pooling window."""
    return reduce_max(x, axes)


@first_max.gradient
def _(g: Tensor, out: Tensor, x: Tensor, axes: tuple[int, ...]) -> Tensor:
    place: Any = 0
    for axis in axes:
        place = positions(x.dims, axis) + place * x.dims[axis]
    first = reduce_min(where((x == out) | (x != x), place, product(x.dims)), axes)
    return where(place == first, g, 0)


@composite(**OF_FLOATS)
def maxout(x: Tensor, groups: int, axis: int = 1) -> Tensor:
    require_rank(x, 4)
    require_choice(axis, (1, 3, -1), "axis")
    axis %= 4
    if groups < 1 or differ(x.dims[axis] % groups, 0):
        raise InvalidArgument(f"`groups` is {groups}, but must divide the {x.dims[axis]} channels")
    dims = with_size(x.dims, axis, x.dims[axis] // groups)
    grouped = reshape_to(x, (*dims[: axis + 1], groups, *dims[axis + 1 :]))
    return reshape_to(first_max(grouped, (axis + 1,)), dims)


def _below_maximum(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """Shifted so that no exponential overflows."""
    return x if 0 in x.dims else x - reduce_max(x, axes)


@composite(**OF_FLOATS)
def softmax(x: Tensor, axis: int = -1) -> Tensor:
    axes = reduced_axes(x, (axis,))
    weights = exp(_below_maximum(x, axes))
    return weights / reduce_sum(weights, axes)


@softmax.gradient
def _(g: Tensor, out: Tensor, x: Tensor, axis: int) -> Tensor:
    return out * (g - reduce_sum(g * out, reduced_axes(x, (axis,))))


@composite(**OF_FLOATS)
def log_softmax(x: Tensor, axis: int = -1) -> Tensor:
    axes = reduced_axes(x, (axis,))
    shifted = _below_maximum(x, axes)
    return shifted - log(reduce_sum(exp(shifted), axes))


@log_softmax.gradient
def _(g: Tensor, out: Tensor, x: Tensor, axis: int) -> Tensor:
    return g - exp(out) * reduce_sum(g, reduced_axes(x, (axis,)))
