"""The singular value decomposition, exact and randomised."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from paddlewheel.ir.dims import below, smaller
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.creation.constants import full, or_zeros
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.factorizations import qr
from paddlewheel.ops.linalg.lapack import decompose_finite
from paddlewheel.ops.linalg.matmul import adjoint
from paddlewheel.ops.linalg.matrices import (
    as_column,
    as_row,
    hermitian_part,
    leading_columns,
    matrix_dims,
    pairwise_gaps,
    safe_divide,
    with_diagonal,
)
from paddlewheel.ops.math.complex_numbers import imag
from paddlewheel.ops.random.generation import gaussian
from paddlewheel.ops.shape.diagonals import main_diagonal
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive, primitive_of_several
from paddlewheel.tensor.tensor import Tensor


@primitive_of_several(
    widens=True, array_kernel=lambda x, full: decompose_finite(lambda x: np.linalg.svd(x, full), x)
)
def svd(x: Tensor, full_matrices: bool = False) -> tuple[TensorType, ...]:
    batch, rows, columns = matrix_dims(x)
    count = smaller(rows, columns)
    return (
        TensorType((*batch, rows, rows if full_matrices else count), x.dtype),
        TensorType((*batch, count), x.dtype.real),
        TensorType((*batch, columns if full_matrices else count, columns), x.dtype),
    )


def _vectors_gradient(vectors: Tensor, g: Tensor, values: Tensor) -> Tensor:
    """For the singular vectors `U` and their gradient `g`, the `M` with which `M @ V^H` adds to that of `x`.

    `M = U @ (F * (U^H @ g - g^H @ U)) @ S + (I - U @ U^H) @ g @ inv(S)`, where
    `F[i, j] = 1 / (s[j]**2 - s[i]**2)` off the diagonal. The same holds with the two sides exchanged.
    """
    row, overlaps = as_row(values), adjoint(vectors) @ g
    rotation = safe_divide(
        safe_divide(with_diagonal(0, overlaps), pairwise_gaps(values)), row + as_column(values)
    )
    within = 2 * hermitian_part(rotation) * row
    if vectors.dtype.kind is Kind.COMPLEX:  # the two sides share each phase
        within = with_diagonal(0.5j * safe_divide(as_row(imag(main_diagonal(overlaps))), row), within)
    spare = vectors.dims[-2] - vectors.dims[-1]
    if spare == 0:
        return vectors @ within
    outside = where(full((), spare, DType.INT64) > 0, g - vectors @ overlaps, 0)
    return vectors @ within + safe_divide(outside, row)


@svd.gradient
def _(g: tuple[Tensor | None, ...], out: tuple[Tensor, ...], x: Tensor, full_matrices: bool) -> Tensor:
    """`U @ diag(g_s) @ V^H`, plus a term for each side's vectors."""
    values, count = out[1], out[1].dims[-1]
    u, g_u = leading_columns(out[0], or_zeros(g[0], out[0]), count)
    v, g_v = leading_columns(adjoint(out[2]), adjoint(or_zeros(g[2], out[2])), count)
    left = u * as_row(or_zeros(g[1], values))
    by_x = (left if g[0] is None else left + _vectors_gradient(u, g_u, values)) @ adjoint(v)
    return by_x if g[2] is None else by_x + u @ adjoint(_vectors_gradient(v, g_v, values))


@primitive(
    widens=True, array_kernel=lambda x: decompose_finite(lambda x: [np.linalg.svd(x, compute_uv=False)], x)[0]
)
def svdvals(x: Tensor) -> TensorType:
    return svd.definition(x)[1]


@svdvals.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    u, _, vh = svd(x)
    return (u * as_row(g)) @ vh


@composite(internal=True, inline=True, widens=True)
def svd_lowrank(x: Tensor, q: int | None, niter: int) -> tuple[Tensor, Tensor, Tensor]:
    return lowrank_factors(lambda right: x @ right, lambda left: adjoint(x) @ left, x, q, niter)


def lowrank_factors(
    times: Callable[[Tensor], Tensor],
    adjoint_times: Callable[[Tensor], Tensor],
    x: Tensor,
    q: int | None,
    niter: int,
) -> tuple[Tensor, Tensor, Tensor]:
    """The leading singular triplets of a matrix that is known by its products, and is shaped as `x` is.

    By subspace iteration from a random start: Halko, Martinsson and Tropp's algorithms 4.4 and 5.1.
    """
    _, rows, columns = matrix_dims(x)
    most = smaller(rows, columns)
    if q is not None and (q < 0 or below(most, q)):
        raise InvalidArgument(f"`q` is {q}, but must be from 0 to {most}, the smaller size of the matrices")
    if niter < 0:
        raise InvalidArgument(f"`niter` is {niter}, but must not be negative")
    basis = qr(times(gaussian((columns, smaller(most, 6) if q is None else q), 0.0, 1.0, 0, x.dtype.real)))[0]
    for _step in range(niter):
        basis = qr(times(qr(adjoint_times(basis))[0]))[0]
    u, values, vh = svd(adjoint(adjoint_times(basis)))
    return basis @ u, values, adjoint(vh)
