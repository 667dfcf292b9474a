"""Drop views and copies that change nothing, since each would end a fused loop."""

from __future__ import annotations

from dataclasses import replace

from paddlewheel.ir.dims import product
from paddlewheel.ir.graph import Block, Operation, Value
from paddlewheel.ops.casting import assign, cast
from paddlewheel.ops.shape.views import broadcast_to, detach, extract_slice, reshape_to, transpose


def remove_idle_views(block: Block) -> Block:
    renamed: dict[Value, Value] = {}
    kept: dict[object, Operation] = {}  # by first result
    for operation in block.operations:
        operation = operation.reading(renamed).with_regions(remove_idle_views)
        if operation.op in (reshape_to, transpose) and (earlier := kept.get(operation.args[0])):
            operation = _composed(earlier, operation)
        if _is_idle(operation):
            renamed[operation.results[0]] = operation.operands[0]
        else:
            kept[operation.results[0] if operation.results else operation] = operation
    return Block(block.arguments, tuple(kept.values()), tuple(renamed.get(x, x) for x in block.results))


def _composed(first: Operation, second: Operation) -> Operation:
    if first.op is not second.op:
        return second
    if first.unknowns and product(first.operands[0].shape) != product(first.results[0].shape):
        return second  # its sizes have yet to be checked
    source, attribute = first.args[0], second.args[1]
    return replace(
        second,
        args=(
            source,
            attribute if first.op is reshape_to else tuple(first.args[1][axis] for axis in attribute),
        ),
    )


def _is_idle(operation: Operation) -> bool:
    if len(operation.operands) != 1 or len(operation.results) != 1:
        return False
    if operation.operands[0].type != operation.results[0].type:
        return False
    if operation.op is transpose:
        rank = len(operation.args[1])
        return [axis % rank for axis in operation.args[1]] == list(range(rank))
    if operation.op is extract_slice:
        return set(operation.args[1]) <= {0} and set(operation.args[3]) <= {1}
    return operation.op in (assign, broadcast_to, cast, detach, reshape_to)
