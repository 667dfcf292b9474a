"""The continuous Bernoulli distribution (Loaiza-Ganem and Cunningham, 2019)."""

from __future__ import annotations

from collections.abc import Callable

import paddle
from paddle.distribution._numerics import as_float64, clamp_probs, masked_fill
from paddle.distribution._parameters import Shape, Values
from paddle.distribution.distribution import Distribution
from paddle.distribution.kl import register_kl
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

_FLAT = 1e-6  # below this slope, the first order gives the distribution function and its inverse


class ContinuousBernoulli(Distribution):
    """A density in proportion to `probs ** x * (1 - probs) ** (1 - x)` between 0 and 1.

    The closed forms are 0 / 0 at `probs = 0.5`, so Taylor series replace them between the two `lims`.
    """

    @on_operands_device
    def __init__(self, probs: Values, lims: tuple[float, float] = (0.499, 0.501)) -> None:
        (given,) = self._set_up(probs=[probs] if isinstance(probs, int | float) else probs)
        self.probs = paddle.clip(given, 0, 1)
        self.lims = paddle.to_tensor(lims, self.dtype)

    @property
    def mean(self) -> Tensor:
        return self._mean().astype(self.dtype)

    @property
    def variance(self) -> Tensor:
        return self._of_slope(
            lambda s: 1 / s**2 - 1 / (2 * paddle.sinh(s / 2)) ** 2,
            lambda s: 1 / 12 - s**2 / 240 + s**4 / 6048,
        ).astype(self.dtype)

    @on_operands_device
    def rsample(self, shape: Shape = []) -> Tensor:
        return self.icdf(paddle.rand(self._extend_shape(shape), self.dtype))

    def log_prob(self, value: Tensor) -> Tensor:
        """As in Paddle, the formula goes on beyond 0 and 1."""
        return self._log_density(as_float64(self._value(value))).astype(self.dtype)

    def entropy(self) -> Tensor:
        return -self._log_density(self._mean()).astype(self.dtype)

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw up to `value`."""
        x = paddle.clip(as_float64(self._value(value)), 0, 1)
        return self._of_slope(
            lambda s: paddle.expm1(s * x) / paddle.expm1(s), lambda s: x - s * x * (1 - x) / 2, _FLAT
        ).astype(self.dtype)

    def icdf(self, value: Tensor) -> Tensor:
        """The quantile at the probability `value`."""
        u = as_float64(self._value(value))
        return self._of_slope(
            lambda s: paddle.log1p(u * paddle.expm1(s)) / s, lambda s: u + s * u * (1 - u) / 2, _FLAT
        ).astype(self.dtype)

    def _slope(self) -> Tensor:
        """Of the log-density, which is a straight line."""
        return paddle.logit(as_float64(clamp_probs(self.probs)))

    def _of_slope(
        self,
        closed: Callable[[Tensor], Tensor],
        series: Callable[[Tensor], Tensor],
        below: float | None = None,
    ) -> Tensor:
        slope = self._slope()
        near = paddle.abs(slope) < (below or _FLAT)
        if below is None:
            near = near | ((self.probs > self.lims[0]) & (self.probs <= self.lims[1]))
        return paddle.where(near, series(slope), closed(masked_fill(slope, near, 1)))

    def _mean(self) -> Tensor:
        return self._of_slope(
            lambda s: -1 / paddle.expm1(-s) - 1 / s, lambda s: 0.5 + s / 12 - s**3 / 720 + s**5 / 30240
        )

    def _log_density(self, x: Tensor) -> Tensor:
        return self._slope() * x - self._of_slope(
            lambda s: paddle.log(paddle.expm1(s) / s),
            lambda s: s / 2 + s**2 / 24 - s**4 / 2880 + s**6 / 181440,
        )


@register_kl(ContinuousBernoulli, ContinuousBernoulli)
def _(p: ContinuousBernoulli, q: ContinuousBernoulli) -> Tensor:
    mean = p._mean()
    return (p._log_density(mean) - q._log_density(mean)).astype(p.dtype)
