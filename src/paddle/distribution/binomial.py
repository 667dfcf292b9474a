"""The binomial distribution."""

from __future__ import annotations

from collections.abc import Callable

import paddle
from paddle.distribution._numerics import (
    as_float64,
    clamp_probs,
    expectation,
    log_choose,
    made_finite,
    on_support,
    xlog1py,
    xlogy,
)
from paddle.distribution._parameters import (
    Shape,
    Values,
    expanded,
    require_not_negative,
)
from paddle.distribution.distribution import Distribution
from paddle.distribution.kl import register_kl
from paddlewheel.tensor.tensor import Tensor


class Binomial(Distribution):
    """The number of successes in `total_count` trials that succeed with probability `probs`."""

    def __init__(self, total_count: Values, probs: Values) -> None:
        if isinstance(total_count, Tensor) and isinstance(probs, Tensor):
            total_count = total_count.astype(probs.dtype)
        self.total_count, self.probs = self._set_up(total_count=total_count, probs=probs)
        require_not_negative(total_count=self.total_count)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.probs

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    def sample(self, shape: Shape = []) -> Tensor:
        dims = self._extend_shape(shape)
        return paddle.binomial(expanded(self.total_count, dims), paddle.clip(self.probs, 0, 1)).astype(
            self.dtype
        )

    def log_prob(self, value: Tensor) -> Tensor:
        """As in Paddle, it sees `probs` one epsilon away from 0 and 1, and is always finite."""
        inside = Binomial(self.total_count, clamp_probs(self.probs))
        return made_finite(inside._log_mass(as_float64(self._value(value))).astype(self.dtype))

    def entropy(self) -> Tensor:
        return -self._expectation(self._log_mass).astype(self.dtype)

    def _log_mass(self, k: Tensor) -> Tensor:
        n = as_float64(self.total_count)
        return on_support(lambda k: log_choose(n, k) + self._log_sequence(k), k, (k < 0) | (k > n), 0)

    def _log_sequence(self, k: Tensor) -> Tensor:
        """The log-probability of one sequence of trials with `k` successes."""
        probs = as_float64(self.probs)
        return xlogy(k, probs) + xlog1py(as_float64(self.total_count) - k, -probs)

    def _expectation(self, term: Callable[[Tensor], Tensor]) -> Tensor:
        probs = as_float64(self.probs)
        mean = as_float64(self.total_count) * probs
        return expectation(term, self._log_mass, mean, mean * (1 - probs))


@register_kl(Binomial, Binomial)
def _(p: Binomial, q: Binomial) -> Tensor:
    """As in Paddle, by `log_prob`, so that it stays finite where `q` cannot give what `p` can."""
    p = Binomial(p.total_count, expanded(clamp_probs(p.probs), q.probs.dims))
    other = Binomial(q.total_count, clamp_probs(q.probs))
    return p._expectation(lambda k: p._log_mass(k) - made_finite(other._log_mass(k))).astype(p.dtype)
