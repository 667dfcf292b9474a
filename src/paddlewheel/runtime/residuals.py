"""What a forward pass keeps for its backward pass, and what the backward pass computes again."""

from __future__ import annotations

from paddlewheel.ir.graph import Block, Value
from paddlewheel.ops.casting import cast
from paddlewheel.ops.indexing.take_put import take


def worth_saving(forward: Block) -> set[Value]:
    """The values that the forward pass has to put in memory anyway.

    The others are views, widened copies of narrow floats, or elementwise results and lookups that only exist
    inside a fused loop. Computing those again in the backward pass is cheaper than storing and loading them.
    """
    stored = {*forward.arguments, *forward.results}
    needed_whole = set(forward.results)
    for operation in reversed(forward.operations):
        op = operation.op
        is_widening = op is cast and operation.operands[0].type.dtype.is_narrow
        if op.restride is not None or is_widening:
            if operation.results[0] in needed_whole and operation.results[0] not in stored:
                needed_whole.add(operation.operands[0])
        elif op.scalar_form is not None or op is take:
            stored.update(needed_whole.intersection(operation.results))
            if op is take:
                needed_whole.add(operation.operands[0])
        elif operation.operands or operation.effects:
            stored.update(operation.results)
            if op.reduces_with is None:
                needed_whole.update(operation.uses)
    return stored
