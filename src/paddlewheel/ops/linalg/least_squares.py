"""What depends on which singular values count as zero: rank, the pseudo-inverse and least squares."""

from __future__ import annotations

import math

import numpy as np

from paddlewheel.ir.dims import are_known, larger
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type, to_common_dtype
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.eigen import eigh, eigvalsh
from paddlewheel.ops.linalg.matmul import adjoint
from paddlewheel.ops.linalg.matrices import (
    as_column,
    as_row,
    hermitian_from_lower,
    hermitian_part,
    matrix_dims,
    safe_divide,
    solution_dims,
)
from paddlewheel.ops.linalg.singular_values import svd, svdvals
from paddlewheel.ops.linalg.vector_norms import p_norm
from paddlewheel.ops.math.arithmetic import abs, maximum, sign
from paddlewheel.ops.math.complex_numbers import squared_magnitude
from paddlewheel.ops.math.logic import isnan
from paddlewheel.ops.math.reduction import all_, sum
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape.views import narrow
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Operand, Tensor, item_of


def rounding_tolerance(x: Tensor) -> Tensor:
    """`max(rows, columns) * eps`: the share of the largest singular value that may be rounding error."""
    _, rows, columns = matrix_dims(x)
    precision = DType.FLOAT32 if x.dtype.is_narrow else x.dtype.real
    return full((), larger(rows, columns), precision) * float(np.finfo(precision.numpy).eps)


def _negligible(values: Tensor, rtol: Tensor, atol: Tensor | None = None) -> Tensor:
    """Which singular values are within the tolerances, of which each matrix may have its own."""
    bound = p_norm(values, math.inf) * as_type(rtol, values.dtype)
    return values <= as_column(bound if atol is None else maximum(bound, as_type(atol, values.dtype)))


@composite(widens=True)
def matrix_rank_atol_rtol(x: Tensor, atol: Tensor, rtol: Tensor | None, hermitian: bool = False) -> Tensor:
    values = abs(eigvalsh(x, "L", True)[0]) if hermitian else svdvals(x)
    values = checked(values, ~isnan(values), "`x` must be finite")
    rtol = where(atol > 0, 0, rounding_tolerance(x)) if rtol is None else rtol
    return sum(~_negligible(values, rtol, atol), (-1,))


@composite()
def matrix_rank_tol(
    x: Tensor, atol_tensor: Tensor, use_default_tol: bool = True, hermitian: bool = False
) -> Tensor:
    zero = full((), 0, DType.FLOAT64)
    atol, rtol = (zero, None) if use_default_tol else (atol_tensor, zero)
    return matrix_rank_atol_rtol(x, atol, rtol, hermitian)


@composite()
def matrix_rank(x: Tensor, tol: float, use_default_tol: bool = True, hermitian: bool = False) -> Tensor:
    return matrix_rank_tol(x, full((), tol, DType.FLOAT64), use_default_tol, hermitian)


def _truncated_svd(x: Tensor, rcond: Tensor, hermitian: bool) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The SVD, and the reciprocals of its values with 0 for the negligible ones."""
    if hermitian:
        signed, vectors = eigh(x)
        u, values, vh = vectors * as_row(where(signed == 0, 1, sign(signed))), abs(signed), adjoint(vectors)
    else:
        u, values, vh = svd(x)
    return u, values, vh, 1 / where(_negligible(values, rcond), math.inf, values)


@composite(internal=True, inline=True, widens=True)
def pinv(x: Tensor, rcond: Tensor, hermitian: bool) -> Tensor:
    u, _, vh, reciprocals = _truncated_svd(x, rcond, hermitian)
    return (adjoint(vh) * as_row(reciprocals)) @ adjoint(u)


@pinv.gradient
def _(g: Tensor, out: Tensor, x: Tensor, rcond: Tensor, hermitian: bool) -> Tensor:
    """Golub and Pereyra's formula, which unlike the SVD's gradient holds where singular values repeat."""
    matrix, out_h, g_h = hermitian_from_lower(x) if hermitian else x, adjoint(out), adjoint(g)
    left, right = g_h @ (out @ out_h), out_h @ (out @ g_h)
    by_x = left - matrix @ (out @ left) + right - right @ out @ matrix - out_h @ g @ out_h
    # That formula treats the dropped values as zeros. This corrects each pair of a dropped and a kept one.
    u, values, vh, reciprocals = _truncated_svd(x, rcond, hermitian)
    kept, dropped = as_column(values), as_row(where(reciprocals == 0, values, 0))
    weights, rotated = as_column(reciprocals * reciprocals) * dropped, adjoint(u) @ g_h @ adjoint(vh)
    even = hermitian_part(rotated)
    by_even, by_odd = (2 * hermitian_part(safe_divide(weights, kept + side)) for side in (-dropped, dropped))
    by_x = by_x + u @ (by_even * even - by_odd * (rotated - even)) @ vh
    return hermitian_part(by_x) if hermitian else by_x


def _residuals(x: Tensor, errors: Tensor, rank: Tensor) -> Tensor:
    """The squared errors if the matrices are tall and of full rank; otherwise none."""
    _, rows, columns = matrix_dims(x)
    squares = sum(squared_magnitude(errors), (-2,))
    is_defined = all_(rank == full((), columns, DType.INT64)) & (full((), rows - columns, DType.INT64) > 0)
    return narrow(squares, 0, 0, item_of(as_type(is_defined, DType.INT64)) * squares.dims[0])


@composite(widens=True)
def lstsq(x: Tensor, y: Tensor, rcond: Operand = 0.0, driver: str = "gels") -> tuple[Tensor, ...]:
    """The solution, the residuals, the rank and the singular values.

    Every driver solves by the SVD. They differ in which results they fill, and "gels" ignores `rcond`.
    """
    require_choice(driver, ("gels", "gelsy", "gelsd", "gelss"), "driver")
    solution_dims(x, y)
    x, y = to_common_dtype(x, y)
    tolerance, nothing = full((), 0 if driver == "gels" else rcond, x.dtype.real), full((0,), 0, x.dtype.real)
    inverted, values = pinv(x, tolerance, False), svd(x)[1]
    solution = inverted @ y
    solution = solution + inverted @ (y - x @ solution)  # iterative refinement, as an inverse loses digits
    rank = sum(~_negligible(values, tolerance), (-1,))
    is_wide = are_known(x.dims[-2:]) and x.dims[-2] <= x.dims[-1]
    return (
        solution,
        nothing if is_wide or driver == "gelsy" else _residuals(x, x @ solution - y, rank),
        full((0,), 0, DType.INT64) if driver == "gels" else as_type(rank, DType.INT32),
        values if driver in ("gelsd", "gelss") else nothing,
    )
