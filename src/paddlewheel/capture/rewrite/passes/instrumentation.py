"""Instrumentation: routing calls, and accesses to all but local variables, through the overloads."""

from __future__ import annotations

import ast
import copy
from typing import Any

from paddlewheel.capture.rewrite.passes.syntax import (
    PositionKeepingTransformer,
    at_line_of,
    bound_names,
    load,
    overload_call,
    thunk,
)


class Instrumenter(PositionKeepingTransformer):
    """Rewrites a function's body so that it reports its accesses.

    A value that is only looked into, as `a` in `a.b` or `a[i]`, reports just that location. Any other value
    may have all its contents read, and goes through `escape`.

    `receiver` is the parameter that a bare `super()` refers to, and `callee_overload` names the overload that
    each callee goes through.
    """

    def __init__(self, local_names: set[str], receiver: str | None, callee_overload: str) -> None:
        self._local_names, self._receiver, self._callee_overload = local_names, receiver, callee_overload

    def _is_builtin_call(self, node: ast.AST, name: str, count: int) -> bool:
        if not isinstance(node, ast.Call) or len(node.args) != count or node.keywords:
            return False
        return isinstance(node.func, ast.Name) and node.func.id == name and name not in self._local_names

    def _base(self, node: Any, proxy: str = "proxy") -> ast.expr:
        """Rewrite `node` where its value does not escape: it is only looked into, or it is a target."""
        if self._is_builtin_call(node, "vars", 1):
            node = ast.copy_location(ast.Attribute(node.args[0], "__dict__", ast.Load()), node)
        if self._is_builtin_call(node, "globals", 0):
            return overload_call("mark_preexisting", node)
        if isinstance(node, ast.Attribute | ast.Subscript):
            node.value = ast.copy_location(overload_call(proxy, self._base(node.value)), node.value)
            if isinstance(node, ast.Subscript):
                node.slice = self.visit(node.slice)
            return node
        if not isinstance(node, ast.Name):
            return self.visit(node)
        if node.id in self._local_names or node.id == "super":  # in a thunk, `super` adds a `__class__` cell
            return node
        getter = thunk(load(node.id))
        if isinstance(node.ctx, ast.Load):
            return ast.copy_location(overload_call("load_outer", getter), node)
        return ast.copy_location(
            ast.Attribute(overload_call("OuterVariable", getter), "value", node.ctx), node
        )

    def _access(self, node: Any) -> ast.expr:
        escapes = isinstance(node.ctx, ast.Load) and not (
            isinstance(node, ast.Name) and node.id in self._local_names
        )
        return overload_call("escape", self._base(node)) if escapes else self._base(node)

    visit_Name = visit_Attribute = visit_Subscript = _access

    def visit_Call(self, node: Any) -> ast.expr:
        if self._is_builtin_call(node, "globals", 0):
            return overload_call("escape", self._base(node))
        if self._is_builtin_call(node, "super", 0) and self._receiver:
            node.args = [load("__class__"), load(self._receiver)]
            return node
        function, node.func = self._base(node.func), ast.Constant(None)
        self.generic_visit(node)
        node.func = ast.copy_location(overload_call(self._callee_overload, function), node)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        node.target, node.value = self._base(node.target, "inplace_proxy"), self.visit(node.value)  # type: ignore[assignment]
        if not isinstance(node.target, ast.Name):
            return [node]
        return [*at_line_of([ast.Expr(overload_call("report_inplace", load(node.target.id)))], node), node]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        """Drop the annotation, which Python does not allow on a `nonlocal` variable."""
        plain = ast.Pass() if node.value is None else ast.Assign([node.target], node.value)
        return self.visit(ast.copy_location(plain, node))

    def visit_Global(self, node: ast.Global | ast.Nonlocal) -> ast.stmt:
        return ast.copy_location(ast.Pass(), node)  # `OuterVariable` assigns these

    visit_Nonlocal = visit_Global

    def visit_ListComp(self, node: Any) -> ast.expr:
        first = node.generators[0]
        items, first.iter = (
            self.visit(first.iter),
            ast.Constant(None),
        )  # Python evaluates it in the outer scope
        outside, self._local_names = (
            self._local_names,
            self._local_names | bound_names(loop.target for loop in node.generators),
        )
        self.generic_visit(node)
        self._local_names, first.iter = outside, items
        return node

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def visit_FunctionDef(self, node: Any) -> ast.AST:
        """Visit only what the definition evaluates. The body is rewritten when it is called."""
        if isinstance(node, ast.ClassDef):
            node.bases = list(map(self.visit, node.bases))
        else:
            node.args.defaults = list(map(self.visit, node.args.defaults))
            node.args.kw_defaults = [default and self.visit(default) for default in node.args.kw_defaults]
        if not isinstance(node, ast.Lambda):
            node.decorator_list = list(map(self.visit, node.decorator_list))
        return node

    visit_AsyncFunctionDef = visit_ClassDef = visit_Lambda = visit_FunctionDef

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> list[ast.stmt]:
        statements: list[ast.stmt] = [ast.With([ast.withitem(overload_call("tracing_suspended"))], [node])]
        if isinstance(node, ast.ImportFrom):
            names = ["." * node.level + (node.module or ""), *(alias.name for alias in node.names)]
            namespace = ast.Attribute(thunk(ast.Constant(None)), "__globals__", ast.Load())
            statements.append(ast.Expr(overload_call("report_import", namespace, *map(ast.Constant, names))))
        return at_line_of(statements, node)

    visit_ImportFrom = visit_Import

    def visit_withitem(self, node: ast.withitem) -> ast.withitem:
        self.generic_visit(node)
        node.context_expr = ast.copy_location(
            overload_call("context_manager", node.context_expr), node.context_expr
        )
        return node

    def visit_Try(self, node: ast.Try | ast.TryStar) -> ast.stmt:
        catches = not all(map(_only_shortens_traceback, node.handlers))
        self.generic_visit(node)
        if catches:
            kinds = [copy.deepcopy(handler.type) or load("BaseException") for handler in node.handlers]
            catching = overload_call("TryBody", thunk(ast.Tuple(kinds, ast.Load())))
            node.body = at_line_of([ast.With([ast.withitem(catching)], node.body)], node)
        for handler in node.handlers:
            handler.body.insert(0, ast.Expr(overload_call("reraise_abort")))
        return node

    visit_TryStar = visit_Try

    def visit_Assert(self, node: Any) -> ast.AST:
        # For the outlining pass, which sees the test only as it is rewritten below.
        node.failure_message = (
            node.msg.value if isinstance(node.msg, ast.Constant) else ast.unparse(node.test)
        )
        return self.generic_visit(node)

    def visit_Match(self, node: ast.Match) -> ast.stmt:
        """Patterns cannot hold calls, so what they name is read beforehand."""
        patterns = [inner for case in node.cases for inner in ast.walk(case.pattern)]
        values = [self.visit(copy.deepcopy(x.value)) for x in patterns if isinstance(x, ast.MatchValue)]
        self.generic_visit(node)
        node.subject = overload_call("match_subject", node.subject, *values)
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.match_case:
        pattern, node.pattern = node.pattern, ast.MatchAs()
        self.generic_visit(node)
        node.pattern = pattern
        return node


def _only_shortens_traceback(handler: ast.ExceptHandler) -> bool:
    """Whether this is a handler as in `Layer.__call__`. Nothing is lost if a graph's error misses it."""
    return list(map(ast.unparse, handler.body)) == [f"shorten_traceback({handler.name})", "raise"]
