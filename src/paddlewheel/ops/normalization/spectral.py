"""Spectral normalisation: a weight divided by its largest singular value (Miyato et al., 2018)."""

from __future__ import annotations

from paddlewheel.ir.dims import product, shapes_differ
from paddlewheel.ops.casting import to_common_dtype
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.linalg.vector_norms import stable_p_norm
from paddlewheel.ops.math.reduction import reduce_sum
from paddlewheel.ops.normalization.uncentred import Pair
from paddlewheel.ops.rules import FLOAT, require_kind
from paddlewheel.ops.shape.manipulation import existing_axis
from paddlewheel.ops.shape.views import detach, move_axis, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def power_iteration(matrix: Tensor, u: Tensor, v: Tensor, steps: int, eps: float) -> Pair:
    """Better guesses at the first left and right singular vectors. They carry no gradient."""
    matrix, u, v = detach(matrix), detach(u), detach(v)
    for _ in range(steps):
        v = matmul(u, matrix)
        v = v / (stable_p_norm(v, 2, (0,)) + eps)
        u = matmul(matrix, v)
        u = u / (stable_p_norm(u, 2, (0,)) + eps)
    return u, v


def _singular_value(
    weight: Tensor, u: Tensor, v: Tensor, dim: int, power_iters: int, eps: float
) -> tuple[Tensor, Tensor]:
    """The largest singular value `u @ matrix @ v`, and its gradient by `weight`, which is `outer(u, v)`.

    The matrix is `weight` with a row for each position on `dim`.
    """
    require_kind(weight, FLOAT, "weight")
    if power_iters < 0:
        raise InvalidArgument(f"`power_iters` is {power_iters}, but must not be negative")
    moved = move_axis(weight, existing_axis(weight, dim), 0)
    matrix = reshape_to(moved, (moved.dims[0], product(moved.dims[1:])))
    if shapes_differ((*u.dims, *v.dims), matrix.dims):
        raise InvalidArgument(
            f"`weight` makes a matrix of shape {list(matrix.dims)}, but `u` and `v` have shapes "
            f"{list(u.dims)} and {list(v.dims)}"
        )
    u, v = power_iteration(matrix, u, v, power_iters, eps)
    value_gradient = move_axis(reshape_to(reshape_to(u, (*u.dims, 1)) * v, moved.dims), 0, dim)
    return matmul(u, matmul(matrix, v)), value_gradient


@composite(internal=True, inline=True, promote=to_common_dtype, widens=True)
def over_singular_value(weight: Tensor, u: Tensor, v: Tensor, dim: int) -> Tensor:
    """`weight` divided by the singular value that belongs to the vectors `u` and `v`."""
    return weight / _singular_value(weight, u, v, dim, 0, 0.0)[0]


@composite(inline=True, promote=to_common_dtype, widens=True)
def spectral_norm(
    weight: Tensor, u: Tensor, v: Tensor, dim: int = 0, power_iters: int = 1, eps: float = 1e-12
) -> Tensor:
    """`weight` divided by its largest singular value.

    The gradient is Paddle's, which is the true one only if all outputs have the same gradient.
    The term with `weight - fixed` is zero, and only carries that gradient.
    """
    fixed = detach(weight)
    value, value_gradient = _singular_value(fixed, u, v, dim, power_iters, eps)
    out = fixed / value
    return out + (weight - fixed) * (1 - value_gradient * reduce_sum(out, tuple(range(out.ndim)))) / value
