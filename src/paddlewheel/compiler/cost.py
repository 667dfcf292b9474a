"""The cost model that decides between generated code and the interpreter."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import reduce

from paddlewheel.compiler.settings import settings
from paddlewheel.ir.dims import are_known, larger
from paddlewheel.ir.graph import Operation

_STEPS_PER_CALL = 4096  # what a NumPy call costs before its first element


def is_worth_compiling(operations: Iterable[Operation]) -> bool:
    """Whether generating code pays. Sizes decide, never timing or caches, so runs repeat bit for bit."""
    least, work = 0, 0
    for operation in operations:
        calls, steps = _work(operation)
        least += calls * _STEPS_PER_CALL
        work += calls * _STEPS_PER_CALL + steps
        if least >= settings.native_threshold:  # at any size, so a family needs no guard
            return True
    return work >= settings.native_threshold


def _work(operation: Operation) -> tuple[int, int]:
    """The interpreter's calls of NumPy, and the elementwise steps inside them."""
    op = operation.op
    if operation.regions:
        inner = [(0, 0), *(_work(each) for region in operation.regions for each in region.operations)]
        calls, steps = map(sum, zip(*inner))
        return calls * op.repeats, steps * op.repeats
    if not operation.operands and operation.results[0].constant is not None:
        return 0, 0
    if op.aliases:
        return op.calls - 1, _STEPS_PER_CALL // 4
    values = (*operation.operands, *operation.results)
    if not all(are_known(value.shape) for value in values):
        return op.calls, 0
    if op.cost is not None:
        return op.calls, op.cost(operation.results[0], *operation.args)
    return op.calls, reduce(larger, [math.prod(value.shape) for value in values], 0)
