"""Liveness analysis: which variables a branch or a loop must hand on.

The others are dead. They need not merge, so they may differ between paths in any way, and cost nothing.
"""

from __future__ import annotations

import ast

from paddlewheel.capture.rewrite.passes.syntax import (
    BLOCKS,
    SCOPES,
    block_holders,
    bound_names,
    in_scope,
    read_names,
)


def dead_variables(body: list[ast.stmt]) -> dict[ast.stmt, set[str]]:
    """For each `if` and loop in a body without jumps, what it assigns that is not read afterwards.

    For a loop, afterwards includes its later iterations.
    """
    closures = [node for node in in_scope(body) if isinstance(node, (*SCOPES, ast.GeneratorExp))]
    dead: dict[ast.stmt, set[str]] = {}

    def live_before(statements: list[ast.stmt], live: set[str], always: set[str]) -> set[str]:
        for node in reversed(statements):
            if isinstance(node, ast.If):
                dead[node] = bound_names([node]) - live - always
                sides = [live_before(side, live, always) for side in (node.body, node.orelse)]
                live = read_names([node.test]).union(*sides)
            elif isinstance(node, ast.While | ast.For):
                header = [node.test] if isinstance(node, ast.While) else [node.target]
                targets = bound_names(header) if isinstance(node, ast.For) else set()
                live = live | read_names(header) | (live_before(node.body, set(), always) - targets)
                live_before(node.body, live, always)
                dead[node] = bound_names([node]) - live - always
                live = live | read_names([node.iter] if isinstance(node, ast.For) else [])
            elif isinstance(node, ast.With):
                live = live_before(node.body, live, always) | read_names(node.items)
            elif isinstance(node, ast.Try | ast.TryStar | ast.Match):
                live = live | read_names([node])  # control can leave their blocks at any point
                for holder in block_holders(node):
                    for field in BLOCKS:
                        live_before(getattr(holder, field, []), live, always | live)
            else:
                live = (live - bound_names(getattr(node, "targets", []))) | read_names([node])
        return live

    live_before(body, set(), read_names(closures))
    return dead
