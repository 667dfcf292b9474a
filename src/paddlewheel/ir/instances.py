"""A block with symbolic sizes, copied with the plain sizes of one call."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from paddlewheel.ir.dims import UNKNOWN, Dim
from paddlewheel.ir.expressions import SIGNATURE, evaluate
from paddlewheel.ir.graph import Block, Literal, Operation, Value, substitute
from paddlewheel.ir.symbolic import Symbolic

_PARTS = Symbolic, Dim, Value, Literal, Operation, Block


def at_sizes(part: Any, signature: tuple[Any, ...]) -> Any:
    """The block or the operation, as it would have been recorded for this call. For slow paths only."""
    return _Instantiation(signature).copy_of(part) if signature else part


class _Instantiation:
    def __init__(self, signature: tuple[Any, ...]) -> None:
        self._values = {SIGNATURE: signature}
        self._copies: dict[Any, Any] = {UNKNOWN: UNKNOWN}

    def copy_of(self, part: Any) -> Any:
        if isinstance(part, Symbolic):
            return evaluate(part.expression, self._values)
        if isinstance(part, Literal):
            return Literal(*self._each(part.array))
        if isinstance(part, Operation):
            args, results = self._each(part.args, part.results)
            return replace(part, args=args, results=results)
        if isinstance(part, Block):
            return Block(*self._each(part.arguments, part.operations, part.results))
        if part not in self._copies:
            if isinstance(part, Dim):
                self._copies[part] = Dim(part.function, self._each(*part.operands))
            else:  # a value's type may name the value itself
                value = self._copies[part] = Value(part.type)
                type, value.constant = self._each(part.type, part.constant)
                value.retype(type)
        return self._copies[part]

    def _each(self, *parts: Any) -> tuple[Any, ...]:
        return substitute(_PARTS, self.copy_of, parts)
