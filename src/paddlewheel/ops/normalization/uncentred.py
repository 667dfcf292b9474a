"""Normalisation without centring: RMS norm, local response norm, and division by a vector's norm."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, shapes_differ
from paddlewheel.ops.casting import as_compute_dtype, as_type
from paddlewheel.ops.linalg.vector_norms import stable_p_norm
from paddlewheel.ops.math.arithmetic import maximum, rsqrt, sqrt
from paddlewheel.ops.math.reduction import reduce_mean, reduce_sum, reduced_axes
from paddlewheel.ops.normalization.affine import reshape_parameter, scale_and_shift
from paddlewheel.ops.rules import FLOAT, FLOAT_TRAITS, require_kind
from paddlewheel.ops.shape.padding import pad
from paddlewheel.ops.shape.views import detach, narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

Pair = tuple[Tensor, Tensor]


@composite(**FLOAT_TRAITS)
def norm(x: Tensor, axis: int, epsilon: float, is_test: bool = False) -> Pair:
    """`x / length` and `length = sqrt(sum(x**2) + epsilon)`, which Paddle leaves out if `is_test`."""
    length = sqrt(reduce_sum(x * x, reduced_axes(x, (axis,))) + epsilon)
    return x / length, length


@composite()
def rms_norm(x: Tensor, scale: Tensor | None, normalized_shape: Dims = (), epsilon: float = 1e-5) -> Pair:
    """`x * factor * scale`, and each row's `factor = 1 / sqrt(mean(x**2) + epsilon)`."""
    first = x.ndim - len(normalized_shape)
    if not normalized_shape or first < 0 or shapes_differ(x.dims[first:], normalized_shape):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must end in {list(normalized_shape)}")
    data = as_compute_dtype(x)
    factor = rsqrt(reduce_mean(data * data, tuple(range(first, x.ndim))) + epsilon)
    out = scale_and_shift(
        data * factor, reshape_parameter(scale, normalized_shape, data.dtype, "scale"), None
    )
    return as_type(out, x.dtype), reshape_to(detach(factor), x.dims[:first])


@composite(**FLOAT_TRAITS)
def lrn(
    x: Tensor,
    n: int = 5,
    k: float = 2.0,
    alpha: float = 1e-4,
    beta: float = 0.75,
    data_format: str = "AnyLayout",
) -> Pair:
    """Local response normalisation: `x / energy**beta`, and that energy.

    It is `k + alpha * sum(x**2)` over `n` neighbouring channels.
    """
    if x.ndim < 3 or n < 1:
        raise InvalidArgument(f"needs 3 or more axes and a positive size, but got {list(x.dims)} and {n}")
    channel = x.ndim - 1 if data_format.endswith("C") else 1
    squares = pad(x * x, (0, 0) * channel + (n // 2, (n - 1) // 2) + (0, 0) * (x.ndim - 1 - channel))
    first, *others = (narrow(squares, channel, shift, x.dims[channel]) for shift in range(n))
    energy = k + alpha * sum(others, first)
    return x * energy**-beta, energy


@composite(internal=True, inline=True, widens=True)
def normalize(x: Tensor, p: float, axis: int, epsilon: float) -> Tensor:
    require_kind(x, FLOAT)
    return x / maximum(stable_p_norm(x, p, reduced_axes(x, (axis,))), epsilon)
