"""Checks and small expressions on stacks of matrices, for the ops of linear algebra and their gradients."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, Extent, broadcast, differ
from paddlewheel.ops.creation.triangular import eye, tril
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.matmul import adjoint
from paddlewheel.ops.rules import INEXACT, require_kind
from paddlewheel.ops.shape.views import narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


def matrix_dims(x: Tensor, name: str = "x") -> tuple[Dims, Extent, Extent]:
    """The batch, rows and columns of a stack of real or complex matrices."""
    require_kind(x, INEXACT, name)
    if x.ndim < 2:
        raise InvalidArgument(f"`{name}` has shape {list(x.dims)}, but must have at least 2 axes")
    return x.dims[:-2], x.dims[-2], x.dims[-1]


def square_dims(x: Tensor, name: str = "x") -> tuple[Dims, Extent]:
    """The batch and the size of a stack of square matrices."""
    batch, rows, columns = matrix_dims(x, name)
    if differ(rows, columns):
        raise InvalidArgument(f"`{name}` has shape {list(x.dims)}, but its matrices must be square")
    return batch, columns


def solution_dims(x: Tensor, y: Tensor) -> Dims:
    """The shape of what `x` multiplies to give `y`."""
    (x_batch, rows, unknowns), (y_batch, y_rows, count) = matrix_dims(x), matrix_dims(y, "y")
    if differ(rows, y_rows):
        raise InvalidArgument(
            f"matrices of shape {list(x.dims)} need right-hand sides of {rows} rows, not shape {list(y.dims)}"
        )
    return (*broadcast(x_batch, y_batch), unknowns, count)


def as_row(vectors: Tensor) -> Tensor:
    return reshape_to(vectors, (*vectors.dims[:-1], 1, vectors.dims[-1]))


def as_column(vectors: Tensor) -> Tensor:
    return reshape_to(vectors, (*vectors.dims, 1))


def per_matrix(numbers: Tensor) -> Tensor:
    """One number for each matrix of a stack, shaped to broadcast over it."""
    return reshape_to(numbers, (*numbers.dims, 1, 1))


def split_at(x: Tensor, axis: int, size: Extent) -> tuple[Tensor, Tensor]:
    """The first `size` rows (axis -2) or columns (axis -1), and the others."""
    axis += x.ndim
    return narrow(x, axis, 0, size), narrow(x, axis, size, x.dims[axis] - size)


def identity_like(x: Tensor) -> Tensor:
    """One matrix, which broadcasts over the stack."""
    return eye(x.dims[-2], x.dims[-1], x.dtype)


def with_diagonal(diagonal: Tensor | float, elsewhere: Tensor) -> Tensor:
    """The matrices `elsewhere`, with `diagonal` in place of their main diagonal."""
    return where(identity_like(elsewhere) != 0, diagonal, elsewhere)


def hermitian_part(x: Tensor) -> Tensor:
    return (x + adjoint(x)) * 0.5


def hermitian_from_lower(x: Tensor) -> Tensor:
    """The Hermitian matrix with the lower triangle of `x`."""
    return hermitian_part(tril(x) + tril(x, -1))


def pairwise_gaps(values: Tensor) -> Tensor:
    """`values[j] - values[i]` at row i and column j, and 1 on the diagonal."""
    return with_diagonal(1, as_row(values) - as_column(values))


def safe_divide(x: Tensor, y: Tensor) -> Tensor:
    """`x / y`, with 0 for 0 / 0: what a loss does not depend on cannot make its gradient undefined."""
    return x / where((x == 0) & (y == 0), 1, y)


def leading_columns(unitary: Tensor, g: Tensor, count: Extent) -> tuple[Tensor, Tensor]:
    """The first `count` columns of a unitary matrix, and their gradient, with that of the rest folded in.

    The rest are any basis of the complement, so they move only as far as they must to stay orthogonal.
    """
    if count == unitary.dims[-1]:
        return unitary, g
    (first, rest), (g_first, g_rest) = split_at(unitary, -1, count), split_at(g, -1, count)
    return first, g_first - rest @ (adjoint(g_rest) @ first)
