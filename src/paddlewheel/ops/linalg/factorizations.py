"""The factorizations with a triangular factor (Cholesky, LU and QR), and the uses of LU's result."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from paddlewheel.ir.dims import Extent, below, shapes_differ, smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import to_common_dtype
from paddlewheel.ops.creation.constants import full, or_zeros
from paddlewheel.ops.creation.triangular import tril, triu
from paddlewheel.ops.elementwise import conjugate
from paddlewheel.ops.linalg.lapack import decompose_finite, scipy_routine
from paddlewheel.ops.linalg.matmul import adjoint
from paddlewheel.ops.linalg.matrices import (
    hermitian_from_lower,
    leading_columns,
    matrix_dims,
    split_at,
    square_dims,
    with_diagonal,
)
from paddlewheel.ops.linalg.solvers import divide_by_adjoint, solve_adjoint, triangular_solve
from paddlewheel.ops.rules import INTEGER, require_choice, require_kind
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive, primitive_of_several
from paddlewheel.tensor.tensor import Tensor


@primitive(widens=True)
def cholesky(x: Tensor, upper: bool = False) -> TensorType:
    square_dims(x)
    return x.tensor_type


@cholesky.kernel
def _(x: Array, upper: bool) -> Array:
    failure = "`x` is not positive definite"
    return decompose_finite(lambda x: [np.linalg.cholesky(x, upper=upper)], x, failure, upper)[0]


@cholesky.gradient
def _(g: Tensor, out: Tensor, x: Tensor, upper: bool) -> Tensor:
    """`inv(L^H) @ P @ inv(L) / 2`, where `P` is Hermitian with the lower triangle of `L^H @ g`."""
    lower, g = (adjoint(out), adjoint(g)) if upper else (out, g)
    half = solve_adjoint(lower, hermitian_from_lower(adjoint(lower) @ tril(g)) * 0.5, False)
    return solve_adjoint(lower, adjoint(half), False)


@primitive_of_several(widens=True)
def lu(x: Tensor, pivot: bool = True) -> tuple[TensorType, ...]:
    """Both factors in one matrix, the row swapped in at each step, and the first pivot that is zero.

    As in LAPACK, rows and pivots count from 1.
    """
    batch, rows, columns = matrix_dims(x)
    if not pivot:
        raise InvalidArgument("`pivot` must be True: LAPACK has no LU factorization without pivoting")
    pivots = TensorType((*batch, smaller(rows, columns)), DType.INT32)
    return x.tensor_type, pivots, TensorType(batch, DType.INT32)


@lu.kernel
def _(x: Array, pivot: bool) -> tuple[Array, ...]:
    batch, getrf = x.shape[:-2], scipy_routine("getrf", x)
    packed, infos = np.empty(x.shape, x.dtype), np.zeros(batch, np.int32)
    pivots = np.empty((*batch, min(x.shape[-2:])), np.int32)
    for at in np.ndindex(batch) if x.size else ():
        packed[at], pivots[at], infos[at] = getrf(x[at])
    return packed, pivots + 1, infos


@lu.gradient
def _(g: tuple[Tensor, ...], out: tuple[Tensor, ...], x: Tensor, pivot: bool) -> Tensor:
    """For a square matrix, `P @ inv(L^H) @ (tril(L^H @ g_L, -1) + triu(g_U @ U^H)) @ inv(U^H)`.

    A wide matrix has a further block to the right of that square, and a tall one below it.
    """
    batch, rows, columns = matrix_dims(x)
    size = smaller(rows, columns)

    def blocks(packed: Tensor) -> tuple[Tensor, ...]:
        top, bottom = split_at(packed, -2, size)
        return *split_at(top, -1, size), split_at(bottom, -1, size)[0]

    (square, right, bottom), (g_square, g_right, g_bottom) = blocks(out[0]), blocks(g[0])
    by_right = solve_adjoint(square, g_right, False, unit=True)
    by_bottom = divide_by_adjoint(g_bottom, square, True)
    g_lower = tril(g_square - by_right @ adjoint(right), -1)
    g_upper = triu(g_square - adjoint(bottom) @ by_bottom)
    lower, upper = _triangles(square)
    middle = tril(adjoint(lower) @ g_lower, -1) + triu(g_upper @ adjoint(upper))
    by_square = divide_by_adjoint(solve_adjoint(square, middle, False, unit=True), square, True)
    by_rows = [concat([by_square, by_right], -1), reshape_to(by_bottom, (*batch, rows - size, columns))]
    return permutation_matrix(out[1], rows, x.dtype) @ reshape_to(concat(by_rows, -2), x.dims)


def _triangles(packed: Tensor) -> tuple[Tensor, Tensor]:
    """The factors `L`, with its diagonal of ones, and `U`, from the one matrix that holds both."""
    size = smaller(*packed.dims[-2:])
    return with_diagonal(1, tril(split_at(packed, -1, size)[0])), triu(split_at(packed, -2, size)[0])


@primitive(internal=True)
def permutation_matrix(pivots: Tensor, size: Extent, dtype: DType) -> TensorType:
    """The matrix that undoes the row swaps of `lu`."""
    require_kind(pivots, INTEGER, "pivots")
    if not pivots.ndim or below(size, pivots.dims[-1]):
        raise InvalidArgument(f"pivots of shape {list(pivots.dims)} do not suit matrices of {size} rows")
    return TensorType((*pivots.dims[:-1], size, size), dtype)


@permutation_matrix.kernel
def _(pivots: Array, size: int, dtype: DType) -> Array:
    if ((pivots < 1) | (pivots > size)).any():
        raise InvalidArgument(f"each pivot must be a row number from 1 to {size}")
    *batch, steps = pivots.shape
    each = np.arange(math.prod(batch))
    order = np.tile(np.arange(size), (each.size, 1))
    for row, other in enumerate(pivots.reshape(each.size, steps).T - 1):
        order[each, row], order[each, other] = order[each, other], order[each, row]
    return (np.arange(size)[:, None] == order.reshape(*batch, 1, size)).astype(dtype.numpy)


def _permutation_of(packed: Tensor, pivots: Tensor) -> Tensor:
    _, rows, columns = matrix_dims(packed)
    if shapes_differ(pivots.dims[-1:], (smaller(rows, columns),)):
        raise InvalidArgument(
            f"pivots of shape {list(pivots.dims)} are not those of factors of shape {list(packed.dims)}"
        )
    return permutation_matrix(pivots, rows, packed.dtype)


@composite()
def lu_unpack(
    x: Tensor, y: Tensor, unpack_ludata: bool = True, unpack_pivots: bool = True
) -> tuple[Tensor, Tensor, Tensor]:
    matrix_dims(x)
    nothing = full((0,), 0, x.dtype)
    lower, upper = _triangles(x) if unpack_ludata else (nothing, nothing)
    return _permutation_of(x, y) if unpack_pivots else nothing, lower, upper


@composite(widens=True)
def lu_solve(b: Tensor, lu: Tensor, pivots: Tensor, trans: str = "N") -> Tensor:
    require_choice(trans, ("N", "T", "C"), "trans")
    matrix_dims(b, "b")
    square_dims(lu, "lu")
    b, lu = to_common_dtype(b, lu)
    permutation = _permutation_of(lu, pivots)
    if trans == "N":
        return triangular_solve(lu, triangular_solve(lu, adjoint(permutation) @ b, False, False, True))
    lu = conjugate(lu) if trans == "C" else lu
    return permutation @ triangular_solve(lu, triangular_solve(lu, b, True, True), False, True, True)


@primitive_of_several(widens=True)
def qr(x: Tensor, mode: str = "reduced") -> tuple[TensorType, ...]:
    batch, rows, columns = matrix_dims(x)
    require_choice(mode, ("reduced", "complete", "r"), "mode")
    inner = rows if mode == "complete" else smaller(rows, columns)
    q_dims = (0,) if mode == "r" else (*batch, rows, inner)
    return TensorType(q_dims, x.dtype), TensorType((*batch, inner, columns), x.dtype)


@qr.kernel
def _(x: Array, mode: Any) -> tuple[Any, ...]:
    factors = np.linalg.qr(x, mode)
    return (np.empty(0, x.dtype), factors) if mode == "r" else factors


@qr.gradient
def _(g: tuple[Tensor | None, ...], out: tuple[Tensor, ...], x: Tensor, mode: str) -> Tensor:
    """`(g_Q + Q @ M) @ inv(R^H)`, where `M` is Hermitian with the lower triangle of `R @ g_R^H - g_Q^H @ Q`.

    The first columns of a wide matrix decide `Q`; the others only add columns to `R`.
    """
    size = smaller(*x.dims[-2:])
    q, g_q = (qr(x)[0], None) if mode == "r" else (out[0], g[0])
    q, g_q = leading_columns(q, or_zeros(g_q, q), size)
    square = split_at(split_at(out[1], -2, size)[0], -1, size)[0]
    g_square, g_right = split_at(split_at(triu(or_zeros(g[1], out[1])), -2, size)[0], -1, size)
    g_q = g_q + split_at(x, -1, size)[1] @ adjoint(g_right)
    middle = hermitian_from_lower(square @ adjoint(g_square) - adjoint(g_q) @ q)
    return reshape_to(concat([divide_by_adjoint(g_q + q @ middle, square, True), q @ g_right], -1), x.dims)
