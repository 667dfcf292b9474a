"""The multivariate normal distribution."""

from __future__ import annotations

import math
from collections.abc import Callable

import paddle
from paddle.distribution._parameters import Shape, Values, as_floats, expanded
from paddle.distribution.distribution import Distribution
from paddle.distribution.kl import register_kl, require_same_events
from paddlewheel.ir.dims import differ
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


class MultivariateNormal(Distribution):
    """Vectors around `loc`. Give one of the covariance, its inverse, and its lower Cholesky factor."""

    @on_operands_device
    def __init__(
        self,
        loc: Values,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
    ) -> None:
        forms = {
            "covariance_matrix": covariance_matrix,
            "precision_matrix": precision_matrix,
            "scale_tril": scale_tril,
        }
        given = {name: matrix for name, matrix in forms.items() if matrix is not None}
        if len(given) != 1:
            raise InvalidArgument(f"needs exactly one of {', '.join(forms)}", "MultivariateNormal")
        (form,) = given
        (loc,) = as_floats(loc=loc)
        matrix = as_floats(**given)[0].astype(loc.dtype)
        if matrix.ndim < 2 or differ(*matrix.dims[-2:]):
            raise InvalidArgument(f"`{form}` has shape {list(matrix.dims)}, but must hold square matrices")
        self.loc, self.dtype = expanded(loc, matrix.dims[:-1]), loc.dtype
        self._factor = _FACTORS[form](matrix)  # not broadcast, so that a shared matrix is solved once
        super().__init__(self.loc.dims[:-1], matrix.dims[-1:])

    @property
    def scale_tril(self) -> Tensor:
        return self._for_batch(self._factor)

    @property
    def covariance_matrix(self) -> Tensor:
        return self._for_batch(paddle.matmul(self._factor, self._factor, transpose_y=True))

    @property
    def precision_matrix(self) -> Tensor:
        inverse = _inverse(self._factor)
        return self._for_batch(paddle.matmul(inverse, inverse, transpose_x=True))

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return expanded(paddle.square(self._factor).sum(-1), self.loc.dims)

    @on_operands_device
    def rsample(self, shape: Shape = []) -> Tensor:
        noise = paddle.standard_normal(self._extend_shape(shape), self.dtype)
        return self.loc + self._apply(paddle.matmul, noise)

    def log_prob(self, value: Tensor) -> Tensor:
        whitened = self._apply(_solve, self._value(value) - self.loc)
        return ((1 - paddle.square(whitened)) / 2).sum(-1) - self.entropy()

    def entropy(self) -> Tensor:
        scales = paddle.abs(paddle.diagonal(self._factor, 0, -2, -1))
        return expanded((paddle.log(scales) + math.log(2 * math.pi * math.e) / 2).sum(-1), self._batch_shape)

    def _for_batch(self, matrices: Tensor) -> Tensor:
        return expanded(matrices, (*self._batch_shape, 1, 1))

    def _apply(self, operation: Callable[[Tensor, Tensor], Tensor], vectors: Tensor) -> Tensor:
        """Vectors that share a factor become the columns of one matrix, so that no factor is repeated."""
        shared = vectors.ndim - self._factor.ndim + 1
        stacked = vectors.unsqueeze(0).flatten(0, shared)
        return operation(self._factor, stacked.moveaxis(0, -1)).moveaxis(-1, 0).reshape(vectors.dims)


def _solve(lower: Tensor, columns: Tensor) -> Tensor:
    return paddle.linalg.triangular_solve(lower, columns, upper=False)


@on_operands_device
def _inverse(lower: Tensor) -> Tensor:
    return _solve(lower, paddle.eye(lower.dims[-1], dtype=lower.dtype))


def _factor_of_inverse(precision: Tensor) -> Tensor:
    """Factoring the reversed matrix gives `precision = U U^T`, and the inverse of `U^T` is lower."""
    upper = paddle.linalg.cholesky(precision.flip([-2, -1])).flip([-2, -1])
    return _inverse(upper.mT)


_FACTORS: dict[str, Callable[[Tensor], Tensor]] = {
    "covariance_matrix": paddle.linalg.cholesky,
    "precision_matrix": _factor_of_inverse,
    "scale_tril": lambda factor: factor,  # as in Paddle, only solving ignores what is above the diagonal
}


@register_kl(MultivariateNormal, MultivariateNormal)
def _(p: MultivariateNormal, q: MultivariateNormal) -> Tensor:
    require_same_events(p, q)
    spread = paddle.square(_solve(q._factor, p._factor)).sum([-2, -1])
    return spread / 2 - q.log_prob(p.loc) - p.entropy()
