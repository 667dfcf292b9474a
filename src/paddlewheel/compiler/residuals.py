"""What a forward pass keeps for its backward pass, and what the backward pass computes again."""

from __future__ import annotations

from paddlewheel.core.ir import Block, Value


def worth_saving(forward: Block) -> set[Value]:
    """The values that the forward pass has to put in memory anyway.

    The others are views, or elementwise results that only exist inside a fused loop. Computing those again
    inside the backward pass's loops is cheaper than storing and loading them.
    """
    stored = {*forward.arguments, *forward.results}
    needed_whole = set(forward.results)
    for operation in reversed(forward.operations):
        op = operation.op
        if op.restride is not None:
            if operation.results[0] in needed_whole and operation.results[0] not in stored:
                needed_whole.add(operation.operands[0])
        elif op.scalar_form is not None:
            stored.update(needed_whole.intersection(operation.results))
        elif operation.operands or operation.effects:
            stored.update(operation.results)
            if op.reduces_with is None:
                needed_whole.update(operation.uses)
    return stored
