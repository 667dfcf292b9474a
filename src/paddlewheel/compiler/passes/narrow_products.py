"""Give a product or a window the narrow floats that its operands were widened from, if its kernel takes them.

It still sums in float32, in which products of narrow floats are exact. Its result stays float32, unless that
is only rounded and the kernel can do so itself. No type rule allows such an operation, so this pass is no set
of patterns, and the planner runs it last.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from paddlewheel.backend.common.interface import Backend
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, Operation, Value, extract
from paddlewheel.ops.casting import cast


def narrow_products(block: Block, backend: Backend) -> Block:
    originals: dict[Value, Value] = {}
    operations: list[Operation] = []
    rounded: set[Value] = set()
    for operation in block.operations:
        if not rounded.isdisjoint(operation.results):
            continue
        floats = [x for x in operation.operands if x.type.dtype is DType.FLOAT32]
        dtypes = {originals[x].type.dtype if x in originals else DType.FLOAT32 for x in floats}
        dtype = dtypes.pop() if len(dtypes) == 1 else DType.FLOAT32
        if _is_cast_to(operation, DType.FLOAT32) and operation.operands[0].type.dtype.is_narrow:
            originals[operation.results[0]] = operation.operands[0]
        elif dtype.is_narrow and operation.op.restride is not None:
            if (result := operation.results[0]).type.dtype is DType.FLOAT32:
                originals[result] = Value(result.type._replace(dtype=dtype))
                operations.append(replace(operation.reading(originals), results=(originals[result],)))
        elif dtype.is_narrow and backend.lowering_of(operation):
            forms = _narrow_forms(operation.reading(originals), dtype, block)
            operation = next((each for each in forms if backend.has_narrow_product(dtype, each)), operation)
            rounded.update(operation.results)
        operations.append(operation)
    return extract(operations, block.arguments, block.results) if originals else block


def _narrow_forms(operation: Operation, dtype: DType, block: Block) -> Iterator[Operation]:
    """First with the cast that follows it, if there is one; then without."""
    result = operation.results[0]
    users = block.consumers[result]
    if len(users) == 1 and _is_cast_to(users[0], dtype) and result not in block.results:
        yield replace(operation, results=users[0].results)
    yield operation


def _is_cast_to(operation: Operation, dtype: DType) -> bool:
    return operation.op is cast and operation.results[0].type.dtype is dtype
