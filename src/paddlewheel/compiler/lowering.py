"""The first step for every block, whether it is then compiled or interpreted."""

from __future__ import annotations

from paddlewheel.compiler.passes.canonicalization import canonicalize
from paddlewheel.ir.dims import are_known
from paddlewheel.ir.graph import Block
from paddlewheel.recording.interpreter import is_concrete
from paddlewheel.recording.replay import rebuild


def lower(block: Block) -> Block:
    """Decompose the composites whose sizes are known, and drop the views and copies that change nothing."""
    if not all(are_known(value.shape) for value in block.arguments):
        return canonicalize(block)  # it is lowered when its sizes are known
    if any(operation.op.decomposition and is_concrete(operation) for operation in block.operations):
        block = rebuild(block)
    return canonicalize(block)
