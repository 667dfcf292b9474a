"""Give a product the narrow floats that its operands were widened from, where the hardware multiplies those.

The result stays float32, in which products of narrow floats are exact. No type rule allows such an operation,
so this pass is no set of patterns, and the planner runs it last.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from paddlewheel.backend.common.interface import Backend
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, Operation, Value, extract
from paddlewheel.ops.casting import cast
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.nn.convolution import convolve, convolve_transposed, correlate

_PRODUCTS = (matrix_product, convolve, convolve_transposed, correlate)


def narrow_products(block: Block, backend: Backend) -> Block:
    originals: dict[Value, Value] = {}
    operations = [each for operation in block.operations for each in _narrowed(operation, originals, backend)]
    return extract(operations, block.arguments, block.results) if originals else block


def _narrowed(operation: Operation, originals: dict[Value, Value], backend: Backend) -> Iterator[Operation]:
    op, operands, results = operation.op, operation.operands, operation.results
    if operands and results and results[0].type.dtype is DType.FLOAT32:
        dtypes = {originals[x].type.dtype if x in originals else DType.FLOAT32 for x in operands}
        dtype = dtypes.pop() if len(dtypes) == 1 else DType.FLOAT32
        if op is cast and operands[0].type.dtype.is_narrow:
            originals[results[0]] = operands[0]
        elif dtype.is_narrow and op.restride is not None:
            originals[results[0]] = Value(results[0].type._replace(dtype=dtype))
            yield replace(operation.reading(originals), results=(originals[results[0]],))
        elif dtype.is_narrow and op in _PRODUCTS and backend.has_narrow_product(dtype, operation):
            narrow = operation.reading(originals)
            operation = narrow if backend.lowering_of(narrow) else operation
    yield operation
