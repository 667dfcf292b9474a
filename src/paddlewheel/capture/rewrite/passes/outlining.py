"""Outlining: moving the blocks of `if`, `while` and `for` into inner functions, for the overloads to call.

They share the function's variables through `nonlocal`, so with plain conditions nothing changes.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from itertools import count
from typing import Any

from paddlewheel.capture.rewrite.passes.definedness import add_defined_flags
from paddlewheel.capture.rewrite.passes.expressions import ExpressionRewriter
from paddlewheel.capture.rewrite.passes.jumps import lower_jumps
from paddlewheel.capture.rewrite.passes.liveness import dead_variables
from paddlewheel.capture.rewrite.passes.syntax import (
    PREFIX,
    at_line_of,
    bound_names,
    definition,
    load,
    overload_call,
    parameters,
    thunk,
)

_ITEM = f"{PREFIX}item"


def outline_control_flow(body: list[ast.stmt], parameter_names: set[str]) -> list[ast.stmt]:
    """Run the control-flow passes on an instrumented body, which assigns only local variables."""
    local_names = bound_names(body)  # also those of statements that can never run
    body = add_defined_flags(lower_jumps(body), parameter_names)
    local_names |= bound_names(body)
    # An annotation makes a variable the function's own, even if only inner functions assign it.
    declarations = [
        ast.AnnAssign(ast.Name(name, ast.Store()), ast.Constant(...), None, 1) for name in sorted(local_names)
    ]
    return [*declarations, *_Outliner(dead_variables(body)).block(body)]


class _Outliner(ExpressionRewriter):
    def __init__(self, dead: dict[ast.stmt, set[str]]) -> None:
        self._dead = dead
        self._numbers = count(1)

    def block(self, statements: Sequence[ast.stmt]) -> list[ast.stmt]:
        module = ast.Module(list(statements), [])
        self.generic_visit(module)
        return module.body

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        sides = self._function("then", node.body), self._function("otherwise", node.orelse)
        return self._call("if_", node, node.test, [self.truth(node.test)], sides)

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        parts = self._function("test", [], node.test), self._function("body", node.body)
        return self._call("while_", node, node.test, [], parts)

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        body, last, stop = node.body, node.body[-1], None
        if isinstance(last, ast.If) and last.body and isinstance(last.body[0], ast.Break):
            body, stop = body[:-1], last.test
        unpacking = at_line_of([ast.Assign([node.target], load(_ITEM))], node.target)
        iteration = self._function("body", [*unpacking, *body], stop, [_ITEM])
        return self._call("for_", node, node.iter, [self.visit(node.iter)], [iteration])

    def visit_Assert(self, node: Any) -> ast.stmt:
        node.test = overload_call("assert_", self.truth(node.test), ast.Constant(str(node.failure_message)))
        return node

    def _function(
        self,
        role: str,
        body: list[ast.stmt],
        test: ast.expr | None = None,
        parameter_names: Sequence[str] = (),
    ) -> ast.FunctionDef:
        """A function that runs `body`, and returns the truth of `test`."""
        shared = sorted(bound_names([*body, *filter(None, [test])]))
        ending = [] if test is None else [ast.Return(self.truth(test))]
        statements = [*([ast.Nonlocal(shared)] if shared else []), *self.block(body), *ending]
        return definition(f"{PREFIX}{role}_{next(self._numbers)}", parameters(parameter_names), statements)

    def _call(
        self, name: str, node: ast.stmt, header: Any, values: list[ast.expr], parts: Sequence[ast.FunctionDef]
    ) -> list[ast.stmt]:
        """What replaces the statement `node`: the definitions of `parts`, and a call of an overload."""
        dead = thunk(ast.Tuple(list(map(load, sorted(self._dead[node]))), ast.Load()))
        call = overload_call(name, *values, *(load(part.name) for part in parts), dead)
        return at_line_of([*parts, ast.Expr(call)], header if hasattr(header, "lineno") else node)
