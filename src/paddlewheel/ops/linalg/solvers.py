"""Square systems of linear equations, and inverses."""

from __future__ import annotations

import itertools

import numpy as np

from paddlewheel.ir.dims import Dim
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import to_common_dtype
from paddlewheel.ops.creation.triangular import tril, triu
from paddlewheel.ops.elementwise import conjugate
from paddlewheel.ops.linalg.lapack import report_failure_as, scipy_routine
from paddlewheel.ops.linalg.matmul import adjoint
from paddlewheel.ops.linalg.matrices import as_column, identity_like, solution_dims, square_dims
from paddlewheel.ops.shape.views import move_axis, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


@primitive(promote=to_common_dtype, widens=True)
def triangular_solve(
    x: Tensor, y: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> TensorType:
    square_dims(x)
    return TensorType(solution_dims(x, y), x.dtype)


@triangular_solve.kernel
def _(x: Array, y: Array, upper: bool, transpose: bool, unitriangular: bool) -> Array:
    trsm = scipy_routine("trsm", x)
    if x.shape[:-2] != y.shape[:-2]:
        batch = np.broadcast_shapes(x.shape[:-2], y.shape[:-2])
        x, y = (np.broadcast_to(stack, batch + stack.shape[-2:]) for stack in (x, y))
    out = np.empty(y.shape, y.dtype)
    for at in itertools.product(*map(range, y.shape[:-2])) if out.size else ():
        # BLAS is column-major, so it gets the transposed system, which needs no copy of `x`.
        out[at] = trsm(1, x[at].T, y[at].T, side=1, lower=upper, trans_a=transpose, diag=unitriangular).T
    return out


@triangular_solve.gradient
def _(
    g: Tensor, out: Tensor, x: Tensor, y: Tensor, upper: bool, transpose: bool, unitriangular: bool
) -> tuple[Tensor, Tensor]:
    """As for `solve_matrices`, but only the triangle of `x` that is read gets a gradient."""
    by_y = solve_adjoint(x, g, upper, unitriangular, transpose)
    by_x = -by_y @ adjoint(out)
    by_x = move_axis(by_x, -1, -2) if transpose else by_x
    return triu(by_x, int(unitriangular)) if upper else tril(by_x, -int(unitriangular)), by_y


def solve_adjoint(x: Tensor, y: Tensor, upper: bool, unit: bool = False, transpose: bool = False) -> Tensor:
    """`triangular_solve` with the conjugate transpose of its matrix."""
    return triangular_solve(conjugate(x), y, upper, not transpose, unit)


def divide_by_adjoint(y: Tensor, x: Tensor, upper: bool) -> Tensor:
    """`y @ inverse(adjoint(x))` for a triangular `x`."""
    return adjoint(triangular_solve(x, adjoint(y), upper))


@primitive(internal=True, promote=to_common_dtype, widens=True)
def solve_matrices(x: Tensor, y: Tensor) -> TensorType:
    square_dims(x)
    return TensorType(solution_dims(x, y), x.dtype)


@solve_matrices.kernel
def _(x: Array, y: Array) -> Array:
    with report_failure_as("`x` is singular, but must be invertible"):
        return np.linalg.solve(x, y)


@solve_matrices.gradient
def _(g: Tensor, out: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """`y` gets `inv(x^H) @ g`, and `x` gets minus that times `out^H`."""
    by_y = solve_matrices(adjoint(x), g)
    return -by_y @ adjoint(out), by_y


def _holds_vectors(x: Tensor, y: Tensor) -> bool:
    """Whether `y` is one vector, or one for each matrix. Two unknown sizes count as equal."""
    if y.ndim != x.ndim - 1 or not y.ndim:
        return y.ndim == 1
    return all(a == b or type(a) is type(b) is Dim for a, b in zip(x.dims, y.dims))


@composite()
def solve(x: Tensor, y: Tensor) -> Tensor:
    if not _holds_vectors(x, y):
        return solve_matrices(x, y)
    out = solve_matrices(x, as_column(y))
    return reshape_to(out, out.dims[:-1])


@composite(internal=True, inline=True)
def solve_on_side(x: Tensor, y: Tensor, left: bool) -> Tensor:
    """`solve` for `x @ out = y` or `out @ x = y`, in a form whose rank no size can change at run time."""
    square_dims(x)
    of_vectors = _holds_vectors(x, y)
    if not y.ndim or (of_vectors and not left):
        raise InvalidArgument(f"`y` has shape {list(y.dims)}, but must hold matrices, or with `left` vectors")
    y = as_column(y) if of_vectors else y
    y = reshape_to(y, (1,) * (x.ndim - y.ndim) + y.dims)
    out = solve(x, y) if left else adjoint(solve(adjoint(x), adjoint(y)))
    return reshape_to(out, out.dims[:-1]) if of_vectors else out


@composite(widens=True, gradient_rule=lambda g, out, x: -adjoint(out) @ g @ adjoint(out))
def inverse(x: Tensor) -> Tensor:
    square_dims(x)
    return solve_matrices(x, identity_like(x))


@composite(promote=to_common_dtype, widens=True)
def cholesky_solve(x: Tensor, y: Tensor, upper: bool = False) -> Tensor:
    """Solve `A @ out = x`, where `y` is the Cholesky factor of `A`."""
    if upper:
        return triangular_solve(y, solve_adjoint(y, x, True), True)
    return solve_adjoint(y, triangular_solve(y, x, False), False)


@composite(internal=True, inline=True, widens=True)
def cholesky_inverse(x: Tensor, upper: bool) -> Tensor:
    """The inverse of the matrix whose Cholesky factor is `x`. As in Paddle, both triangles are read."""
    inverted = inverse(x)
    return inverted @ adjoint(inverted) if upper else adjoint(inverted) @ inverted
