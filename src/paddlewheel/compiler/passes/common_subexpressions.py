"""Common subexpression elimination: of equal operations without effects, only the first stays."""

from __future__ import annotations

from paddlewheel.ir.graph import Block, Operation, Value, freeze


def merge_common_subexpressions(block: Block) -> Block:
    first: dict[object, Operation] = {}
    renamed: dict[Value, Value] = {}
    kept = []
    for operation in block.operations:
        operation = operation.reading(renamed).with_regions(merge_common_subexpressions)
        earlier = (
            operation
            if operation.effects
            else first.setdefault((operation.op, freeze(operation.args)), operation)
        )
        if earlier is operation:
            kept.append(operation)
        else:
            renamed.update(zip(operation.results, earlier.results))
    return Block(block.arguments, tuple(kept), tuple(renamed.get(value, value) for value in block.results))
