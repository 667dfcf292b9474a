"""Why a call is of none of the families that have been planned, for `PADDLEWHEEL_EXPLAIN`."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import Any

from paddlewheel.ir.expressions import SIGNATURE, Expression, evaluate
from paddlewheel.ir.guards import Guard
from paddlewheel.runtime import symbols


def failed_guard(families: Sequence[Mapping[Expression, Guard]], signature: tuple[Any, ...]) -> str:
    """The first guard that fails, in the family whose guards hold longest."""
    return max((_first_failure(guards, signature) for guards in families), key=operator.itemgetter(0))[1]


def _first_failure(guards: Mapping[Expression, Guard], signature: tuple[Any, ...]) -> tuple[int, str]:
    values = {SIGNATURE: signature}
    for passed, (expression, guard) in enumerate(guards.items()):
        try:
            value = evaluate(expression, values)
        except (ArithmeticError, ValueError) as error:
            return passed, str(error)
        if not guard.admits(value):
            return passed, _describe(expression, guard, values)
    return len(guards), "a constant cannot be computed for its sizes"


def _describe(expression: Expression, guard: Guard, values: dict[Expression, Any]) -> str:
    value = values[expression]
    if value < guard.low:
        needed, origin = f"at least {guard.low}", guard.origins[guard.low - 0.5]
    elif value > guard.high:
        needed, origin = f"at most {guard.high}", guard.origins[guard.high + 0.5]
    else:
        needed, origin = "another", guard.origins[value]
    if not origin.startswith(symbols.__name__):
        return f"{origin} decided on a number that is now {value}, and must be {needed}"
    item = expression.operands[0] if expression.function in (operator.eq, len) else expression
    while item.operands[0] is not SIGNATURE:
        item = item.operands[0]
    first, second = values[item][:2]
    if isinstance(first, int):
        return f"argument {first} is now {second}"
    return f"an operand now has shape {list(first)}" + f" and strides {list(second)}" * bool(second)
