"""Fold per-channel scales and shifts, such as a batch norm's at inference, into a convolution's filter."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from paddlewheel.ir.dims import product
from paddlewheel.ir.graph import Block, Operation, Value
from paddlewheel.ops.math.arithmetic import add, multiply, subtract
from paddlewheel.ops.nn.convolution import convolve
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.recording.replay import rebuild
from paddlewheel.tensor.tensor import Tensor


class _Affine(NamedTuple):
    """`convolve(*args) + shift`."""

    args: tuple[Any, ...]
    shift: Tensor | None = None

    def then(self, operation: Operation, term: Tensor) -> _Affine:
        if operation.op is not multiply:
            term = -term if operation.op is subtract else term
            return self._replace(shift=term if self.shift is None else self.shift + term)
        x, filter, *attributes = self.args
        per_output = reshape_to(term, (product(term.dims),) + (1,) * (filter.ndim - 1))
        return _Affine(
            (x, filter * per_output, *attributes), None if self.shift is None else self.shift * term
        )

    def record(self) -> Tensor:
        out = convolve(*self.args)
        return out if self.shift is None else out + self.shift


def fold_batch_norms(block: Block, stable: Sequence[int]) -> Block:
    """Only where filter and terms depend on `stable` arguments alone, so that the new filter is kept."""
    links = _links(block, stable)
    if not any(operation.op is multiply for operation in links):
        return block
    folded: dict[Value, _Affine] = {}

    def rewrite(operation: Operation, args: tuple[Any, ...]) -> Any:
        if operation.op is convolve:
            affine = _Affine(args)
        elif operation in links:
            side = links[operation]
            affine = folded[operation.operands[side]].then(operation, args[1 - side])
        else:
            return operation.op(*args)
        folded[operation.results[0]] = affine
        return affine.record()  # all but the last in a chain are dead code

    return rebuild(block, rewrite=rewrite)


def _links(block: Block, stable: Sequence[int]) -> dict[Operation, int]:
    """The operations that continue a chain from a convolution, and which of their operands does."""
    settled = {block.arguments[index] for index in stable}
    chained: set[Value] = set()
    links = {}
    for operation in block.operations:
        if not operation.effects and settled.issuperset(operation.uses):
            settled.update(operation.results)
        elif operation.op is convolve and operation.operands[1] in settled:
            chained.update(operation.results)
        elif operation.op in (add, subtract, multiply):
            for side in (0,) if operation.op is subtract else (0, 1):
                value, term = operation.operands[side], operation.operands[1 - side]
                only_use = len(block.consumers[value]) == 1 and value not in block.results
                if value in chained and only_use and term in settled and _is_per_channel(term, value):
                    links[operation] = side
                    chained.update(operation.results)
    return links


def _is_per_channel(term: Value, value: Value) -> bool:
    shape = (1,) * (len(value.shape) - len(term.shape)) + term.shape
    return (
        len(shape) == len(value.shape)
        and set(shape[:1] + shape[2:]) == {1}
        and shape[1] in (1, value.shape[1])
    )
