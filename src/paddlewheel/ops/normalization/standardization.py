"""Normalisation by mean and variance, or by length."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, differ, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type, as_wide
from paddlewheel.ops.creation.constants import zeros_like
from paddlewheel.ops.math.arithmetic import rsqrt
from paddlewheel.ops.math.reduction import Axes, reduce_mean
from paddlewheel.ops.rules import FLOAT, require_kind, with_size
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

Triple = tuple[Tensor, Tensor, Tensor]


@composite(internal=True)
def standardize(x: Tensor, axes: Axes, epsilon: float) -> Triple:
    """`x` with mean 0 and variance 1 over `axes`, then the mean and the variance that it had."""
    mean = reduce_mean(x, axes)
    centred = x - mean
    variance = reduce_mean(centred * centred, axes)
    return centred * rsqrt(variance + epsilon), mean, variance


@standardize.gradient
def _(gradients: tuple[Tensor | None, ...], results: Triple, x: Tensor, axes: Axes, epsilon: float) -> Tensor:
    """In closed form, whose two sums share one pass over the data."""
    (g, by_mean, by_variance), (standard, mean, variance) = gradients, results
    count = product(x.dims[axis] for axis in axes)
    if g is None:
        total = zeros_like(x)
    else:
        along = reduce_mean(g * standard, axes)
        total = (g - reduce_mean(g, axes) - standard * along) * rsqrt(variance + epsilon)
    if by_mean is not None:
        total = total + by_mean / count
    return total if by_variance is None else total + (x - mean) * (by_variance * 2 / count)


def computed_as(x: Tensor) -> Tensor:
    """Narrow floats as float32, for ops that round only their main result back."""
    require_kind(x, FLOAT)
    return as_wide(x)


def spread(x: Tensor | None, dims: Dims, dtype: DType, name: str) -> Tensor | None:
    """A flat parameter in the shape and dtype in which it meets the data."""
    if x is None:
        return None
    if differ(product(x.dims), product(dims)):
        raise InvalidArgument(
            f"`{name}` has shape {list(x.dims)}, but the input needs {product(dims)} elements"
        )
    return reshape_to(as_type(x, dtype), dims)


def channel_bias(bias: Tensor | None, out: Tensor, channel: int) -> Tensor | None:
    """A bias for each channel of `out`, or one for all, in the shape in which it is added."""
    if bias is not None and product(bias.dims) != 1:
        return spread(bias, with_size((1,) * out.ndim, channel, out.dims[channel]), bias.dtype, "bias")
    return bias if bias is None else reshape_to(bias, (1,) * out.ndim)


def affine(x: Tensor, scale: Tensor | None, bias: Tensor | None) -> Tensor:
    x = x if scale is None else x * scale
    return x if bias is None else x + bias
