"""Products of Householder reflections, applied all at once in their compact WY form."""

from __future__ import annotations

from paddlewheel.ir.dims import below, shapes_differ, smaller
from paddlewheel.ops.creation.triangular import tril
from paddlewheel.ops.elementwise import conjugate
from paddlewheel.ops.linalg.matmul import adjoint
from paddlewheel.ops.linalg.matrices import as_column, identity_like, matrix_dims, split_at, with_diagonal
from paddlewheel.ops.linalg.solvers import solve_adjoint, triangular_solve
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _reflected(x: Tensor, tau: Tensor, y: Tensor, undo: bool) -> Tensor:
    """`Q @ y`, or with `undo` `Q^H @ y`, where `Q` is the product of all `I - tau[i] * v[i] @ v[i]^H`.

    The vectors `v` are the columns of `x` below its diagonal, with 1 on it.
    """
    batch, rows, columns = matrix_dims(x)
    if tau.dtype is not x.dtype:
        raise InvalidType(f"`tau` is {tau.dtype.label}, but must be {x.dtype.label} as `x` is")
    if not tau.ndim or shapes_differ(tau.dims[:-1], batch) or below(smaller(rows, columns), tau.dims[-1]):
        raise InvalidArgument(
            f"`tau` has shape {list(tau.dims)}, but for `x` of shape {list(x.dims)} it must hold "
            f"a vector of at most {smaller(rows, columns)} factors for each matrix"
        )
    vectors, factors = with_diagonal(1, tril(split_at(x, -1, tau.dims[-1])[0])), as_column(tau)
    overlaps, projections = factors * (adjoint(vectors) @ vectors), adjoint(vectors) @ y
    if undo:
        return y - vectors @ (conjugate(factors) * solve_adjoint(overlaps, projections, True, unit=True))
    return y - vectors @ triangular_solve(overlaps, factors * projections, True, False, True)


@composite(internal=True, inline=True, widens=True)
def householder_product(x: Tensor, tau: Tensor) -> Tensor:
    _, rows, columns = matrix_dims(x)
    if below(rows, columns):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must not have more columns than rows")
    return _reflected(x, tau, identity_like(x), undo=False)


@composite(internal=True, inline=True, widens=True)
def ormqr(x: Tensor, tau: Tensor, y: Tensor, left: bool, transpose: bool) -> Tensor:
    matrix_dims(y, "y")
    return (
        _reflected(x, tau, y, transpose) if left else adjoint(_reflected(x, tau, adjoint(y), not transpose))
    )
