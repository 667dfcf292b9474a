"""The distribution of Lewandowski, Kurowicka and Joe (2009) over Cholesky factors of correlation matrices."""

from __future__ import annotations

import math

import paddle
from paddle.distribution._numerics import as_float64, clamp_positive, log_gamma_draws, log_sigmoid, xlogy
from paddle.distribution._parameters import (
    Shape,
    Values,
    as_floats,
    expanded,
    require_instance,
    require_positive,
)
from paddle.distribution.distribution import Distribution
from paddlewheel.ir.dims import Dims
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


class LKJCholesky(Distribution):
    """Lower factors of `dim` by `dim` correlation matrices `R`, of density `det(R) ** (concentration - 1)`.

    Both values of `sample_method` draw from the same distribution.
    """

    def __init__(self, dim: int = 2, concentration: Values = 1.0, sample_method: str = "onion") -> None:
        require_instance(int, dim=dim)
        if dim < 2:
            raise InvalidArgument(f"`dim` is {dim}, but must be at least 2", "LKJCholesky")
        if sample_method not in ("onion", "cvine"):
            raise InvalidArgument(f"`sample_method` is {sample_method!r}, but must be 'onion' or 'cvine'")
        (self.concentration,) = as_floats(concentration=concentration)
        require_positive(concentration=self.concentration)
        self.dim, self.sample_method, self.dtype = dim, sample_method, self.concentration.dtype
        super().__init__(self.concentration.dims, (dim, dim))

    @on_operands_device
    def sample(self, sample_shape: Shape = []) -> Tensor:
        method = self._onion if self.sample_method == "onion" else self._cvine
        with paddle.no_grad():
            factor = method(self._extend_shape(sample_shape)).astype(self.dtype)
            return paddle.where(paddle.eye(self.dim) > 0, clamp_positive(factor), factor)

    @on_operands_device
    def log_prob(self, value: Tensor) -> Tensor:
        """Rows are independent. Left of the diagonal, row `i` lies in the unit ball of `i` dimensions."""
        diagonal = as_float64(paddle.diagonal(self._value(value), 0, -2, -1))[..., 1:]
        shapes, half_rows = self._row_shapes()[..., 1:], paddle.arange(1, self.dim, dtype="float64") / 2
        volume = half_rows * math.log(math.pi) + paddle.lgamma(shapes) - paddle.lgamma(shapes + half_rows)
        return (xlogy(2 * shapes - 2, diagonal) - volume).sum(-1).astype(self.dtype)

    def _row_shapes(self) -> Tensor:
        """The square of diagonal element `i` is Beta(this, i / 2)."""
        return (
            as_float64(self.concentration).unsqueeze(-1)
            + paddle.arange(self.dim, dtype="float64").flip(0) / 2
        )

    def _onion(self, dims: Dims) -> Tensor:
        """Each row is normal draws and a chi draw for the diagonal, scaled to length 1."""
        chi = paddle.sqrt(2 * paddle.standard_gamma(expanded(self._row_shapes(), dims[:-1])))
        rows = paddle.tril(paddle.standard_normal(dims, "float64"), -1) + paddle.diag_embed(chi)
        return rows / paddle.sqrt(paddle.square(rows).sum(-1, keepdim=True))

    def _cvine(self, dims: Dims) -> Tensor:
        """Each element is a partial correlation, times the length that those to its left leave over."""
        shapes = self._row_shapes().roll(-1, -1).unsqueeze(-2)
        angles = paddle.tril((log_gamma_draws(shapes, dims) - log_gamma_draws(shapes, dims)) / 2, -1)
        log_left = log_sigmoid(2 * angles) - angles + math.log(2)  # of sqrt(1 - tanh ** 2)
        partial = paddle.tanh(angles) + paddle.eye(self.dim, dtype="float64")
        return partial * paddle.exp(paddle.cumsum(log_left, -1) - log_left)
