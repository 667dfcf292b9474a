"""Specialise a block to its argument types, lower it to primitives, and compute what is constant."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from paddlewheel.ir.dims import are_known
from paddlewheel.ir.graph import Array, Block, Literal, Operation, TensorType
from paddlewheel.ir.op import Effect, Op
from paddlewheel.ir.symbolic import computed_array
from paddlewheel.ops.creation.constants import constant, iota
from paddlewheel.recording.interpreter import bind_kernel, is_concrete
from paddlewheel.recording.recorder import Recorder
from paddlewheel.recording.replay import rebuild
from paddlewheel.support.errors import PaddleError
from paddlewheel.tensor.context import silenced

_LARGEST_FOLDED = 1024  # elements; a larger constant is cheaper to compute inside a fused loop than to store


def fold_constants(block: Block, types: Sequence[TensorType]) -> Block:
    """Folds while recording, so that a size computed from constants is known to the ops that follow."""
    return rebuild(block, types, recorder=FoldingRecorder(lowers=True))


class FoldingRecorder(Recorder):
    """Computes each small operation on constants as it is recorded, and records the result."""

    def _call(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        return super()._call(
            op, op.specialize_regions(fold_constants, *args) if op.specialize_regions else args
        )

    def emit(self, op: Op[..., Any], args: tuple[Any, ...], types: Any, effects: Effect = Effect.NONE) -> Any:
        result = super().emit(op, args, types, effects)
        operation = self.operations[-1]
        if isinstance(types, TensorType) and _is_foldable(operation):
            with suppress(PaddleError):  # it is raised if and when the operation runs
                operands = (x.constant for x in operation.operands)
                array = computed_array(types.dims, _fold, bind_kernel(operation), *operands)  # type: ignore[arg-type]
                return super().emit(constant, (Literal(array),), types)
        return result


def _fold(kernel: Callable[..., Array], *operands: Array) -> Array:
    return silenced().run(kernel, *operands).copy()


def _is_foldable(operation: Operation) -> bool:
    (result,), op = operation.results, operation.op
    return (
        result.constant is None
        and all([operand.constant is not None for operand in operation.operands])  # noqa: C419
        and op.array_kernel is not None
        and op is not iota  # a fused loop has it for free, and folding would be repeated for each size
        and not (operation.effects or operation.regions)
        and (op.restride is None or op.aliases)  # a broadcast stays one
        and is_concrete(operation)
        and are_known(result.shape)
        and math.prod(result.shape) <= _LARGEST_FOLDED
    )
