"""Mixed precision for a program that was recorded in float32."""

from __future__ import annotations

from collections.abc import Callable

from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Operation, Value, find, substitute
from paddlewheel.recording.program import ProgramRecorder
from paddlewheel.tensor.autocast import CastPolicy
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.tensor import Tensor, wrap_value

_PRODUCTS = frozenset({"matrix_product", "convolve", "convolve_transposed", "correlate"})
"""What the gradients of products and convolutions consist of. The rest of a backward pass stays float32."""


def narrow_program(
    program: ProgramRecorder, policy: CastPolicy, may_narrow: Callable[[Operation], bool]
) -> None:
    """Have the operations that `may_narrow` allows compute in the dtype that `policy` gives them.

    Each value keeps its dtype, so that users can still fetch it and later operations can read it: it becomes
    a cast of the narrow result. Narrow operations read that result itself, so most of those casts never run.
    """
    operations, training = list(program.operations), program.training
    narrower = _Narrower(program, policy)
    program.operations.clear()
    try:
        with program.active(grad_enabled=False, autocast=None):
            for operation in operations:
                program.training, program.origin = operation.trains, operation.origin
                narrower.record(operation, may_narrow(operation))
    except BaseException:
        program.operations[:] = operations
        raise
    finally:
        program.training, program.origin = training, ""
        program.edits += 1


class _Narrower:
    def __init__(self, program: ProgramRecorder, policy: CastPolicy) -> None:
        self._program, self._policy = program, policy
        self._copies: dict[Value, Tensor] = {}
        """The narrow form of each float32 value that has one."""
        self._computed: set[Value] = set()
        """The float32 values that are casts of narrow results."""
        self._narrowed: set[Value] = set()
        """The operands of narrow operations of the forward pass, and their views."""
        self._weights = {capture.initial._data for capture in program.captures.values()}
        """Parameters and their views, which take the precision of what they meet."""

    def record(self, operation: Operation, may_narrow: bool) -> None:
        op = operation.op
        count = 1 if op.name in self._policy.norm_ops else len(operation.args)
        operands = [x for x in find(Value, operation.args[:count]) if x.type.dtype is DType.FLOAT32]
        for marked in (self._weights, self._narrowed):
            if op.aliases and operation.operands[0] in marked:
                marked.update(operation.results)
        if op is core_ops.cast and operation.results[0].type.dtype is self._policy.dtype:
            self._narrowed.update(operands)  # as for an earlier optimizer of the same program
        if not (operands and self._is_narrow(operation, operands, may_narrow)):
            self._program.operations.append(operation)
            return
        if not operation.trains:
            self._narrowed.update(operands)
        args = substitute(Value, self._copy, operation.args[:count])
        results = find(Tensor, [op(*args, *substitute(Value, wrap_value, operation.args[count:]))])
        for value, result in zip(operation.results, results, strict=True):
            if result.dtype is not value.type.dtype:
                self._copies[value] = result
                self._computed.add(value)
            self._program.operations.append(
                Operation(core_ops.cast, (result._data, value.type.dtype), (value,), trains=operation.trains)
            )

    def _is_narrow(self, operation: Operation, operands: list[Value], may_narrow: bool) -> bool:
        op, policy = operation.op, self._policy
        if operation.trains:
            return op.name in _PRODUCTS and not self._narrowed.isdisjoint(operands)
        if not may_narrow or operation.regions or op.name in policy.exempt_ops:
            return False
        if op.name in policy.narrow_ops:
            return True
        if not all(x.shape for x in operands):  # a Python number was recorded so, and may not fit
            return False
        wide = [wrap_value(x) for x in operands if x not in self._computed and x not in self._weights]
        if (target := policy.target(op.name, wide)) is None:
            return not self._computed.isdisjoint(operands)
        return target is policy.dtype and not op.aliases

    def _copy(self, value: Value) -> Tensor:
        if value.type.dtype is DType.FLOAT32 and value not in self._copies:
            self._copies[value] = core_ops.cast(wrap_value(value), self._policy.dtype)
        return self._copies[value] if value in self._copies else wrap_value(value)
