"""The cost model that decides between generated code and the interpreter."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import reduce

from paddlewheel.compiler.settings import settings
from paddlewheel.ir.dims import Dims, are_known, larger
from paddlewheel.ir.graph import Operation

_STEPS_PER_CALL = 4096  # what a NumPy call costs before its first element
_HANDFUL = 32  # elements
_PATIENCE = 4  # a program that has only handfuls is better off without the 70 ms that loading LLVM takes


def is_worth_compiling(operations: Sequence[Operation]) -> bool:
    """Whether generating code pays. Sizes decide, never timing or caches, so runs repeat bit for bit."""
    threshold, least, work = settings.native_threshold, 0, 0
    for operation in operations:
        calls, steps = _work(operation)
        least += calls * _STEPS_PER_CALL
        work += calls * _STEPS_PER_CALL + steps
        if least >= threshold * _PATIENCE:  # at any size, so a family needs no guard
            return True
    if least < threshold and work < threshold:
        return False
    shapes = [value.shape for each in operations for value in (*each.operands, *each.results)]
    return not threshold or not all(map(are_known, shapes)) or _most_elements(shapes) > _HANDFUL


def _most_elements(shapes: Iterable[Dims]) -> int:
    return reduce(larger, map(math.prod, shapes), 0)


def _work(operation: Operation) -> tuple[int, int]:
    """The interpreter's calls of NumPy, and the elementwise steps inside them."""
    op = operation.op
    if operation.regions:
        inner = [(0, 0), *(_work(each) for region in operation.regions for each in region.operations)]
        calls, steps = map(sum, zip(*inner))
        return calls * op.repeats, steps * op.repeats
    if not operation.operands and operation.results and operation.results[0].constant is not None:
        return 0, 0
    if op.aliases:
        return op.calls - 1, _STEPS_PER_CALL // 4
    values = (*operation.operands, *operation.results)
    if not all(are_known(value.shape) for value in values):
        return op.calls, 0
    if op.cost is not None:
        return op.calls, op.cost(operation.results[0], *operation.args)
    return op.calls, _most_elements([value.shape for value in values])
