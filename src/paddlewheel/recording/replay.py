"""Running a block's operations through dispatch again: the way to inline, lower and specialise it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from paddlewheel.ir.dims import Dim, Extent
from paddlewheel.ir.graph import Block, Operation, TensorType, Value, find, substitute
from paddlewheel.recording.recorder import Recorder
from paddlewheel.tensor.autocast import without_autocast
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor, item_of

Rewrite = Callable[[Operation, tuple[Any, ...]], Any]


def _unchanged(operation: Operation, args: tuple[Any, ...]) -> Any:
    return operation.op(*args)


@without_autocast
def replay(block: Block, inputs: Sequence[Tensor], rewrite: Rewrite = _unchanged) -> list[Tensor]:
    """Call the block on `inputs`, in whatever mode is on. `rewrite` stands in for each operation's call."""
    tensors = dict(zip(block.arguments, inputs))
    recorder = context.recorder or Recorder()
    outer = recorder.origin
    try:
        for operation in block.operations:
            recorder.origin = outer or operation.origin
            result = rewrite(operation, arguments_of(operation, tensors))
            tensors.update(zip(operation.results, find(Tensor, [result])))
    finally:
        recorder.origin = outer
    return [tensors[value] for value in block.results]


def arguments_of(operation: Operation, tensors: Mapping[Value, Tensor]) -> tuple[Any, ...]:
    """The operation's arguments, with tensors for its values and their sizes for its unknowns."""

    def resolve(leaf: Dim) -> Extent:
        value, index = leaf.operands
        return tensors[value].dims[index] if leaf.function == "size" else item_of(tensors[value], index)

    args = operation.args
    if operation.unknowns:
        args = substitute(Dim, lambda dim: dim.evaluate(resolve), args)
    return substitute(Value, tensors.__getitem__, args)


def rebuild(
    block: Block,
    types: Sequence[TensorType] | None = None,
    rewrite: Rewrite = _unchanged,
    recorder: Recorder | None = None,
) -> Block:
    """The block in primitives and without dead code, for arguments of `types` if those are given."""
    recorder = recorder or Recorder(lowers=True)
    with recorder.active(grad_enabled=False):
        inputs = [recorder.argument(type) for type in types or [value.type for value in block.arguments]]
        return recorder.block(inputs, replay(block, inputs, rewrite))
