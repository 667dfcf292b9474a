"""Sets of values. Calling one tells which values belong to it."""

from __future__ import annotations

import paddle
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.tensor import Tensor


class Constraint:
    """A set of values."""

    def __call__(self, value: Tensor) -> Tensor:
        raise Unimplemented("does not define `__call__`", type(self).__name__)

    def check(self, value: Tensor) -> Tensor:
        """True for each value in the set."""
        return self(value)


class Real(Constraint):
    """Everything but NaN."""

    def __call__(self, value: Tensor) -> Tensor:
        return ~paddle.isnan(value)


class Range(Constraint):
    """From `lower` to `upper`, both included."""

    def __init__(self, lower: float | Tensor, upper: float | Tensor) -> None:
        self._lower, self._upper = lower, upper

    def __call__(self, value: Tensor) -> Tensor:
        return (value >= self._lower) & (value <= self._upper)


class Positive(Constraint):
    """0 and above."""

    def __call__(self, value: Tensor) -> Tensor:
        return value >= 0


class Simplex(Constraint):
    """Vectors on the last axis that are not negative and sum to 1."""

    def __call__(self, value: Tensor) -> Tensor:
        return (value >= 0).all(-1) & (paddle.abs(value.sum(-1) - 1) < 1e-6)


real = Real()
positive = Positive()
simplex = Simplex()
