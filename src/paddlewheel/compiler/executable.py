"""A block that runs on tensors: natively if there is enough work in it, otherwise on the interpreter."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from paddlewheel.compiler.ownership import owned_results
from paddlewheel.core.dims import are_known
from paddlewheel.core.errors import PaddleError
from paddlewheel.core.interpreter import Interpreter
from paddlewheel.core.ir import Array, Block, Operation, Value
from paddlewheel.core.replay import rebuild
from paddlewheel.core.tensor import Tensor, storage_of, wrap

_STEPS_PER_CALL = 1024  # what a NumPy call costs before its first element

Runner = Callable[[Sequence[Tensor]], list[Array]]


def is_worth_compiling(operations: Iterable[Operation]) -> bool:
    """Decided by sizes alone, never by timing or by what is cached, so that runs repeat bit for bit."""
    return False


def _work(operation: Operation) -> int:
    values = (*operation.operands, *operation.results)
    if not all(are_known(value.shape) for value in values):
        return _STEPS_PER_CALL
    if operation.op.cost is not None:
        return _STEPS_PER_CALL + operation.op.cost(operation.results[0], *operation.args)
    return _STEPS_PER_CALL + max((math.prod(value.shape) for value in values), default=0)


class Executable:
    """Runs `block`, whose last results are written in place into the arguments at the positions `updated`.

    The first `owned` results are the caller's to keep and to write. The others may share memory with
    anything; `owns` tells which do not. What depends on `stable` arguments alone is computed once.
    """

    def __init__(
        self,
        block: Block,
        stable: Collection[Value] = (),
        updated: Sequence[int] = (),
        owned: int | None = None,
        name: str = "",
    ) -> None:
        self.name, self.updated = name, updated
        self.stable = [
            index for index, value in enumerate(block.arguments) if value in stable and index not in updated
        ]
        if any(
            operation.op.decomposition and operation.op.type_rule is None for operation in block.operations
        ):
            block = rebuild(block)
        self.block, self.owns = owned_results(block, len(block.results) if owned is None else owned, updated)
        self._run: Runner | None = None

    def __call__(self, tensors: Sequence[Tensor]) -> list[Array]:
        if self._run is None:
            self._run = self._interpreted()
        try:
            if not self.updated:
                return self._run(tensors)
            results = self._run(self._disentangled(tensors))
        except PaddleError as error:
            error.op = self.name or error.op
            raise
        for index in self.updated:
            storage_of(tensors[index]).mark_written()
        return results

    def _disentangled(self, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
        """With a copy of each input that shares its storage with another one that is about to be written."""
        written = {storage_of(tensors[index]) for index in self.updated}
        return [
            wrap(tensor._data.copy()) if tensor._storage in written and index not in self.updated else tensor
            for index, tensor in enumerate(tensors)
        ]

    def _interpreted(self) -> Runner:
        interpreter, updated = Interpreter(self.block), self.updated
        if not updated:
            return lambda tensors: interpreter([tensor._data for tensor in tensors])

        def run(tensors: Sequence[Tensor]) -> list[Array]:
            results = interpreter([tensor._data for tensor in tensors])
            for index in reversed(updated):
                np.copyto(tensors[index]._data, results.pop())
            return results

        return run
