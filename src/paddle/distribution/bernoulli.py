"""The Bernoulli distribution."""

from __future__ import annotations

import paddle
from paddle.distribution._numerics import clamp_probs, log_sigmoid, masked_fill, open_uniform
from paddle.distribution._parameters import Shape, Values, expanded, require_positive
from paddle.distribution.exponential_family import ExponentialFamily
from paddle.distribution.kl import register_kl
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


class Bernoulli(ExponentialFamily):
    """1 with probability `probs`, and otherwise 0. `probs` is clipped to that range.

    Logarithms see `probs` one epsilon away from 0 and 1, so that a saturated sigmoid gives a finite loss.
    """

    _mean_carrier_measure = 0.0

    def __init__(self, probs: Values, name: str | None = None) -> None:
        self.probs = paddle.clip(self._set_up(probs=probs)[0], 0, 1)
        self.name = name or "Bernoulli"

    @property
    def logits(self) -> Tensor:
        return paddle.logit(clamp_probs(self.probs))

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def sample(self, shape: Shape = []) -> Tensor:
        return paddle.bernoulli(expanded(self.probs.detach(), self._extend_shape(shape)))

    @on_operands_device
    def rsample(self, shape: Shape = [], temperature: float = 1.0) -> Tensor:
        """Logits of relaxed draws: their sigmoid nears a Bernoulli draw as `temperature` falls to 0."""
        require_positive(temperature=self._value(temperature))
        return (self.logits + paddle.logit(open_uniform(self._extend_shape(shape), self.dtype))) / temperature

    def log_prob(self, value: Tensor) -> Tensor:
        x, probs = self._value(value), clamp_probs(self.probs)
        return x * paddle.log(probs) + (1 - x) * paddle.log1p(-probs)

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw up to `value`."""
        x = self._value(value)
        return masked_fill(masked_fill(1 - self.probs, x < 0, 0), x >= 1, 1)

    def entropy(self) -> Tensor:
        return -self.log_prob(self.probs)

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return (self.logits,)

    def _log_normalizer(self, x: Tensor) -> Tensor:
        return -log_sigmoid(-x)


@register_kl(Bernoulli, Bernoulli)
def _(p: Bernoulli, q: Bernoulli) -> Tensor:
    return p.log_prob(p.probs) - q.log_prob(p.probs)
