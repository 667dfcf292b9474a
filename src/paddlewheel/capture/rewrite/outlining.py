"""Moving the blocks of `if`, `while` and `for` into inner functions, which the runtime calls or records.

They share the function's variables through `nonlocal`, so with plain conditions nothing changes.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from itertools import count
from typing import Any

from paddlewheel.capture.rewrite.expressions import Expressions
from paddlewheel.capture.rewrite.jumps import without_jumps
from paddlewheel.capture.rewrite.liveness import dead_variables
from paddlewheel.capture.rewrite.syntax import (
    PREFIX,
    bound_names,
    deferred,
    definition,
    in_scope,
    load,
    parameters,
    placed,
    runtime_call,
)

_ITEM = f"{PREFIX}item"


def outlined(function: ast.FunctionDef, is_in_class: bool) -> ast.FunctionDef:
    """Rewrite `function` in place."""
    globals_, nonlocals = (
        {name for node in in_scope(function.body) if isinstance(node, kind) for name in node.names}
        for kind in (ast.Global, ast.Nonlocal)
    )
    own = bound_names(function.body) - globals_ - nonlocals
    body = without_jumps(function.body)
    own |= bound_names(body) - globals_ - nonlocals
    positional = [*function.args.posonlyargs, *function.args.args]
    receiver = positional[0].arg if is_in_class and positional else None
    outliner = _Outliner(receiver, globals_, dead_variables(body, globals_ | nonlocals))
    # An annotation makes a variable the function's own, even if only inner functions assign it.
    owned = [ast.AnnAssign(ast.Name(name, ast.Store()), ast.Constant(...), None, 1) for name in sorted(own)]
    function.body = [*_declarations(globals_, nonlocals), *owned, *outliner.block(body)]
    return function


class _Outliner(Expressions):
    def __init__(self, receiver: str | None, globals_: set[str], dead: dict[ast.stmt, set[str]]) -> None:
        super().__init__(receiver)
        self._globals, self._dead = globals_, dead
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
        taking = placed([ast.Assign([node.target], load(_ITEM))], node.target)
        turn = self._function("body", [*taking, *body], stop, [_ITEM])
        return self._call("for_", node, node.iter, [self.visit(node.iter)], [turn])

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        message = node.msg.value if isinstance(node.msg, ast.Constant) else ast.unparse(node.test)
        node.test = runtime_call("asserted", self.truth(node.test), ast.Constant(str(message)))
        return node

    def visit_Try(self, node: ast.Try) -> ast.stmt:
        self.generic_visit(node)
        if node.handlers:
            node.body = [ast.With([ast.withitem(runtime_call("Catching"))], node.body)]
        for handler in node.handlers:
            handler.body.insert(0, ast.Expr(runtime_call("pass_on_refusal")))
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        """A `nonlocal` variable cannot be annotated."""
        plain = ast.Pass() if node.value is None else ast.Assign([node.target], node.value)
        return self.visit(ast.copy_location(plain, node))

    def visit_Global(self, node: ast.Global | ast.Nonlocal) -> ast.stmt:
        return ast.Pass()  # each function starts with the declarations that it needs

    visit_Nonlocal = visit_Global

    def _function(
        self, role: str, body: list[ast.stmt], test: ast.expr | None = None, takes: Sequence[str] = ()
    ) -> ast.FunctionDef:
        """A function that runs `body`, and returns the truth of `test`."""
        shared = bound_names([*body, *filter(None, [test])]) - self._globals
        ending = [] if test is None else [ast.Return(self.truth(test))]
        statements = [*_declarations(self._globals, shared), *self.block(body), *ending]
        return definition(f"{PREFIX}{role}_{next(self._numbers)}", parameters(takes), statements)

    def _call(
        self, name: str, node: ast.stmt, header: Any, values: list[ast.expr], parts: Sequence[ast.FunctionDef]
    ) -> list[ast.stmt]:
        dead = deferred(ast.Tuple(list(map(load, sorted(self._dead[node]))), ast.Load()))
        call = runtime_call(name, *values, *(load(part.name) for part in parts), dead)
        return placed([*parts, ast.Expr(call)], header if hasattr(header, "lineno") else node)


def _declarations(globals_: set[str], nonlocals: set[str]) -> list[ast.stmt]:
    return [
        kind(sorted(names)) for kind, names in ((ast.Global, globals_), (ast.Nonlocal, nonlocals)) if names
    ]
