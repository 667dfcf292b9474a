"""The singular value decomposition, exact and randomised."""

from __future__ import annotations

import numpy as np

from paddlewheel.ir.dims import below, smaller
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.creation.constants import full, or_zeros
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.factorizations import qr
from paddlewheel.ops.linalg.lapack import on_finite
from paddlewheel.ops.linalg.matmul import adjoint
from paddlewheel.ops.linalg.matrices import (
    as_column,
    as_row,
    gaps,
    hermitian_part,
    leading_columns,
    matrix_dims,
    on_diagonal,
    quotient,
)
from paddlewheel.ops.math.complex_numbers import imag
from paddlewheel.ops.random.generation import gaussian
from paddlewheel.ops.shape.diagonals import main_diagonal
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive, primitive_of_several
from paddlewheel.tensor.tensor import Tensor


@primitive_of_several(
    widens=True, array_kernel=lambda x, full: on_finite(lambda x: np.linalg.svd(x, full), x)
)
def svd(x: Tensor, full_matrices: bool = False) -> tuple[TensorType, ...]:
    batch, rows, columns = matrix_dims(x)
    count = smaller(rows, columns)
    return (
        TensorType((*batch, rows, rows if full_matrices else count), x.dtype),
        TensorType((*batch, count), x.dtype.real),
        TensorType((*batch, columns if full_matrices else count, columns), x.dtype),
    )


def _pull(vectors: Tensor, g: Tensor, values: Tensor) -> Tensor:
    """What the gradient of one side's vectors adds to that of the matrix, times the other side's vectors."""
    row, overlaps = as_row(values), adjoint(vectors) @ g
    turns = quotient(quotient(on_diagonal(0, overlaps), gaps(values)), row + as_column(values))
    within = 2 * hermitian_part(turns) * row
    if vectors.dtype.kind is Kind.COMPLEX:  # the two sides share each phase
        within = on_diagonal(0.5j * quotient(as_row(imag(main_diagonal(overlaps))), row), within)
    spare = vectors.dims[-2] - vectors.dims[-1]
    if spare == 0:
        return vectors @ within
    outside = where(full((), spare, DType.INT64) > 0, g - vectors @ overlaps, 0)
    return vectors @ within + quotient(outside, row)


@svd.gradient
def _(g: tuple[Tensor | None, ...], out: tuple[Tensor, ...], x: Tensor, full_matrices: bool) -> Tensor:
    values, count = out[1], out[1].dims[-1]
    u, g_u = leading_columns(out[0], or_zeros(g[0], out[0]), count)
    v, g_v = leading_columns(adjoint(out[2]), adjoint(or_zeros(g[2], out[2])), count)
    left = u * as_row(or_zeros(g[1], values))
    by_x = (left if g[0] is None else left + _pull(u, g_u, values)) @ adjoint(v)
    return by_x if g[2] is None else by_x + u @ adjoint(_pull(v, g_v, values))


@primitive(
    widens=True, array_kernel=lambda x: on_finite(lambda x: [np.linalg.svd(x, compute_uv=False)], x)[0]
)
def svdvals(x: Tensor) -> TensorType:
    return svd.definition(x)[1]


@svdvals.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    u, _, vh = svd(x)
    return (u * as_row(g)) @ vh


@composite(internal=True, inline=True, widens=True)
def svd_lowrank(x: Tensor, q: int | None, niter: int) -> tuple[Tensor, Tensor, Tensor]:
    """By subspace iteration from a random start: Halko, Martinsson and Tropp's algorithms 4.4 and 5.1."""
    _, rows, columns = matrix_dims(x)
    most = smaller(rows, columns)
    if q is not None and (q < 0 or below(most, q)):
        raise InvalidArgument(f"`q` is {q}, but must be from 0 to {most}, the smaller size of the matrices")
    if niter < 0:
        raise InvalidArgument(f"`niter` is {niter}, but must not be negative")
    basis = qr(x @ gaussian((columns, smaller(most, 6) if q is None else q), 0.0, 1.0, 0, x.dtype.real))[0]
    for _step in range(niter):
        basis = qr(x @ qr(adjoint(x) @ basis)[0])[0]
    u, values, vh = svd(adjoint(basis) @ x)
    return basis @ u, values, adjoint(vh)
