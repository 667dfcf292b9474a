"""The Dirichlet distribution."""

from __future__ import annotations

import paddle
from paddle.distribution._numerics import as_float64, clamp_positive, log_gamma_draws, on_support, xlogy
from paddle.distribution._parameters import Shape, Values, as_floats, require_axes, require_not_negative
from paddle.distribution.exponential_family import ExponentialFamily
from paddle.distribution.kl import register_kl, require_same_events
from paddlewheel.tensor.tensor import Tensor


class Dirichlet(ExponentialFamily):
    """Shares that sum to 1, one for each entry on the last axis of `concentration`."""

    _widens_to_values = True

    def __init__(self, concentration: Values) -> None:
        (self.concentration,) = as_floats(concentration=concentration)
        dims, self.dtype = self.concentration.dims, self.concentration.dtype
        require_axes(1, concentration=dims)
        require_not_negative(concentration=self.concentration)
        super().__init__(dims[:-1], dims[-1:])

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.concentration.sum(-1, keepdim=True)

    @property
    def variance(self) -> Tensor:
        a = as_float64(self.concentration)
        total = a.sum(-1, keepdim=True)
        return (a * (total - a) / (total * total * (total + 1))).astype(self.dtype)

    def rsample(self, shape: Shape = []) -> Tensor:
        logits = log_gamma_draws(self.concentration, self._extend_shape(shape))
        return clamp_positive(paddle.nn.functional.softmax(logits, -1))

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._value(value)
        a, x = as_float64(self.concentration), as_float64(value)
        kernel = on_support(lambda x: xlogy(a - 1, x), x, x < 0, 1).sum(-1)
        return (kernel - self._log_normalizer(a)).astype(value.dtype)

    def entropy(self) -> Tensor:
        a = as_float64(self.concentration)
        return (self._log_normalizer(a) - ((a - 1) * _mean_logs(a)).sum(-1)).astype(self.dtype)

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return (self.concentration,)

    @property
    def _mean_carrier_measure(self) -> Tensor:
        return -_mean_logs(self.concentration).sum(-1)

    def _log_normalizer(self, x: Tensor) -> Tensor:
        return paddle.lgamma(x).sum(-1) - paddle.lgamma(x.sum(-1))


def _mean_logs(concentration: Tensor) -> Tensor:
    return paddle.digamma(concentration) - paddle.digamma(concentration.sum(-1, keepdim=True))


@register_kl(Dirichlet, Dirichlet)
def _(p: Dirichlet, q: Dirichlet) -> Tensor:
    require_same_events(p, q)
    a, b = as_float64(p.concentration), as_float64(q.concentration)
    return (q._log_normalizer(b) - p._log_normalizer(a) + ((a - b) * _mean_logs(a)).sum(-1)).astype(p.dtype)
