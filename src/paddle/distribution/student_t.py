"""Student's t distribution."""

from __future__ import annotations

import math

import paddle
from paddle.distribution._location_scale import LocationScale
from paddle.distribution._numerics import as_float64, log_gamma_draws, masked_fill
from paddle.distribution._parameters import Shape, Values, parameters, require_not_negative, require_positive
from paddlewheel.ir.dims import Dims
from paddlewheel.tensor.tensor import Tensor


class StudentT(LocationScale):
    """`df` degrees of freedom, shifted by `loc` and stretched by `scale`. Undefined moments are NaN."""

    def __init__(self, df: Values, loc: Values, scale: Values, name: str | None = None) -> None:
        self.df, loc, scale = parameters(df=df, loc=loc, scale=scale)
        require_positive(df=self.df)
        require_not_negative(scale=scale)
        super().__init__(loc, scale)
        self.name = name or "StudentT"

    @property
    def mean(self) -> Tensor:
        return masked_fill(self.loc, self.df <= 1, math.nan)

    @property
    def variance(self) -> Tensor:
        heavy = self.df <= 2
        finite = paddle.square(self.scale) / (1 - 2 / masked_fill(self.df, heavy, 3))
        return masked_fill(masked_fill(finite, heavy, math.inf), self.df <= 1, math.nan)

    def sample(self, shape: Shape = []) -> Tensor:
        """As in Paddle, draws with gradients."""
        return self.rsample(shape)

    def entropy(self) -> Tensor:
        half = as_float64(self.df) / 2
        spread = (half + 0.5) * (paddle.digamma(half + 0.5) - paddle.digamma(half))
        return (spread - self._log_peak()).astype(self.dtype) + paddle.log(self.scale)

    def _log_peak(self) -> Tensor:
        half = as_float64(self.df) / 2
        return paddle.lgamma(half + 0.5) - paddle.lgamma(half) - paddle.log(2 * math.pi * half) / 2

    def _standard_draws(self, dims: Dims) -> Tensor:
        half = self.df / 2
        log_variance = paddle.log(half) - log_gamma_draws(half, dims)
        return paddle.standard_normal(dims, self.dtype) * paddle.exp(log_variance / 2)

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        df = as_float64(self.df)
        fall = (df + 1) / 2 * paddle.log1p(paddle.square(as_float64(z)) / df)
        return (self._log_peak() - fall).astype(self.dtype)
