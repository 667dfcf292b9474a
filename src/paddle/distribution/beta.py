"""The beta distribution."""

from __future__ import annotations

import paddle
from paddle.distribution._numerics import as_float64, on_support, xlog1py, xlogy
from paddle.distribution._parameters import Shape, Values, require_not_negative
from paddle.distribution.dirichlet import Dirichlet
from paddle.distribution.exponential_family import ExponentialFamily
from paddle.distribution.kl import register_kl
from paddlewheel.tensor.tensor import Tensor


class Beta(ExponentialFamily):
    """A density in proportion to `x ** (alpha - 1) * (1 - x) ** (beta - 1)` between 0 and 1."""

    _widens_to_values = True

    def __init__(self, alpha: Values, beta: Values) -> None:
        self.alpha, self.beta = self._set_up(alpha=alpha, beta=beta)
        require_not_negative(alpha=self.alpha, beta=self.beta)

    @property
    def _dirichlet(self) -> Dirichlet:
        return Dirichlet(paddle.stack([self.alpha, self.beta], -1))

    @property
    def mean(self) -> Tensor:
        return self.alpha / (self.alpha + self.beta)

    @property
    def variance(self) -> Tensor:
        return self._dirichlet.variance[..., 0]

    def sample(self, shape: Shape = []) -> Tensor:
        """As in Paddle, a last axis of size 1 is dropped."""
        draws = super().sample(shape)
        return draws.squeeze(-1) if draws.dims[-1:] == (1,) else draws

    def rsample(self, shape: Shape = []) -> Tensor:
        # A draw that rounds to 1 would have a density of 0 or infinity.
        return paddle.clip(self._dirichlet.rsample(shape)[..., 0], max=1 - float(self.dtype.limits.eps) / 2)

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._value(value)
        a, b, x = as_float64(self.alpha), as_float64(self.beta), as_float64(value)
        kernel = on_support(lambda x: xlogy(a - 1, x) + xlog1py(b - 1, -x), x, (x < 0) | (x > 1), 0.5)
        return (kernel - self._log_normalizer(a, b)).astype(value.dtype)

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return self.alpha, self.beta

    @property
    def _mean_carrier_measure(self) -> Tensor:
        return self._dirichlet._mean_carrier_measure

    def _log_normalizer(self, x: Tensor, y: Tensor) -> Tensor:
        return paddle.lgamma(x) + paddle.lgamma(y) - paddle.lgamma(x + y)


@register_kl(Beta, Beta)
def _(p: Beta, q: Beta) -> Tensor:
    return p._dirichlet.kl_divergence(q._dirichlet)
