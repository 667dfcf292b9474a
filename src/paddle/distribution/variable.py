"""Descriptions of random variables: the domains and codomains of transforms."""

from __future__ import annotations

from collections.abc import Sequence

import paddle
from paddle.distribution import constraint as sets
from paddle.distribution._parameters import require_axes
from paddlewheel.ir.dims import differ
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.tensor import Tensor


class Variable:
    """A variable whose events span the last `event_rank` axes, with values in the set `constraint`."""

    def __init__(
        self, is_discrete: bool = False, event_rank: int = 0, constraint: sets.Constraint | None = None
    ) -> None:
        self.is_discrete, self.event_rank, self._constraint = is_discrete, event_rank, constraint

    def constraint(self, value: Tensor) -> Tensor:
        """True where the variable can take `value`."""
        if self._constraint is None:
            raise Unimplemented("was given no constraint", type(self).__name__)
        return self._constraint(value)


class Real(Variable):
    """Any real numbers."""

    def __init__(self, event_rank: int = 0) -> None:
        super().__init__(False, event_rank, sets.real)


class Positive(Variable):
    """Real numbers from 0 up."""

    def __init__(self, event_rank: int = 0) -> None:
        super().__init__(False, event_rank, sets.positive)


class Independent(Variable):
    """`base`, with `reinterpreted_batch_rank` more axes in each event."""

    def __init__(self, base: Variable, reinterpreted_batch_rank: int) -> None:
        self._base, self._reinterpreted_batch_rank = base, reinterpreted_batch_rank
        super().__init__(base.is_discrete, base.event_rank + reinterpreted_batch_rank)

    def constraint(self, value: Tensor) -> Tensor:
        require_axes(self.event_rank, value=value.dims)
        each, rank = self._base.constraint(value), self._reinterpreted_batch_rank
        return each.all(list(range(-rank, 0))) if rank else each


class Stack(Variable):
    """One of `vars` for each slice along `axis`."""

    def __init__(self, vars: Sequence[Variable], axis: int = 0) -> None:
        self._vars, self._axis = vars, axis
        super().__init__(any(x.is_discrete for x in vars), max(x.event_rank for x in vars))

    def constraint(self, value: Tensor) -> Tensor:
        checks = [
            Independent(x, self.event_rank - x.event_rank).constraint(part)
            for x, part in zip(self._vars, self._slices(value))
        ]
        return paddle.stack(checks, self._axis % value.ndim)

    def _slices(self, value: Tensor) -> list[Tensor]:
        axis = self._axis + value.ndim if self._axis < 0 else self._axis
        if not 0 <= axis < value.ndim - self.event_rank or differ(value.dims[axis], len(self._vars)):
            raise InvalidArgument(
                f"axis {self._axis} of shape {list(value.dims)} must be a batch axis "
                f"of size {len(self._vars)}"
            )
        return [part.squeeze(axis) for part in paddle.split(value, len(self._vars), axis)]


real = Real()
positive = Positive()
