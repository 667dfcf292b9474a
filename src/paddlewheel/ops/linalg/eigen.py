"""Eigenvalues and eigenvectors. Gradients assume that the loss ignores each complex vector's phase."""

from __future__ import annotations

from typing import Any

import numpy as np

from paddlewheel.ir.dtypes import Kind
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.creation.constants import or_zeros
from paddlewheel.ops.elementwise import conjugate
from paddlewheel.ops.linalg.lapack import decompose_finite
from paddlewheel.ops.linalg.matmul import adjoint
from paddlewheel.ops.linalg.matrices import (
    as_row,
    hermitian_part,
    pairwise_gaps,
    safe_divide,
    square_dims,
    with_diagonal,
)
from paddlewheel.ops.linalg.solvers import solve_matrices
from paddlewheel.ops.math.complex_numbers import real
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape.diagonals import main_diagonal
from paddlewheel.tensor.dispatch import composite, primitive_of_several
from paddlewheel.tensor.tensor import Tensor


@primitive_of_several(widens=True)
def eigh(x: Tensor, UPLO: str = "L") -> tuple[TensorType, ...]:
    batch, size = square_dims(x)
    require_choice(UPLO, ("L", "U"), "UPLO")
    return TensorType((*batch, size), x.dtype.real), x.tensor_type


@eigh.kernel
def _eigh(x: Array, uplo: Any) -> tuple[Array, ...]:
    return decompose_finite(lambda x: np.linalg.eigh(x, uplo), x, upper=uplo == "U")


@eigh.gradient
def _eigh_gradient(g: tuple[Tensor | None, ...], out: tuple[Tensor, ...], *_: object) -> Tensor:
    """`V @ (diag(g_w) + hermitian_part((V^H @ g_V) / gaps)) @ V^H`, for values `w` and vectors `V`."""
    values, vectors = out
    g_values = as_row(or_zeros(g[0], values))
    if g[1] is None:
        return (vectors * g_values) @ adjoint(vectors)
    rotation = hermitian_part(safe_divide(adjoint(vectors) @ g[1], pairwise_gaps(values)))
    return vectors @ with_diagonal(g_values, rotation) @ adjoint(vectors)


@primitive_of_several(widens=True)
def eigvalsh(x: Tensor, uplo: str = "L", is_test: bool = False) -> tuple[TensorType, ...]:
    """`eigh`, which with `is_test` spares the vectors that only a gradient needs."""
    values, vectors = eigh.definition(x, uplo)
    return values, TensorType((0,), x.dtype) if is_test else vectors


@eigvalsh.kernel
def _(x: Array, uplo: Any, is_test: bool) -> tuple[Array, ...]:
    if not is_test:
        return _eigh(x, uplo)
    (values,) = decompose_finite(lambda x: [np.linalg.eigvalsh(x, uplo)], x, upper=uplo == "U")
    return values, np.empty(0, x.dtype)


@eigvalsh.gradient
def _(g: tuple[Tensor | None, ...], out: tuple[Tensor, ...], x: Tensor, uplo: str, is_test: bool) -> Tensor:
    return _eigh_gradient((g[0], None), eigh(x, uplo)) if is_test else _eigh_gradient(g, out)


def _as_complex(x: Array) -> Array:
    return x.astype(np.promote_types(x.dtype, np.complex64), copy=False)


@primitive_of_several(
    widens=True, array_kernel=lambda x: tuple(map(_as_complex, decompose_finite(np.linalg.eig, x)))
)
def eig(x: Tensor) -> tuple[TensorType, ...]:
    batch, size = square_dims(x)
    return TensorType((*batch, size), x.dtype.complex), TensorType(x.dims, x.dtype.complex)


@eig.gradient
def _(g: tuple[Tensor | None, ...], out: tuple[Tensor, ...], x: Tensor) -> Tensor:
    """`inv(V^H) @ (diag(g_w) + (V^H @ g_V) / conj(gaps)) @ V^H`, for values `w` and vectors `V`.

    `g_V` first loses its real component along each vector.
    """
    values, vectors = out
    g_values, rows = as_row(or_zeros(g[0], values)), adjoint(vectors)
    if g[1] is None:
        by_x = solve_matrices(rows, adjoint(vectors * conjugate(g_values)))
    else:
        along = as_row(real(main_diagonal(rows @ g[1])))  # the vectors keep length 1, so this part drops out
        rotation = safe_divide(rows @ (g[1] - vectors * along), conjugate(pairwise_gaps(values)))
        by_x = solve_matrices(rows, with_diagonal(g_values, rotation) @ rows)
    return by_x if x.dtype.kind is Kind.COMPLEX else real(by_x)


@composite()
def eigvals(x: Tensor) -> Tensor:
    """It calls `eig`: without vectors, LAPACK may order the values otherwise than their gradient needs."""
    return eig(x)[0]
