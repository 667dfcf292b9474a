"""Normalisation without centring: division by some measure of size."""

from __future__ import annotations

from paddlewheel.core.dims import Dims, product, shapes_differ
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.op import composite
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.activation import OF_FLOATS
from paddlewheel.ops.arithmetic import maximum, rsqrt, sqrt
from paddlewheel.ops.manipulation import broadcast_tensors, existing_axis
from paddlewheel.ops.matmul import matmul
from paddlewheel.ops.normalization import affine, computed_as, spread, vector_norm
from paddlewheel.ops.padding import pad
from paddlewheel.ops.reduction import over, reduce_mean, reduce_sum, reduced_axes
from paddlewheel.ops.rules import FLOAT, as_type, require_kind, to_common_dtype
from paddlewheel.ops.views import detach, move_axis, narrow, regroup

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
    return as_type(out, x.dtype), regroup(detach(factor), x.dims[:first])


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


def power_iteration(matrix: Tensor, u: Tensor, v: Tensor, steps: int, eps: float) -> Pair:
    """Better guesses at the first left and right singular vectors. They carry no gradient."""
    matrix, u, v = detach(matrix), detach(u), detach(v)
    for _ in range(steps):
        v = matmul(u, matrix)
        v = v / (vector_norm(v, 2, (0,)) + eps)
        u = matmul(matrix, v)
        u = u / (vector_norm(u, 2, (0,)) + eps)
    return u, v


def _singular_value(
    weight: Tensor, u: Tensor, v: Tensor, dim: int, power_iters: int, eps: float
) -> tuple[Tensor, Tensor]:
    """The largest, of `weight` as a matrix with a row for each position on `dim`; and its slopes."""
    require_kind(weight, FLOAT, "weight")
    if power_iters < 0:
        raise InvalidArgument(f"`power_iters` is {power_iters}, but must not be negative")
    moved = move_axis(weight, existing_axis(weight, dim), 0)
    matrix = regroup(moved, (moved.dims[0], product(moved.dims[1:])))
    if shapes_differ((*u.dims, *v.dims), matrix.dims):
        raise InvalidArgument(
            f"`weight` makes a matrix of shape {list(matrix.dims)}, but `u` and `v` have shapes "
            f"{list(u.dims)} and {list(v.dims)}"
        )
    u, v = power_iteration(matrix, u, v, power_iters, eps)
    slopes = move_axis(regroup(regroup(u, (*u.dims, 1)) * v, moved.dims), 0, dim)
    return matmul(u, matmul(matrix, v)), slopes


@composite(inline=True, promote=to_common_dtype, widens=True)
def over_singular_value(weight: Tensor, u: Tensor, v: Tensor, dim: int) -> Tensor:
    """`weight` over the singular value that belongs to the vectors `u` and `v`."""
    return weight / _singular_value(weight, u, v, dim, 0, 0.0)[0]


@composite(inline=True, promote=to_common_dtype, widens=True)
def spectral_norm(
    weight: Tensor, u: Tensor, v: Tensor, dim: int = 0, power_iters: int = 1, eps: float = 1e-12
) -> Tensor:
    """`weight` over its largest singular value.

    The gradient is Paddle's, which is the true one only if all outputs have the same gradient.
    """
    fixed = detach(weight)
    value, slopes = _singular_value(fixed, u, v, dim, power_iters, eps)
    out = fixed / value
    return out + (weight - fixed) * (1 - slopes * reduce_sum(out, tuple(range(out.ndim)))) / value


@composite(inline=True, promote=to_common_dtype, widens=True)
def cosine_similarity(x: Tensor, y: Tensor, axis: int, eps: float) -> Tensor:
    require_kind(x, FLOAT)
    x, y = broadcast_tensors([x, y])

    def cosine(x: Tensor, axes: tuple[int, ...]) -> Tensor:
        return reduce_sum(x * y, axes) / maximum(vector_norm(x, 2, axes) * vector_norm(y, 2, axes), eps)

    return over(cosine, x, (axis,), False)
