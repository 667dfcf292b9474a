"""The binomial distribution."""

from __future__ import annotations

import math
from collections.abc import Callable

import paddle
from paddle.distribution._numerics import (
    double,
    expectation,
    log_choose,
    on_support,
    replaced,
    xlog1py,
    xlogy,
)
from paddle.distribution._parameters import (
    Shape,
    Values,
    require_not_negative,
    require_probabilities,
    stretched,
)
from paddle.distribution.distribution import Distribution
from paddle.distribution.kl import register_kl
from paddlewheel.core.tensor import Tensor


class Binomial(Distribution):
    """The number of successes in `total_count` trials that succeed with probability `probs`."""

    def __init__(self, total_count: Values, probs: Values) -> None:
        if isinstance(total_count, Tensor) and isinstance(probs, Tensor):
            total_count = total_count.astype(probs.dtype)
        self.total_count, self.probs = self._set_up(total_count=total_count, probs=probs)
        require_not_negative(total_count=self.total_count)
        require_probabilities(self.probs)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.probs

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    def sample(self, shape: Shape = []) -> Tensor:
        dims = self._extend_shape(shape)
        return paddle.binomial(stretched(self.total_count, dims), self.probs).astype(self.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._log_mass(double(self._value(value))).astype(self.dtype)

    def entropy(self) -> Tensor:
        return -self._expectation(self._log_mass).astype(self.dtype)

    def _log_mass(self, k: Tensor) -> Tensor:
        n = double(self.total_count)
        return on_support(lambda k: log_choose(n, k) + self._log_sequence(k), k, (k < 0) | (k > n), 0)

    def _log_sequence(self, k: Tensor) -> Tensor:
        """The log-probability of one sequence of trials with `k` successes."""
        probs = double(self.probs)
        return xlogy(k, probs) + xlog1py(double(self.total_count) - k, -probs)

    def _expectation(self, term: Callable[[Tensor], Tensor]) -> Tensor:
        probs = double(self.probs)
        mean = double(self.total_count) * probs
        return expectation(term, self._log_mass, mean, mean * (1 - probs))


@register_kl(Binomial, Binomial)
def _(p: Binomial, q: Binomial) -> Tensor:
    p = Binomial(p.total_count, stretched(p.probs, q.probs.dims))
    n, m = double(p.total_count), double(q.total_count)
    orderings = p._expectation(lambda k: log_choose(n, k) - log_choose(paddle.maximum(n, m), k))
    mean = n * double(p.probs)
    finite = orderings + p._log_sequence(mean) - q._log_sequence(mean)
    return replaced(finite, (n > m) & (p.probs > 0), math.inf).astype(p.dtype)
