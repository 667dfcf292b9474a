"""Systems of linear equations, inverses and rank, for a matrix or each in a stack."""

from __future__ import annotations

from paddle._arguments import require_tensors
from paddle._keywords import also_named
from paddle.tensor.inplace import into
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.linalg import factorizations, least_squares, solvers
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


def _tolerance(value: float | Tensor) -> Tensor:
    return value if isinstance(value, Tensor) else full((), float(value), DType.FLOAT64)


@also_named(A="x", B="y")
def solve(
    x: Tensor, y: Tensor, left: bool = True, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """What solves `x @ out = y`, or without `left`, `out @ x = y`. A singular `x` is an error.

    `y` holds vectors if it has one axis or the shape `x.shape[:-1]`, and matrices otherwise.
    """
    return into(out, solvers.solve_on_side(x, y, bool(left)))


def triangular_solve(
    x: Tensor,
    y: Tensor,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
    name: str | None = None,
) -> Tensor:
    """`solve` with one triangle of `x`. A zero on the diagonal gives infinities or NaN."""
    return solvers.triangular_solve(x, y, bool(upper), bool(transpose), bool(unitriangular))


def cholesky_solve(x: Tensor, y: Tensor, upper: bool = False, name: str | None = None) -> Tensor:
    """`solve` for the right-hand sides `x`, given the matrix's Cholesky factor `y`."""
    return solvers.cholesky_solve(x, y, bool(upper))


def lu_solve(b: Tensor, lu: Tensor, pivots: Tensor, trans: str = "N", name: str | None = None) -> Tensor:
    """`solve`, given the results of `lu`. `trans` is "T" for the transpose and "C" for its adjoint."""
    return factorizations.lu_solve(b, lu, pivots, trans)


@also_named(A="x", input="x")
def inverse(x: Tensor, name: str | None = None) -> Tensor:
    """The inverse of a square matrix. A singular one is an error."""
    return solvers.inverse(x)


def cholesky_inverse(x: Tensor, upper: bool = False, name: str | None = None) -> Tensor:
    """The inverse of the matrix whose Cholesky factor is `x`."""
    return solvers.cholesky_inverse(x, bool(upper))


@on_operands_device
def pinv(
    x: Tensor, rcond: float | Tensor = 1e-15, hermitian: bool = False, name: str | None = None
) -> Tensor:
    """The pseudo-inverse. Singular values up to `rcond` times the largest count as zero."""
    return least_squares.pinv(x, _tolerance(rcond), bool(hermitian))


@on_operands_device
def lstsq(
    x: Tensor, y: Tensor, rcond: float | None = None, driver: str | None = None, name: str | None = None
) -> tuple[Tensor, ...]:
    """The shortest best fit of `x @ out = y`, its squared residuals, the rank and the singular values.

    `driver` decides which are left empty: the residuals for "gelsy" (the default), the rank for "gels", and
    the singular values for both. Residuals also need tall matrices of full rank.
    """
    require_tensors("lstsq", x=x, y=y)
    tolerance = least_squares.rounding_tolerance(x) if rcond is None else _tolerance(rcond)
    return least_squares.lstsq(x, y, tolerance, driver or "gelsy")


@on_operands_device
def matrix_rank(
    x: Tensor,
    tol: float | Tensor | None = None,
    hermitian: bool = False,
    atol: float | Tensor | None = None,
    rtol: float | Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """How many singular values exceed `tol`, or else both `atol` and `rtol` times the largest.

    By default, those that rounding errors cannot explain.
    """
    if tol is not None:
        if atol is not None or rtol is not None:
            raise InvalidArgument("takes either `tol`, or `atol` and `rtol`", "matrix_rank")
        atol, rtol = tol, 0.0
    absolute, relative = _tolerance(0.0 if atol is None else atol), rtol if rtol is None else _tolerance(rtol)
    return least_squares.matrix_rank_atol_rtol(x, absolute, relative, bool(hermitian))
