"""Activation functions."""

from __future__ import annotations

from paddle._arguments import DTypeLike, as_axis, require_tensor
from paddle._keywords import also_named
from paddle.nn.functional.norm import channel_layout
from paddle.tensor.inplace import in_place_form, into
from paddle.tensor.math import tanh, tanh_
from paddle.tensor.ops import sigmoid
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ops.casting import cast
from paddlewheel.ops.nn import activation as ops
from paddlewheel.ops.nn import random_activation
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.mutation import in_place
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "celu",
    "elu",
    "elu_",
    "gelu",
    "glu",
    "gumbel_softmax",
    "hardshrink",
    "hardsigmoid",
    "hardswish",
    "hardtanh",
    "hardtanh_",
    "leaky_relu",
    "leaky_relu_",
    "log_sigmoid",
    "log_softmax",
    "logsigmoid",
    "maxout",
    "mish",
    "prelu",
    "relu",
    "relu6",
    "relu_",
    "rrelu",
    "selu",
    "sigmoid",
    "silu",
    "softmax",
    "softmax_",
    "softplus",
    "softshrink",
    "softsign",
    "swiglu",
    "swish",
    "tanh",
    "tanh_",
    "tanhshrink",
    "thresholded_relu",
    "thresholded_relu_",
]


def relu(x: Tensor, name: str | None = None) -> Tensor:
    """`max(x, 0)`."""
    return ops.relu(x)


def relu6(x: Tensor, name: str | None = None) -> Tensor:
    """`min(max(x, 0), 6)`."""
    return ops.relu6(x)


def leaky_relu(x: Tensor, negative_slope: float = 0.01, name: str | None = None) -> Tensor:
    """`x`, times `negative_slope` where it is negative."""
    return ops.leaky_relu(x, negative_slope)


def prelu(x: Tensor, weight: Tensor, data_format: str = "NCHW", name: str | None = None) -> Tensor:
    """`leaky_relu` with a learned slope: one in all, or one for each channel."""
    require_tensor("prelu", weight, "weight")
    if weight.ndim > 1:
        raise InvalidArgument(f"`weight` has shape {list(weight.dims)}, but must be 0-D or 1-D", "prelu")
    mode = "all" if weight.dims in ((), (1,)) else "channel"
    return ops.prelu(x, weight, channel_layout(data_format), mode)


def rrelu(
    x: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = True, name: str | None = None
) -> Tensor:
    """`leaky_relu` with slopes drawn between `lower` and `upper` if `training`, else with their mean."""
    return random_activation.rrelu(x, lower, upper, not training)[0]


def thresholded_relu(
    x: Tensor, threshold: float = 1.0, value: float = 0.0, name: str | None = None
) -> Tensor:
    """`x` where it is above `threshold`, and `value` elsewhere."""
    return ops.thresholded_relu(x, threshold, value)


def elu(x: Tensor, alpha: float = 1.0, name: str | None = None) -> Tensor:
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""
    return ops.elu(x, alpha)


def celu(x: Tensor, alpha: float = 1.0, name: str | None = None) -> Tensor:
    """`x` where it is positive, and `alpha * (exp(x / alpha) - 1)` elsewhere."""
    return ops.celu(x, alpha)


def selu(
    x: Tensor, scale: float = ops.SELU_SCALE, alpha: float = ops.SELU_ALPHA, name: str | None = None
) -> Tensor:
    """`scale * elu(x, alpha)`."""
    return ops.selu(x, scale, alpha)


@also_named(input="x")
def gelu(x: Tensor, approximate: bool | str = False, name: str | None = None) -> Tensor:
    """`x` times the normal distribution function, or with True or "tanh" an approximation of that."""
    if isinstance(approximate, str):
        require_choice(approximate, ("none", "tanh"), "approximate")
        approximate = approximate == "tanh"
    return ops.gelu(x, approximate)


@also_named(input="x")
def silu(x: Tensor, inplace: bool = False, name: str | None = None) -> Tensor:
    """`x * sigmoid(x)`."""
    return in_place(ops.silu, x) if inplace else ops.silu(x)


def swish(x: Tensor, name: str | None = None) -> Tensor:
    """Another name for `silu`."""
    return ops.swish(x)


def mish(x: Tensor, name: str | None = None) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return ops.mish(x, 20.0)


@also_named(input="x")
def log_sigmoid(x: Tensor, name: str | None = None) -> Tensor:
    """`log(sigmoid(x))`."""
    return ops.logsigmoid(x)


def hardtanh(x: Tensor, min: float = -1.0, max: float = 1.0, name: str | None = None) -> Tensor:
    """`x`, held between `min` and `max`."""
    return ops.hardtanh(x, min, max)


def hardsigmoid(x: Tensor, slope: float = 0.1666667, offset: float = 0.5, name: str | None = None) -> Tensor:
    """`slope * x + offset`, held between 0 and 1."""
    return ops.hardsigmoid(x, slope, offset)


def hardswish(x: Tensor, name: str | None = None) -> Tensor:
    """`x * relu6(x + 3) / 6`."""
    return ops.hardswish(x)


@also_named(input="x", lambd="threshold")
def hardshrink(x: Tensor, threshold: float = 0.5, name: str | None = None) -> Tensor:
    """`x`, or 0 where it is within `threshold` of 0."""
    return ops.hardshrink(x, threshold)


@also_named(input="x", lambd="threshold")
def softshrink(x: Tensor, threshold: float = 0.5, name: str | None = None) -> Tensor:
    """`x`, moved towards 0 by at most `threshold`."""
    return ops.softshrink(x, threshold)


@also_named(input="x")
def softplus(x: Tensor, beta: float = 1, threshold: float = 20, name: str | None = None) -> Tensor:
    """`log(1 + exp(beta * x)) / beta`, or just `x` where `beta * x` is above `threshold`."""
    return ops.softplus(x, beta, threshold)


def softsign(x: Tensor, name: str | None = None) -> Tensor:
    """`x / (1 + abs(x))`."""
    return ops.softsign(x)


def tanhshrink(x: Tensor, name: str | None = None) -> Tensor:
    """`x - tanh(x)`."""
    return ops.tanh_shrink(x)


@also_named(input="x", dim="axis")
def glu(x: Tensor, axis: int = -1, name: str | None = None) -> Tensor:
    """The first half of `axis`, times the sigmoid of the second half."""
    return ops.glu(x, as_axis(axis))


def swiglu(x: Tensor, y: Tensor | None = None, name: str | None = None) -> Tensor:
    """`silu(x) * y`. Without `y`, the two are the halves of the last axis of `x`."""
    return ops.swiglu(x, y)


def maxout(x: Tensor, groups: int, axis: int = 1, name: str | None = None) -> Tensor:
    """The maximum of each run of `groups` channels of an image."""
    return ops.maxout(x, groups, axis)


@also_named(input="x", dim="axis")
def softmax(
    x: Tensor,
    axis: int = -1,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """`exp(x)`, scaled to sum to 1 along `axis`. `x` is first cast to `dtype`."""
    return into(out, ops.softmax(x if dtype is None else cast(x, as_dtype(dtype)), as_axis(axis)))


def log_softmax(x: Tensor, axis: int = -1, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The logarithm of `softmax`, accurate where that underflows."""
    return ops.log_softmax(x if dtype is None else cast(x, as_dtype(dtype)), as_axis(axis))


def gumbel_softmax(
    x: Tensor, temperature: float = 1.0, hard: bool = False, axis: int = -1, name: str | None = None
) -> Tensor:
    """A soft sample of the classes whose logits are `x`. If `hard` it is one-hot, and its gradient 0."""
    return random_activation.gumbel_softmax(x, temperature, hard, as_axis(axis))


logsigmoid = log_sigmoid
elu_ = in_place_form(elu)
hardtanh_ = in_place_form(hardtanh)
leaky_relu_ = in_place_form(leaky_relu)
relu_ = in_place_form(relu)
softmax_ = in_place_form(softmax)
thresholded_relu_ = in_place_form(thresholded_relu)
