"""The multinomial distribution."""

from __future__ import annotations

import math
import operator

import numpy as np

import paddle
from paddle.distribution._numerics import as_float64, clamp_positive, on_support, xlogy
from paddle.distribution._parameters import Shape, Values, as_floats, require_axes, require_not_negative
from paddle.distribution.binomial import Binomial
from paddle.distribution.distribution import Distribution
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


class Multinomial(Distribution):
    """How many of `total_count` trials fall into each category. `probs` is normalised along its last axis."""

    def __init__(self, total_count: int, probs: Values) -> None:
        if not isinstance(total_count, int | np.integer) or total_count < 1:
            raise InvalidArgument(f"`total_count` is {total_count!r}, but must be a positive integer")
        (weights,) = as_floats(probs=probs)
        require_axes(1, probs=weights.dims)
        require_not_negative(probs=weights)
        self.total_count, self.dtype = int(total_count), weights.dtype
        self.probs = weights / weights.sum(-1, keepdim=True)
        super().__init__(weights.dims[:-1], weights.dims[-1:])

    @property
    def mean(self) -> Tensor:
        return self.probs * self.total_count

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    @on_operands_device
    def sample(self, shape: Shape = []) -> Tensor:
        counts = paddle.full((*self._extend_shape(shape)[:-1], 1), self.total_count, "int64")
        return _share_out(counts, as_float64(self.probs.detach())).astype(self.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        """As in Paddle, for as many trials as `value` counts, whatever `total_count` is."""
        counts, probs = as_float64(self._value(value)), self._exact_probs()
        each = on_support(lambda k: xlogy(k, probs) - paddle.lgamma(k + 1), counts, counts < 0, 0)
        return (each.sum(-1) + paddle.lgamma(counts.sum(-1) + 1)).astype(self.dtype)

    def entropy(self) -> Tensor:
        n, probs = self.total_count, self._exact_probs()
        factorials = Binomial(n, probs)._expectation(lambda k: paddle.lgamma(k + 1))
        return ((factorials - n * xlogy(probs, probs)).sum(-1) - math.lgamma(n + 1)).astype(self.dtype)

    def _exact_probs(self) -> Tensor:
        """Normalised again, because the counts multiply any error in their sum."""
        probs = as_float64(self.probs)
        return probs / probs.sum(-1, keepdim=True)


def _share_out(counts: Tensor, weights: Tensor) -> Tensor:
    """Share among pairs of categories, then within each pair, so that many trials cost no more than few."""
    size = operator.index(weights.dims[-1])
    if size <= 1:
        return counts[..., :size]
    if size % 2:
        weights = paddle.concat([weights, paddle.zeros_like(weights[..., :1])], -1)
    firsts = weights[..., 0::2]
    pairs = firsts + weights[..., 1::2]
    counts = _share_out(counts, pairs)
    taken = paddle.binomial(counts, firsts / clamp_positive(pairs))
    return paddle.stack([taken, counts - taken], -1).flatten(-2)[..., :size]
