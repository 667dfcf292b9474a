"""Replacing `return`, `break` and `continue` by flags, which can be tensors where jumps cannot."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from paddlewheel.capture.rewrite.syntax import PREFIX, SCOPES, assignment, load, placed

RESULT = f"{PREFIX}result"
_RETURNED = f"{PREFIX}returned"


class _Flags(NamedTuple):
    """Of the function or of one loop."""

    skip: str
    """The rest of the body is not to run."""
    stop: str | None = None
    """Nor is another turn."""


def without_jumps(body: list[ast.stmt]) -> list[ast.stmt]:
    """A function's body with one `return`, at its end. A `for` that can stop ends in `if flag: break`."""
    lowered = _Lowering().block([*body, *placed([ast.Return(None)], body[-1])], [_Flags(_RETURNED)])
    return [*_set([_Flags(_RETURNED)], False), *lowered, ast.Return(load(RESULT))]


class _Lowering:
    """Its methods take `around`: the flags of the function, then those of each enclosing loop."""

    def __init__(self) -> None:
        self._numbers = count(1)

    def block(self, statements: list[ast.stmt], around: list[_Flags]) -> list[ast.stmt]:
        lowered: list[ast.stmt] = []
        for place, statement in enumerate(statements):
            rest = statements[place + 1 :]
            if rest and isinstance(statement, ast.If) and any(_jumps([statement])):
                # What follows belongs to the one side that gets there, and then needs no flag.
                onward = [side for side in (statement.body, statement.orelse) if not _leaves(side)]
                if len(onward) == 1:
                    onward[0] += rest
                    rest = []
            may_jump, is_last = any(_jumps([statement])), not rest or _leaves([statement])
            lowered += self._statement(statement, around)
            if may_jump and not is_last:
                lowered += self._unless_skipped(rest, around, statement)
            if may_jump or is_last:
                break
        return lowered

    def _unless_skipped(self, rest: list[ast.stmt], around: list[_Flags], origin: ast.AST) -> list[ast.stmt]:
        """Each side sets the flags to what it knows them to be, so that they become constants again."""
        skip = around[-1].skip
        onward = [*_set(around, False), *self.block(rest, around)]
        return placed([ast.If(load(skip), assignment([skip], ast.Constant(True)), onward)], origin)

    def _statement(self, node: Any, around: list[_Flags]) -> list[ast.stmt]:
        if isinstance(node, ast.Return):
            return placed(
                [*assignment([RESULT], node.value or ast.Constant(None)), *_set(around, True)], node
            )
        if isinstance(node, ast.Break):
            return placed(_set(around[-1:], True), node)
        if isinstance(node, ast.Continue):
            return placed(assignment([around[-1].skip], ast.Constant(True)), node)
        if isinstance(node, ast.While | ast.For):
            return self._loop(node, around)
        if isinstance(node, ast.Try | ast.TryStar):
            may_jump = any(_jumps(node.body))
            node.body = self.block(node.body, around)
            for handler in node.handlers:  # an exception cancels a jump that was under way
                handler.body = [*_set(around if may_jump else [], False), *self.block(handler.body, around)]
            if may_jump and node.orelse:
                node.orelse = self._unless_skipped(node.orelse, around, node)
            else:
                node.orelse = self.block(node.orelse, around)
        elif isinstance(node, ast.If):
            node.body, node.orelse = self.block(node.body, around), self.block(node.orelse, around)
        elif isinstance(node, ast.With | ast.Match):
            for holder in node.cases if isinstance(node, ast.Match) else [node]:
                holder.body = self.block(holder.body, around)
        return [node]

    def _loop(self, node: ast.While | ast.For, around: list[_Flags]) -> list[ast.stmt]:
        kinds = set(map(type, _jumps(node.body)))
        is_endless, after, node.orelse = _is_endless(node), self.block(node.orelse, around), []
        number = next(self._numbers)
        stop = f"{PREFIX}stop_{number}" if kinds - {ast.Continue} else None
        inside = [*around, _Flags(f"{PREFIX}skip_{number}", stop)]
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
            after = _set(around, True)
        elif after:
            after = placed([ast.If(load(stop), [], after)], node)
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


def _leaves(statements: list[ast.stmt]) -> bool:
    """Whether control surely does not get to the end of `statements`."""
    return any(
        isinstance(node, ast.Return | ast.Break | ast.Continue | ast.Raise)
        or (isinstance(node, ast.If) and _leaves(node.body) and _leaves(node.orelse))
        or _is_endless(node)
        for node in statements
    )


def _is_endless(node: ast.stmt) -> bool:
    if not (isinstance(node, ast.While) and isinstance(node.test, ast.Constant) and node.test.value):
        return False
    return ast.Break not in map(type, _jumps(node.body))
