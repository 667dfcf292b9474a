"""The sizing function of a family: generated Python that checks its guards, and makes the plan for a call.

def sizing(signature):
    v1 = signature[0]
    v2 = v1[0]
    ...
    if not 2 <= v3 <= 64: return None
    v9 = v3*1024
    ...
    return v17
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from paddlewheel.ir.expressions import SIGNATURE, Expression, Polynomial, as_tuple, in_order
from paddlewheel.ir.guards import Guard
from paddlewheel.support.generated import define

Sizing: TypeAlias = Callable[[tuple[Any, ...]], Any]
"""From a call's signature to its plan, or to None if the call is not of the family."""

_SPELLINGS: dict[object, str] = {
    operator.eq: "{0} == {1}",
    operator.floordiv: "{0} // {1}",
    operator.getitem: "{0}[{1}]",
    operator.mod: "{0} % {1}",
    operator.or_: "{0} | {1}",
    operator.pos: "{0}",
    operator.truediv: "{0} / {1}",
    max: "{0} if {0} > {1} else {1}",
    min: "{0} if {0} < {1} else {1}",
}


def sizing_function(guards: Mapping[Expression, Guard], result: Any) -> Sizing:
    """`result` is an expression or a constant."""
    if not guards and not isinstance(result, Expression):
        return lambda _: result
    writer = _Writer()
    for expression, guard in guards.items():
        writer.check(expression, guard)
    writer.lines.append(f"return {writer.computed(result)}")
    return define("sizing(signature)", writer.lines, writer.constants)


class _Writer:
    """Gives each expression a variable, and each other object a name among `constants`."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}
        self._names: dict[Any, str] = {SIGNATURE: "signature"}
        self._names_by_id: dict[int, str] = {}

    def check(self, expression: Expression, guard: Guard) -> None:
        low, high = guard.low, guard.high
        tests = [f"{{0}} < {low}"] * (low > expression.low) + [f"{{0}} > {high}"] * (high < expression.high)
        tests += [f"{{0}} == {value}" for value in guard.excluded if low <= value <= high]
        if tests:
            test = f"{{0}} != {low}" if low == high else " or ".join(tests)
            self.lines.append(f"if {test.format(self.computed(expression))}: return None")

    def computed(self, root: Any) -> str:
        """Write what is missing to compute `root`, and give its name."""
        for node in in_order([root], self._names):
            self._assign(node, self._sum(node) if isinstance(node, Polynomial) else self._call(node))
        return self._name(root)

    def _assign(self, key: object, text: str) -> str:
        name = self._names[key] = f"v{len(self._names)}"
        self.lines.append(f"{name} = {text}")
        return name

    def _name(self, operand: Any) -> str:
        if isinstance(operand, Expression):
            return self._names[operand]
        if type(operand) is int:
            return str(operand)
        name = self._names_by_id.setdefault(id(operand), f"c{len(self._names_by_id)}")
        self.constants[name] = operand
        return name

    def _call(self, node: Expression) -> str:
        operands = [*map(self._name, node.operands)]
        if node.function is as_tuple:
            return f"({', '.join(operands)},)"
        if spelling := _SPELLINGS.get(node.function):
            return spelling.format(*operands)
        return f"{self._name(node.function)}({', '.join(operands)})"

    def _sum(self, node: Polynomial) -> str:
        terms = (
            str(n) if not factors else self._product(factors) if n == 1 else f"{self._product(factors)}*{n}"
            for factors, n in node.terms.items()
        )
        return " + ".join(terms)

    def _product(self, factors: tuple[Expression, ...]) -> str:
        if len(factors) == 1:
            return self._names[factors[0]]
        return self._names.get(factors) or self._assign(factors, "*".join(map(self._name, factors)))
