"""The sizing function of a family: generated Python that checks its guards, and makes the plan for a call.

def sizing(signature):
    v1 = signature[0]
    v2 = v1[0][0]
    if v2 < 2 or v2 > 64: return None
    ...
    return c3(c0((v2 + 15) // 16, v2*1024), (v2, 256))
"""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from paddlewheel.ir.expressions import SIGNATURE, Expression, Polynomial, as_tuple, in_order
from paddlewheel.ir.guards import Guard
from paddlewheel.support.generated import define

Sizing: TypeAlias = Callable[[tuple[Any, ...]], Any]
"""From a call's signature to its plan, or to None if the call is not of the family."""

_SPELLINGS: dict[object, str] = {
    operator.eq: "({0} == {1})",
    operator.floordiv: "({0} // {1})",
    operator.getitem: "{0}[{1}]",
    operator.mod: "({0} % {1})",
    operator.pos: "{0}",
    operator.truediv: "({0} / {1})",
    max: "({0} if {0} > {1} else {1})",
    min: "({0} if {0} < {1} else {1})",
}
_LONGEST_INLINED = 120  # characters; Python's parser limits the depth of brackets


def sizing_function(guards: Mapping[Expression, Guard], result: Any) -> Sizing:
    """`result` is an expression or a constant."""
    tests = {
        expression: test for expression, guard in guards.items() if (test := _failure(expression, guard))
    }
    if not tests and not isinstance(result, Expression):
        return lambda _: result
    writer = _Writer(_uses(tests, result))
    for expression, test in tests.items():
        writer.lines.append(f"if {test.format(writer.computed(expression))}: return None")
    writer.lines.append(f"return {writer.computed(result)}")
    return define("sizing(signature)", writer.lines, writer.constants)


def _failure(expression: Expression, guard: Guard) -> str:
    """The test that a value `{0}` fails the guard. It is empty if the expression's bounds rule that out."""
    low, high = guard.low, guard.high
    tests = [f"{{0}} < {low}"] * (low > expression.low) + [f"{{0}} > {high}"] * (high < expression.high)
    tests += [f"{{0}} == {value}" for value in guard.excluded if low <= value <= high]
    if tests and low == high:
        return "not {0}" if expression.function is operator.eq and low == 1 else f"{{0}} != {low}"
    return " or ".join(tests)


def _uses(tests: Mapping[Expression, str], result: Any) -> Counter[Expression]:
    """How often the text will name each expression."""
    uses = Counter({expression: test.count("{0}") for expression, test in tests.items()})
    for node in in_order([*tests, result], ()):
        if isinstance(node, Polynomial):
            uses.update([factor for factors in node.terms for factor in factors])
        else:
            operands = [operand for operand in node.operands if isinstance(operand, Expression)]
            uses.update(operands * (2 if node.function in (min, max) else 1))
    return uses


class _Writer:
    """An expression with several uses gets a variable, and any other object a name among `constants`."""

    def __init__(self, uses: Counter[Expression]) -> None:
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}
        self._uses = uses
        self._texts = {SIGNATURE: "signature"}
        self._names_by_id: dict[int, str] = {}

    def computed(self, root: Any) -> str:
        """Write what is missing to compute `root`, and give its text."""
        for node in in_order([root], self._texts):
            text = self._sum(node) if isinstance(node, Polynomial) else self._call(node)
            if self._uses[node] > 1 or len(text) > _LONGEST_INLINED:
                self.lines.append(f"v{len(self.lines)} = {text}")
                text = f"v{len(self.lines) - 1}"
            self._texts[node] = text
        return self._text(root)

    def _text(self, operand: Any) -> str:
        if isinstance(operand, Expression):
            return self._texts[operand]
        if type(operand) is int:
            return str(operand) if operand >= 0 else f"({operand})"
        name = self._names_by_id.setdefault(id(operand), f"c{len(self._names_by_id)}")
        self.constants[name] = operand
        return name

    def _call(self, node: Expression) -> str:
        operands = [*map(self._text, node.operands)]
        if node.function is as_tuple:
            return f"({', '.join(operands)},)"
        if spelling := _SPELLINGS.get(node.function):
            return spelling.format(*operands)
        return f"{self._text(node.function)}({', '.join(operands)})"

    def _sum(self, node: Polynomial) -> str:
        products = (
            "*".join(map(self._text, factors if factors and coefficient == 1 else (*factors, coefficient)))
            for factors, coefficient in node.terms.items()
        )
        return f"({' + '.join(products)})"
