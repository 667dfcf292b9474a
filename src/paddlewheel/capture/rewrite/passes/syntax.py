"""Reading names from syntax trees, and making the nodes that all passes need."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

PREFIX = "_static_"
"""The start of every name that the rewrite makes up."""
OVERLOADS = f"{PREFIX}overloads"
"""The closure variable through which rewritten code reaches the `overloads` package."""
RESULT = f"{PREFIX}result"
"""The variable that holds what the function will return."""

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
SCOPES = (*DEFINITIONS, ast.Lambda)
BLOCKS = ("body", "orelse", "finalbody")
"""The fields in which a statement or a clause holds statements."""


class PositionKeepingTransformer(ast.NodeTransformer):
    """Gives each new expression the position of the one that it replaces, for tracebacks."""

    def visit(self, node: ast.AST) -> Any:
        new = super().visit(node)
        return ast.copy_location(new, node) if isinstance(node, ast.expr) and hasattr(node, "lineno") else new


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """`nodes` and their descendants, without the bodies of inner functions and classes."""
    for node in nodes:
        yield node
        children = ast.iter_child_nodes(node)
        if isinstance(node, SCOPES):
            body = node.body if isinstance(node.body, list) else [node.body]
            children = (child for child in children if child not in body)
        elif isinstance(node, ast.comprehension):
            children = iter([node.iter, *node.ifs])
        yield from in_scope(children)


def block_holders(node: ast.stmt) -> list[Any]:
    """`node` and its clauses, if it is a compound statement that opens no scope."""
    is_compound = hasattr(node, "body") or isinstance(node, ast.Match)
    if not is_compound or isinstance(node, SCOPES):
        return []
    return [node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())]


def bound_names(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables that `nodes` assign or delete."""
    names: set[str | None] = set()
    for node in in_scope(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, (*DEFINITIONS, ast.ExceptHandler, ast.MatchAs, ast.MatchStar)):
            names.add(node.name)
        elif isinstance(node, ast.MatchMapping):
            names.add(node.rest)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
    return set(filter(None, names))


def read_names(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables whose values `nodes` may need."""
    names = set()
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            names.add(node.target.id)
    return names


def load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def assignment(names: Sequence[str], value: ast.expr) -> list[ast.stmt]:
    """One statement, or none if there are no names."""
    return [ast.Assign([ast.Name(name, ast.Store()) for name in names], value)] if names else []


def overload_call(name: str, *args: ast.expr) -> ast.expr:
    """A call of the function `name` of the `overloads` package."""
    return ast.Call(ast.Attribute(load(OVERLOADS), name, ast.Load()), list(args), [])


def parameters(names: Iterable[str] = ()) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def thunk(value: ast.expr) -> ast.expr:
    """A lambda that evaluates `value` later. Its unused parameter tells it from the user's own lambdas."""
    return ast.Lambda(ast.arguments([], [], ast.arg(f"{PREFIX}thunk"), [], [], None, []), value)


def definition(name: str, arguments: ast.arguments, body: list[ast.stmt]) -> ast.FunctionDef:
    return ast.FunctionDef(name, arguments, body or [ast.Pass()], [])  # type: ignore[call-arg, unused-ignore]


def at_line_of(statements: list[ast.stmt], origin: ast.AST) -> list[ast.stmt]:
    """`statements`, with the source position of `origin`, which tracebacks will show for them."""
    return [ast.copy_location(statement, origin) for statement in statements]
