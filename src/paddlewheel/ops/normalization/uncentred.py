"""Normalisation without centring: division by some measure of size."""

from __future__ import annotations

import math

from paddlewheel.ir.dims import Dims, shapes_differ
from paddlewheel.ops.casting import as_type, to_common_dtype
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.arithmetic import abs, maximum, rsqrt, sqrt
from paddlewheel.ops.math.powers import pow
from paddlewheel.ops.math.reduction import (
    Axes,
    over,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_sum,
    reduced_axes,
)
from paddlewheel.ops.nn.activation import OF_FLOATS
from paddlewheel.ops.normalization.standardization import affine, computed_as, spread
from paddlewheel.ops.rules import FLOAT, require_kind
from paddlewheel.ops.shape.manipulation import broadcast_tensors
from paddlewheel.ops.shape.padding import pad
from paddlewheel.ops.shape.views import detach, narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

Pair = tuple[Tensor, Tensor]


@composite(**OF_FLOATS)
def norm(x: Tensor, axis: int, epsilon: float, is_test: bool = False) -> Pair:
    """Unit vectors along `axis`, and their former lengths, which Paddle leaves out if `is_test`."""
    length = sqrt(reduce_sum(x * x, reduced_axes(x, (axis,))) + epsilon)
    return x / length, length


@composite()
def rms_norm(x: Tensor, scale: Tensor | None, normalized_shape: Dims = (), epsilon: float = 1e-5) -> Pair:
    """The output, and the factor that each row was multiplied by."""
    first = x.ndim - len(normalized_shape)
    if not normalized_shape or first < 0 or shapes_differ(x.dims[first:], normalized_shape):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must end in {list(normalized_shape)}")
    data = computed_as(x)
    factor = rsqrt(reduce_mean(data * data, tuple(range(first, x.ndim))) + epsilon)
    out = affine(data * factor, spread(scale, normalized_shape, data.dtype, "scale"), None)
    return as_type(out, x.dtype), reshape_to(detach(factor), x.dims[:first])


@composite(**OF_FLOATS)
def lrn(
    x: Tensor,
    n: int = 5,
    k: float = 2.0,
    alpha: float = 1e-4,
    beta: float = 0.75,
    data_format: str = "AnyLayout",
) -> Pair:
    """The output, and `k + alpha * sum(x * x)` over `n` neighbouring channels."""
    if x.ndim < 3 or n < 1:
        raise InvalidArgument(f"needs 3 or more axes and a positive size, but got {list(x.dims)} and {n}")
    channel = x.ndim - 1 if data_format.endswith("C") else 1
    squares = pad(x * x, (0, 0) * channel + (n // 2, (n - 1) // 2) + (0, 0) * (x.ndim - 1 - channel))
    first, *others = (narrow(squares, channel, shift, x.dims[channel]) for shift in range(n))
    energy = k + alpha * sum(others, first)
    return x * energy**-beta, energy


@composite(internal=True, inline=True, promote=to_common_dtype, widens=True)
def cosine_similarity(x: Tensor, y: Tensor, axis: int, eps: float) -> Tensor:
    require_kind(x, FLOAT)
    x, y = broadcast_tensors([x, y])

    def cosine(x: Tensor, axes: tuple[int, ...]) -> Tensor:
        return reduce_sum(x * y, axes) / maximum(vector_norm(x, 2, axes) * vector_norm(y, 2, axes), eps)

    return over(cosine, x, (axis,), False)


def vector_norm(x: Tensor, p: float, axes: Axes) -> Tensor:
    """With size 1 on `axes`. No power overflows, and the gradient at a zero vector is zero."""
    if p in (0, 1) or 0 in x.dims:
        return reduce_sum(abs(x) if p else as_type(x != 0, x.dtype), axes)
    dominant = (reduce_max if p > 0 else reduce_min)(abs(x), axes)
    if math.isinf(p):
        return dominant
    unit = detach(where((dominant > 0) & (dominant < math.inf), dominant, 1))
    total = reduce_sum(pow(x / unit if p == 2 else abs(x) / unit, p), axes)
    positive = where(total == 0, 1, total)
    return where(total == 0, 0, unit * (sqrt(positive) if p == 2 else pow(positive, 1 / p)))


@composite(internal=True, inline=True, widens=True)
def normalize(x: Tensor, p: float, axis: int, epsilon: float) -> Tensor:
    require_kind(x, FLOAT)
    return x / maximum(vector_norm(x, p, reduced_axes(x, (axis,))), epsilon)
