"""What makes a block well formed."""

from __future__ import annotations

from collections.abc import Iterable

from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ir.graph import Block, Operation, Value, find, substitute
from paddlewheel.ir.printer import format_block
from paddlewheel.recording.recorder import Recorder
from paddlewheel.support.errors import PaddleError, PreconditionNotMet
from paddlewheel.tensor.tensor import Tensor, wrap_value


def verify(block: Block) -> None:
    """Check that each value is defined once, before its uses, with the type that its op gives."""
    defined: set[Value] = set()

    def fail(fault: str, operation: Operation | None = None) -> PreconditionNotMet:
        return PreconditionNotMet(
            f"malformed program: {fault}\n{format_block(block, {operation: '<-- here'})}"
        )

    def define(values: Iterable[Value], operation: Operation | None = None) -> None:
        for value in values:
            if value in defined:
                raise fail("a value is defined twice", operation)
            defined.add(value)

    define(block.arguments)
    for operation in block.operations:
        if not defined.issuperset(operation.uses):
            raise fail("a value is used before it is defined", operation)
        for region in operation.regions:
            verify(region)
        if fault := _type_fault(operation):
            raise fail(fault, operation)
        define(operation.results, operation)
    if not defined.issuperset(block.results):
        raise fail("a result is not defined")


def _type_fault(operation: Operation) -> str:
    recorder = Recorder()
    recorder.values.update(operation.uses)
    try:
        with recorder.active(grad_enabled=False, autocast=None):
            result = operation.op(*substitute(Value, wrap_value, operation.args))
    except PaddleError as error:
        return str(error)
    expected = find(Tensor, [result])
    if len(expected) != len(operation.results) or any(
        tensor.dtype is not value.type.dtype or shapes_differ(tensor.dims, value.shape)
        for tensor, value in zip(expected, operation.results)
    ):
        return f"the results should be {[tensor._data for tensor in expected]}"
    return ""
