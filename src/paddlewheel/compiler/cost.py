"""The cost model that decides between generated code and the interpreter."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import reduce

from paddlewheel.compiler.settings import settings
from paddlewheel.ir.dims import are_known, larger
from paddlewheel.ir.graph import Operation
from paddlewheel.ir.symbolic import varies

_STEPS_PER_CALL = 4096  # what a NumPy call costs before its first element


def is_worth_compiling(operations: Iterable[Operation]) -> bool:
    """Whether generating code pays. Sizes decide, never timing or caches, so runs repeat bit for bit."""
    work = [*map(_work, operations)]
    at_any_size = sum(_STEPS_PER_CALL if varies(steps) else steps for steps in work)
    return at_any_size >= settings.native_threshold or sum(work) >= settings.native_threshold


def _work(operation: Operation) -> int:
    if operation.regions:
        once = sum(_work(inner) for region in operation.regions for inner in region.operations)
        return once * operation.op.repeats
    if operation.op.aliases or (not operation.operands and operation.results[0].constant is not None):
        return 0
    values = (*operation.operands, *operation.results)
    if not all(are_known(value.shape) for value in values):
        return _STEPS_PER_CALL
    if operation.op.cost is not None:
        return _STEPS_PER_CALL + operation.op.cost(operation.results[0], *operation.args)
    return _STEPS_PER_CALL + reduce(larger, [math.prod(value.shape) for value in values], 0)
