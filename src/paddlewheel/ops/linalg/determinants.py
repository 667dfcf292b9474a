"""Determinants. The first two derivatives of `det` hold at singular matrices too."""

from __future__ import annotations

import numpy as np

from paddlewheel.ir.dtypes import Kind
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, or_zeros
from paddlewheel.ops.elementwise import conjugate, where
from paddlewheel.ops.linalg.lapack import decompose_finite
from paddlewheel.ops.linalg.matmul import adjoint
from paddlewheel.ops.linalg.matrices import (
    as_column,
    as_row,
    identity_like,
    per_matrix,
    safe_divide,
    square_dims,
    with_diagonal,
)
from paddlewheel.ops.linalg.singular_values import svd
from paddlewheel.ops.linalg.solvers import inverse
from paddlewheel.ops.math.complex_numbers import imag
from paddlewheel.ops.math.reduction import reduce_prod
from paddlewheel.ops.shape.concat_split import stack
from paddlewheel.ops.shape.diagonals import main_diagonal
from paddlewheel.ops.shape.views import broadcast_to, move_axis
from paddlewheel.tensor.dispatch import composite, primitive, primitive_of_several
from paddlewheel.tensor.tensor import Tensor


@primitive(
    widens=True,
    array_kernel=np.linalg.det,
    gradient_rule=lambda g, out, x: per_matrix(g) * conjugate(cofactors(x)),
)
def det(x: Tensor) -> TensorType:
    return TensorType(square_dims(x)[0], x.dtype)


@primitive(internal=True, widens=True)
def cofactors(x: Tensor) -> TensorType:
    """The derivative of the determinant by each element."""
    square_dims(x)
    return x.tensor_type


def _cofactors_by_svd(x: Array) -> list[Array]:
    u, values, vh = np.linalg.svd(x)
    others = np.where(np.eye(x.shape[-1], dtype=bool), 1, values[:, None]).prod(-1)
    return [(np.linalg.det(u) * np.linalg.det(vh))[:, None, None] * ((u * others[:, None]) @ vh).conj()]


@cofactors.kernel
def _(x: Array) -> Array:
    """`det(x) * inv(x).T`, which is accurate even near a singular matrix while `det(x)` is in range.

    The other matrices go through the SVD.
    """
    out, determinants = np.empty(x.shape, x.dtype), np.asarray(np.linalg.det(x))
    regular = np.isfinite(determinants) & (abs(determinants) > np.sqrt(np.finfo(x.dtype).tiny))
    out[regular] = determinants[regular][:, None, None] * np.linalg.inv(x[regular]).mT
    out[~regular] = decompose_finite(_cofactors_by_svd, x[~regular])[0]
    return out


@cofactors.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """In the singular vectors' basis the matrix is diagonal, and a minor is a product of singular values."""
    u, values, vh = svd(x)
    all_but_one = with_diagonal(1, broadcast_to(as_row(values), x.dims))
    assert reduce_prod.gradient_rule is not None  # it gives the product of the others, zeros included
    all_but_two = reduce_prod.gradient_rule(full((), 1, values.dtype), None, all_but_one, (x.ndim - 1,))
    minors, rotated = with_diagonal(0, all_but_two), vh @ move_axis(g, -1, -2) @ u
    change = with_diagonal(minors @ as_column(main_diagonal(rotated)), -minors * rotated)
    return per_matrix(conjugate(det(u) * det(vh))) * (u @ change @ vh)


@primitive_of_several(widens=True, array_kernel=np.linalg.slogdet)
def slogdet_v2(x: Tensor) -> tuple[TensorType, ...]:
    batch, _ = square_dims(x)
    return TensorType(batch, x.dtype), TensorType(batch, x.dtype.real)


@slogdet_v2.gradient
def _(g: tuple[Tensor | None, ...], out: tuple[Tensor, ...], x: Tensor) -> Tensor:
    """`g * inv(x)^H` for the logarithm. For a singular matrix it is not finite, unless its `g` is 0."""
    weight, regular = or_zeros(g[1], out[1]), per_matrix(out[0] != 0)
    if g[0] is not None and x.dtype.kind is Kind.COMPLEX:
        weight = weight + 1j * imag(conjugate(out[0]) * g[0])
    inverted = inverse(where(regular, x, identity_like(x)))
    return safe_divide(per_matrix(weight), as_type(regular, x.dtype)) * adjoint(inverted)


@composite()
def slogdet(x: Tensor) -> Tensor:
    return stack([as_type(part, x.dtype) for part in slogdet_v2(x)])
