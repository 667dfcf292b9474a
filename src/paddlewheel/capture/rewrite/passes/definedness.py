"""A flag beside each variable that a branch or a loop may leave unset, which is checked where it is read.

A graph holds some value for such a variable on every path. The flags are ordinary variables, so they come
to depend on tensors just as the variables do.
"""

from __future__ import annotations

import ast
from typing import Any

from paddlewheel.capture.rewrite.passes.syntax import (
    BLOCKS,
    PREFIX,
    assignment,
    at_line_of,
    block_holders,
    bound_names,
    in_scope,
    load,
    overload_call,
    read_names,
)


def add_defined_flags(body: list[ast.stmt], parameters: set[str]) -> list[ast.stmt]:
    """`body`, whose jumps are lowered already, with the flags, their updates and their checks."""
    flow = [node for node in in_scope(body) if isinstance(node, ast.If | ast.While | ast.For)]
    deleted = bound_names(node for node in in_scope(body) if isinstance(node, ast.Delete))
    reads = _ReadChecker({name for name in bound_names(flow) if not name.startswith(PREFIX)}, deleted)
    reads.block(body, parameters)
    flagged = reads.flagged
    return [
        *_set(flagged - parameters, False),
        *_set(flagged & parameters, True),
        *_with_flag_updates(body, flagged),
    ]


def _flag(name: str) -> str:
    return f"{PREFIX}has_{name}"


def _set(names: set[str], value: bool) -> list[ast.stmt]:
    return assignment(sorted(map(_flag, names)), ast.Constant(value))


def _targets(node: Any) -> set[str]:
    """What a compound statement or a clause assigns before its body."""
    if isinstance(node, ast.ExceptHandler):
        return {node.name} if node.name else set()
    headers = [getattr(node, field, None) for field in ("target", "test", "pattern")]
    return bound_names([*filter(None, headers), *getattr(node, "items", ())])


class _ReadChecker(ast.NodeTransformer):
    """Puts a check on each read of a variable that is not surely set by then."""

    def __init__(self, candidates: set[str], deleted: set[str]) -> None:
        self._candidates, self._deleted = candidates, deleted
        self._maybe_unset: set[str] = set()
        self.flagged: set[str] = set()

    def block(self, statements: list[ast.stmt], defined: set[str]) -> set[str]:
        """Rewrite `statements`. `defined` is surely set before them; returns what is surely set after."""
        nodes = statements.copy()
        statements.clear()
        for node in nodes:
            self._maybe_unset = self._candidates - (defined - self._deleted)
            if not block_holders(node):
                statements += self.generic_visit(ast.Module([node], [])).body  # type: ignore[attr-defined]
                defined = defined | bound_names([node])
                continue
            statements.append(node)
            for field in ("test", "iter", "subject"):
                if hasattr(node, field):
                    setattr(node, field, self.visit(getattr(node, field)))
            for item in getattr(node, "items", ()):
                self.visit(item)
            ends = [
                self.block(getattr(holder, field, []), defined | _targets(holder))
                for holder in block_holders(node)
                for field in BLOCKS
            ]
            if isinstance(node, ast.If):
                defined = ends[0] & ends[1]
            elif isinstance(node, ast.With):
                defined = ends[0]
        return defined

    def _checked(self, name: str, value: ast.expr) -> ast.expr:
        self.flagged.add(name)
        return ast.copy_location(
            overload_call("check_defined", load(_flag(name)), ast.Constant(name), value), value
        )

    def visit_Name(self, node: ast.Name) -> ast.expr:
        may_be_unset = isinstance(node.ctx, ast.Load) and node.id in self._maybe_unset
        return self._checked(node.id, node) if may_be_unset else node

    def visit_Lambda(self, node: Any) -> ast.expr:
        """Its body must stay as it was written, so what it reads is checked where it is defined."""
        for name in sorted(read_names([node]) & self._maybe_unset):
            node = self._checked(name, node)
        return node

    def visit_FunctionDef(self, node: ast.stmt) -> list[ast.stmt]:
        names = sorted(read_names([node]) & self._maybe_unset)
        return [
            *at_line_of([ast.Expr(self._checked(name, ast.Constant(None))) for name in names], node),
            node,
        ]

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef


def _with_flag_updates(statements: list[ast.stmt], flagged: set[str]) -> list[ast.stmt]:
    """`statements`, with a flag set after each assignment to its variable, and cleared after each `del`."""
    kept: list[ast.stmt] = []
    for node in statements:
        kept.append(node)
        for holder in block_holders(node):
            for field in filter(lambda field: hasattr(holder, field), BLOCKS):
                setattr(holder, field, _with_flag_updates(getattr(holder, field), flagged))
            if hasattr(holder, "body"):
                holder.body[:0] = at_line_of(_set(_targets(holder) & flagged, True), node)
        if not block_holders(node):
            kept += at_line_of(_set(bound_names([node]) & flagged, not isinstance(node, ast.Delete)), node)
    return kept
