"""Decompositions of a matrix, or of each in a stack, and determinants.

A matrix that is not finite gives NaN. Gradients of singular vectors and eigenvectors need distinct values,
and a loss that ignores the phase of each complex vector.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle._arguments import as_axis, require_tensor
from paddle._keywords import also_named
from paddle.tensor._elementwise import without_gradient
from paddle.tensor.inplace import into
from paddlewheel.ops.linalg import determinants, eigen, factorizations, singular_values
from paddlewheel.ops.linalg.matrices import matrix_dims, square_dims
from paddlewheel.ops.math import reduction
from paddlewheel.ops.shape.views import move_axis
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


def cholesky(x: Tensor, upper: bool = False, name: str | None = None) -> Tensor:
    """The lower triangular L of `x = L @ L.H`, or with `upper` its adjoint. It reads that half of `x`."""
    return factorizations.cholesky(x, bool(upper))


def qr(x: Tensor, mode: str = "reduced", name: str | None = None) -> Any:
    """Orthonormal columns Q and an upper triangular R. With "complete" Q is square; "r" gives R alone."""
    q, r = factorizations.qr(x, mode)
    return r if mode == "r" else (q, r)


def lu(x: Tensor, pivot: bool = True, get_infos: bool = False, name: str | None = None) -> tuple[Tensor, ...]:
    """L and U in one matrix, and the row swaps; with `get_infos`, also the first zero pivot or 0."""
    return factorizations.lu(x, bool(pivot))[: 3 if get_infos else 2]


def lu_unpack(
    x: Tensor, y: Tensor, unpack_ludata: bool = True, unpack_pivots: bool = True, name: str | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """The factors of `P @ L @ U`, from the results of `lu`. Those not asked for are empty."""
    return factorizations.lu_unpack(x, y, bool(unpack_ludata), bool(unpack_pivots))


def eig(x: Tensor, name: str | None = None) -> tuple[Tensor, ...]:
    """The eigenvalues, and unit eigenvectors as columns. Both are complex."""
    return eigen.eig(x)


def eigvals(x: Tensor, name: str | None = None) -> Tensor:
    """The eigenvalues, as complex numbers. Unlike those of `eig`, they pass no gradient."""
    require_tensor("eigvals", x)
    square_dims(x)
    return eigen.eigvals(move_axis(without_gradient(x), -1, -2))  # transposed, to come in Paddle's order


def eigh(x: Tensor, UPLO: str = "L", name: str | None = None) -> tuple[Tensor, ...]:
    """The rising eigenvalues and the eigenvectors of a Hermitian matrix, of which it reads one half."""
    return eigen.eigh(x, UPLO)


def eigvalsh(x: Tensor, UPLO: str = "L", name: str | None = None) -> Tensor:
    """The eigenvalues of `eigh`."""
    require_tensor("eigvalsh", x)
    return eigen.eigvalsh(x, UPLO, x.stop_gradient)[0]


@also_named(A="x")
def svd(
    x: Tensor, full_matrices: bool = False, name: str | None = None, *, out: Sequence[Tensor] | None = None
) -> tuple[Tensor, ...]:
    """The factors of `U @ diag(S) @ VH`, with falling S. With `full_matrices`, U and VH are square."""
    if out is not None and (isinstance(out, Tensor) or len(out) != 3):
        raise InvalidArgument("`out` must hold three tensors", "svd")
    factors = singular_values.svd(x, bool(full_matrices))
    return factors if out is None else tuple(map(into, out, factors))


def svdvals(x: Tensor, name: str | None = None) -> Tensor:
    """The singular values, largest first."""
    return singular_values.svdvals(x)


def svd_lowrank(
    x: Tensor, q: int | None = None, niter: int = 2, M: Tensor | None = None, name: str | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Randomised estimates U, S and V of the `q` (by default 6) leading singular triplets of `x - M`."""
    return singular_values.svd_lowrank(
        x if M is None else x - M, q if q is None else as_axis(q), as_axis(niter)
    )


def pca_lowrank(
    x: Tensor, q: int | None = None, center: bool = True, niter: int = 2, name: str | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """`svd_lowrank` of the rows less their mean. The columns of V are the principal directions."""
    require_tensor("pca_lowrank", x)
    matrix_dims(x)
    return svd_lowrank(x, q, niter, reduction.mean(x, (-2,), True) if center else None)


@also_named(A="x", input="x")
def det(x: Tensor, name: str | None = None) -> Tensor:
    """The determinant."""
    return determinants.det(x)


def slogdet(x: Tensor, name: str | None = None) -> Tensor:
    """The determinant's sign and the logarithm of its size, stacked on a new first axis."""
    return determinants.slogdet(x)
