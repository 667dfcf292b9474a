"""Standardisation to mean 0 and variance 1, which batch, layer, group and instance norm share."""

from __future__ import annotations

from paddlewheel.ir.dims import product
from paddlewheel.ops.creation.constants import zeros_like
from paddlewheel.ops.math.arithmetic import rsqrt
from paddlewheel.ops.math.reduction import Axes, reduce_mean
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
    """`(g - mean(g) - out * mean(g * out)) / sqrt(variance + epsilon)`, plus the terms of the statistics.

    In this closed form, the two means share one pass over the data.
    """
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
