"""The categorical distribution."""

from __future__ import annotations

import math

import paddle
from paddle._arguments import require_tensors
from paddle.distribution._numerics import masked_fill
from paddle.distribution._parameters import (
    Shape,
    Values,
    as_floats,
    as_shape,
    expanded,
    require_axes,
)
from paddle.distribution.distribution import Distribution
from paddle.distribution.kl import register_kl
from paddlewheel.ir.dims import broadcast, differ, product
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


class Categorical(Distribution):
    """A position on the last axis of `logits`, with the probabilities `softmax(logits)`.

    That holds for draws, the entropy and divergences. As in Paddle, `probs` and `log_prob` take the `logits`
    for weights instead, and divide them by their sum.
    """

    def __init__(self, logits: Values, name: str | None = None) -> None:
        (self.logits,) = as_floats(logits=logits)
        require_axes(1, logits=self.logits.dims)
        self.dtype, self.name = self.logits.dtype, name or "Categorical"
        super().__init__(self.logits.dims[:-1])

    @on_operands_device
    def sample(self, shape: Shape = []) -> Tensor:
        dims, count = self._extend_shape(shape), product(as_shape(shape))
        if 0 in dims:
            return paddle.zeros(dims, "int64")
        rows = paddle.exp(self._log_masses().detach()).reshape([-1, self.logits.dims[-1]])
        return paddle.multinomial(rows, count, replacement=True).t().reshape(dims)

    def log_prob(self, value: Tensor) -> Tensor:
        return paddle.log(self.probs(value))

    def prob(self, value: Tensor) -> Tensor:
        return self.probs(value)

    def probs(self, value: Tensor) -> Tensor:
        """For the categories on the last axis of `value`; its other axes broadcast with the batch.

        So one draw for each member of a batch is looked up as `probs(draws.unsqueeze(-1))`.
        """
        require_tensors("Categorical.probs", value=value)
        index = paddle.where(value < 0, value + self.logits.dims[-1], value)
        index, table = (
            index if value.ndim else index.unsqueeze(0),
            self.logits / self.logits.sum(-1, keepdim=True),
        )
        if table.ndim == 1:
            return paddle.gather(table, index.flatten()).reshape(value.dims)
        batch = broadcast(index.dims[:-1], self._batch_shape)
        table, index = (expanded(x, (*batch, 1)) for x in (table, index))
        found = paddle.take_along_axis(table, index, -1)
        return found if value.ndim else found.squeeze(-1)

    def entropy(self) -> Tensor:
        return -self._mean_of(self._log_masses())

    def _log_prob_of_draws(self, value: Tensor) -> Tensor:
        return self.log_prob(value.unsqueeze(-1)).squeeze(-1)

    def _log_masses(self) -> Tensor:
        return paddle.nn.functional.log_softmax(self.logits, -1)

    def _mean_of(self, term: Tensor) -> Tensor:
        """A category that a logit of -inf masks adds nothing, whatever its `term`."""
        logs = self._log_masses()
        term = masked_fill(term, logs == -math.inf, 0)
        return paddle.where(term == math.inf, term, paddle.exp(logs) * term).sum(-1)


@register_kl(Categorical, Categorical)
def _(p: Categorical, q: Categorical) -> Tensor:
    """As in Paddle, the axis of categories stays, with size 1."""
    if differ(p.logits.dims[-1], q.logits.dims[-1]):
        raise InvalidArgument("the distributions have different numbers of categories", "kl_divergence")
    return p._mean_of(p._log_masses() - q._log_masses()).unsqueeze(-1)
