"""Lowering `return`, `break` and `continue` to flags. A flag can depend on a tensor, and a jump cannot."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from paddlewheel.capture.rewrite.passes.syntax import PREFIX, RESULT, SCOPES, assignment, at_line_of, load

_RETURNED = f"{PREFIX}returned"


class _Flags(NamedTuple):
    """The names of the flags of the function, or of one loop."""

    skip: str
    """It is set when the rest of the body must not run."""
    stop: str | None = None
    """It is set when no further iteration must run. Only a loop with a `break` or a `return` has it."""


def lower_jumps(body: list[ast.stmt]) -> list[ast.stmt]:
    """A function's body with one `return`, at its end. A `for` that can stop ends in `if flag: break`."""
    lowered = _Lowering().block([*body, *at_line_of([ast.Return(None)], body[-1])], [_Flags(_RETURNED)])
    return [*_set([_Flags(_RETURNED)], False), *lowered, ast.Return(load(RESULT))]


class _Lowering:
    """Its methods take `enclosing`: the flags of the function, then those of each enclosing loop."""

    def __init__(self) -> None:
        self._numbers = count(1)

    def block(self, statements: list[ast.stmt], enclosing: list[_Flags]) -> list[ast.stmt]:
        lowered: list[ast.stmt] = []
        for position, statement in enumerate(statements):
            rest = statements[position + 1 :]
            if rest and isinstance(statement, ast.If) and any(_jumps([statement])):
                # What follows belongs to the one side that gets there, and then needs no flag.
                onward = [
                    side for side in (statement.body, statement.orelse) if not _never_falls_through(side)
                ]
                if len(onward) == 1:
                    onward[0] += rest
                    rest = []
            may_jump, is_last = any(_jumps([statement])), not rest or _never_falls_through([statement])
            lowered += self._statement(statement, enclosing)
            if may_jump and not is_last:
                lowered += self._unless_skipped(rest, enclosing, statement)
            if may_jump or is_last:
                break
        return lowered

    def _unless_skipped(
        self, rest: list[ast.stmt], enclosing: list[_Flags], origin: ast.AST
    ) -> list[ast.stmt]:
        """Each side sets the flags to what it knows them to be, so that they become constants again."""
        skip = enclosing[-1].skip
        onward = [*_set(enclosing, False), *self.block(rest, enclosing)]
        return at_line_of([ast.If(load(skip), assignment([skip], ast.Constant(True)), onward)], origin)

    def _statement(self, node: Any, enclosing: list[_Flags]) -> list[ast.stmt]:
        if isinstance(node, ast.Return):
            return at_line_of(
                [*assignment([RESULT], node.value or ast.Constant(None)), *_set(enclosing, True)], node
            )
        if isinstance(node, ast.Break):
            return at_line_of(_set(enclosing[-1:], True), node)
        if isinstance(node, ast.Continue):
            return at_line_of(assignment([enclosing[-1].skip], ast.Constant(True)), node)
        if isinstance(node, ast.While | ast.For):
            return self._loop(node, enclosing)
        if isinstance(node, ast.Try | ast.TryStar):
            may_jump = any(_jumps(node.body))
            node.body = self.block(node.body, enclosing)
            for handler in node.handlers:  # an exception cancels a jump that was under way
                handler.body = [
                    *_set(enclosing if may_jump else [], False),
                    *self.block(handler.body, enclosing),
                ]
            if may_jump and node.orelse:
                node.orelse = self._unless_skipped(node.orelse, enclosing, node)
            else:
                node.orelse = self.block(node.orelse, enclosing)
        elif isinstance(node, ast.If):
            node.body, node.orelse = self.block(node.body, enclosing), self.block(node.orelse, enclosing)
        elif isinstance(node, ast.With | ast.Match):
            for holder in node.cases if isinstance(node, ast.Match) else [node]:
                holder.body = self.block(holder.body, enclosing)
        return [node]

    def _loop(self, node: ast.While | ast.For, enclosing: list[_Flags]) -> list[ast.stmt]:
        kinds = set(map(type, _jumps(node.body)))
        is_endless, after, node.orelse = _is_endless(node), self.block(node.orelse, enclosing), []
        number = next(self._numbers)
        stop = f"{PREFIX}stop_{number}" if kinds - {ast.Continue} else None
        inside = [*enclosing, _Flags(f"{PREFIX}skip_{number}", stop)]
        changed = inside if ast.Return in kinds else inside[-1:] if kinds else []
        node.body = [*_set(changed, False), *self.block(node.body, inside)]
        if stop is None:
            return [node, *after]
        if isinstance(node, ast.While):
            test = ast.BoolOp(ast.And(), [ast.UnaryOp(ast.Not(), load(stop)), node.test])
            node.test = ast.copy_location(test, node.test)
        else:
            node.body.append(ast.If(load(stop), [ast.Break()], []))
        if is_endless:  # only a `return` ends it
            after = _set(enclosing, True)
        elif after:
            after = at_line_of([ast.If(load(stop), [], after)], node)
        return [*_set(inside[-1:], False), node, *after]


def _set(flags: list[_Flags], value: bool) -> list[ast.stmt]:
    return assignment([name for pair in flags for name in pair if name], ast.Constant(value))


def _jumps(nodes: list[Any]) -> Iterator[ast.stmt]:
    """The statements that jump out of `nodes`."""
    for node in nodes:
        if isinstance(node, ast.Return | ast.Break | ast.Continue):
            yield node
        elif isinstance(node, ast.While | ast.For):
            yield from (jump for jump in _jumps(node.body) if isinstance(jump, ast.Return))
            yield from _jumps(node.orelse)
        elif not isinstance(node, (*SCOPES, ast.expr)):
            yield from _jumps(list(ast.iter_child_nodes(node)))


def _never_falls_through(statements: list[ast.stmt]) -> bool:
    """Whether control surely does not get to the end of `statements`."""
    return any(
        isinstance(node, ast.Return | ast.Break | ast.Continue | ast.Raise)
        or (
            isinstance(node, ast.If) and _never_falls_through(node.body) and _never_falls_through(node.orelse)
        )
        or _is_endless(node)
        for node in statements
    )


def _is_endless(node: ast.stmt) -> bool:
    if not (isinstance(node, ast.While) and isinstance(node.test, ast.Constant) and node.test.value):
        return False
    return ast.Break not in map(type, _jumps(node.body))
