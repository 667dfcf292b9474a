"""Routing the expressions that branch or loop through the overloads."""

from __future__ import annotations

import ast

from paddlewheel.capture.rewrite.passes.syntax import (
    PREFIX,
    PositionKeepingTransformer,
    load,
    overload_call,
    parameters,
    thunk,
)

_LEFT, _RIGHT, _ITEMS = f"{PREFIX}left", f"{PREFIX}right", f"{PREFIX}items"


class ExpressionRewriter(PositionKeepingTransformer):
    """Rewrites `and`, `or`, `not`, conditional expressions, comparisons and list comprehensions."""

    def truth(self, node: ast.expr) -> ast.expr:
        """`node` where only its truth matters, so that the operands of `and` and `or` need no common type."""
        if isinstance(node, ast.BoolOp) and _can_defer(*node.values[1:]):
            return _joined(node.op, list(map(self.truth, node.values)))
        return overload_call("truth", self.visit(node))

    def _leave(self, node: ast.AST) -> ast.AST:
        return node  # it is rewritten when it is called

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = visit_Lambda = _leave

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        return _joined(node.op, node.values) if _can_defer(*node.values[1:]) else node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return overload_call("not_", self.truth(node.operand))
        return self.generic_visit(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        if not _can_defer(node.body, node.orelse):
            return self.generic_visit(node)
        sides = [thunk(self.visit(side)) for side in (node.body, node.orelse)]
        return overload_call("if_", self.truth(node.test), *sides)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        return _chained(node.left, node.ops, node.comparators) if _can_defer(node) else node

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        self.generic_visit(node)
        if not _can_defer(node):
            return node
        items, node.generators[0].iter = node.generators[0].iter, load(_ITEMS)
        return overload_call("list_comprehension", ast.Lambda(parameters([_ITEMS]), node), items)


def _can_defer(*nodes: ast.expr) -> bool:
    """Whether `nodes` can move into a thunk. A `:=` cannot, since it would assign to the thunk's variable."""
    return not any(isinstance(inner, ast.NamedExpr) for node in nodes for inner in ast.walk(node))


def _joined(operator: ast.boolop, values: list[ast.expr]) -> ast.expr:
    first, *rest = values
    name = "and_" if isinstance(operator, ast.And) else "or_"
    return overload_call(name, first, thunk(_joined(operator, rest))) if rest else first


def _chained(left: ast.expr, operators: list[ast.cmpop], others: list[ast.expr]) -> ast.expr:
    """`a < b < c` as `a < b and b < c`, with `b` evaluated once."""
    if len(operators) > 1:
        first = _chained(load(_LEFT), operators[:1], [load(_RIGHT)])
        both = _joined(ast.And(), [first, _chained(load(_RIGHT), operators[1:], others[1:])])
        return ast.Call(ast.Lambda(parameters([_LEFT, _RIGHT]), both), [left, others[0]], [])
    name = {ast.Eq: "equal", ast.NotEq: "not_equal", ast.In: "in_", ast.NotIn: "not_in"}.get(
        type(operators[0])
    )
    return overload_call(name, left, *others) if name else ast.Compare(left, operators, others)
