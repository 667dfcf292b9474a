"""Where a back end has no kernel for `propagate`, its messages are stored, and scattered by `put`."""

from __future__ import annotations

from paddlewheel.backend.common.interface import Backend
from paddlewheel.compiler.patterns import PatternSet, Replacement, Rewriter, apply_patterns, pattern
from paddlewheel.ir.graph import Block, Operation
from paddlewheel.ops.indexing.propagation import propagate, through_messages


def store_messages(block: Block, backend: Backend) -> Block:
    @pattern(propagate)
    def expand(operation: Operation, rewriter: Rewriter) -> Replacement:
        if backend.lowering_of(operation):
            return None
        return rewriter.build(operation, through_messages, *operation.args)

    return apply_patterns(block, PatternSet(expand))
