"""The distribution of a function of another distribution's draws."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import paddle
from paddle._arguments import require_tensors
from paddle.distribution._numerics import sum_last
from paddle.distribution._parameters import Shape, as_shape, require_axes, require_instance
from paddle.distribution.distribution import Distribution
from paddle.distribution.transform import ChainTransform, Transform
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


class TransformedDistribution(Distribution):
    """Draws from `base`, passed through `transforms` in order."""

    def __init__(self, base: Distribution, transforms: Sequence[Transform]) -> None:
        require_instance(Distribution, base=base)
        self._base, self._transforms, self._chain = base, transforms, ChainTransform(transforms)
        before, taken = base._extend_shape(()), self._chain._domain.event_rank
        require_axes(taken, base=before)
        after = tuple(self._chain.forward_shape(before))
        self._base_rank = max(taken, len(base.event_shape))
        batch_rank = len(after) - self._chain._codomain.event_rank - (self._base_rank - taken)
        super().__init__(after[:batch_rank], after[batch_rank:])

    def sample(self, shape: Shape = []) -> Tensor:
        return self._draws(self._base.sample, shape)

    def rsample(self, shape: Shape = []) -> Tensor:
        return self._draws(self._base.rsample, shape)

    @on_operands_device
    def log_prob(self, value: Tensor) -> Tensor:
        if not self._chain._is_injective():
            raise Unimplemented("`log_prob` needs transforms that are injective", type(self).__name__)
        require_tensors("log_prob", value=value)
        total, rank = paddle.zeros([], value.dtype), len(self.event_shape)
        for transform in reversed(self._transforms):
            value = transform.inverse(value)
            rank -= transform._rank_change
            total = total - transform._log_det_of_events(value, rank)
        return total + sum_last(self._base._log_prob_of_draws(value), rank - len(self._base.event_shape))

    def _draws(self, draw: Callable[[Shape], Tensor], shape: Shape) -> Tensor:
        """Where a transform's parameters widen the batch, each new member still gets its own draw."""
        shape, base = as_shape(shape), self._base._extend_shape(())
        wanted = self._batch_shape + base[len(base) - self._base_rank :]
        base = (1,) * (len(wanted) - len(base)) + base
        widened = [axis for axis, size in enumerate(base) if size == 1 and wanted[axis] != 1]
        extra = tuple(wanted[axis] for axis in widened)
        kept = tuple(size for axis, size in enumerate(base) if axis not in widened)
        x = draw(extra + shape).reshape(extra + shape + kept)
        if widened:
            x = x.moveaxis(list(range(len(extra))), [len(shape) + axis for axis in widened])
        return self._chain.forward(x)
