"""Batch axes seen as event axes."""

from __future__ import annotations

from paddle.distribution._numerics import sum_last
from paddle.distribution._parameters import Shape, require_instance
from paddle.distribution.distribution import Distribution
from paddle.distribution.kl import register_kl, require_same_events
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


class Independent(Distribution):
    """`base`, with its last `reinterpreted_batch_rank` batch axes counted as part of one event."""

    def __init__(self, base: Distribution, reinterpreted_batch_rank: int) -> None:
        require_instance(Distribution, base=base)
        batch, rank = base._batch_shape, reinterpreted_batch_rank
        if not 0 < rank <= len(batch):
            raise InvalidArgument(f"`reinterpreted_batch_rank` is {rank}, but must be from 1 to {len(batch)}")
        self._base, self._reinterpreted_batch_rank = base, rank
        super().__init__(batch[:-rank], batch[-rank:] + base._event_shape)

    @property
    def mean(self) -> Tensor:
        return self._base.mean

    @property
    def variance(self) -> Tensor:
        return self._base.variance

    def sample(self, shape: Shape = []) -> Tensor:
        return self._base.sample(shape)

    def rsample(self, shape: Shape = []) -> Tensor:
        return self._base.rsample(shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return sum_last(self._base._log_prob_of_draws(value), self._reinterpreted_batch_rank)

    def entropy(self) -> Tensor:
        return sum_last(self._base.entropy(), self._reinterpreted_batch_rank)


@register_kl(Independent, Independent)
def _(p: Independent, q: Independent) -> Tensor:
    require_same_events(p, q)
    each = p._base.kl_divergence(q._base)
    return sum_last(each, each.ndim - max(len(p.batch_shape), len(q.batch_shape)))
