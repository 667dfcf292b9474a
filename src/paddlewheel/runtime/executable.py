"""A block that can be called on tensors, with the rules for what it may write and what it returns."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from paddlewheel.compiler.lowering import lower
from paddlewheel.ir.graph import Array, Block, Value
from paddlewheel.recording.interpreter import Interpreter
from paddlewheel.runtime.driver import Driver
from paddlewheel.runtime.plan_cache import PlanCache
from paddlewheel.runtime.specialization import Specializer
from paddlewheel.support import probes
from paddlewheel.support.errors import BadData, InvalidArgument
from paddlewheel.support.probes import Event
from paddlewheel.tensor.devices import CPU, on_device
from paddlewheel.tensor.tensor import Tensor, storage_of, wrap


class Executable:
    """Runs `block`, whose last results are written in place into the arguments at the positions `updated`.

    The first `owned` results are the caller's to keep and to write. The others may share memory with
    anything; `owns` tells which do not. What depends on `stable` arguments alone is computed once. With
    `is_frozen`, those are the same unchanged tensors in every call, which spares checking them. With
    `is_typed`, the caller has checked all dtypes, shapes and devices. `counts_writes` tells whether the
    updates add to `Storage.inplace_version`.
    """

    def __init__(
        self,
        block: Block,
        stable: Collection[Value] = (),
        updated: Sequence[int] = (),
        owned: int | None = None,
        is_frozen: bool = False,
        is_typed: bool = False,
        counts_writes: bool = True,
    ) -> None:
        self._updated, self._counts_writes = updated, counts_writes
        positions = range(len(block.arguments))
        self._only_read = [index for index in positions if index not in updated]
        weights = [index for index in self._only_read if block.arguments[index] in stable]
        varying = sorted(set(positions) - set(weights)) if is_frozen else None
        must_own = [owned is None or index < owned for index in range(len(block.results))]
        self.block = lower(block)
        specializer = Specializer(self.block, weights, updated, varying, must_own, _DRIVER)
        self.owns = specializer.owns
        self.plans = PlanCache(specializer, varying, is_typed)

    def __call__(self, tensors: Sequence[Tensor]) -> list[Array]:
        if (probe := probes.active) and probe.wants(Event.OPERATOR):
            return probe.observe(Event.OPERATOR, "program", self, tensors)
        try:
            return self._run_and_update(tensors) if self._updated else self.plans.lookup(tensors)(tensors)
        except BadData:
            pass
        # A kernel only flags bad data. The interpreter raises the op's own error, with the value at fault.
        Interpreter(self.block)([on_device(tensor._data, CPU) for tensor in tensors])
        raise InvalidArgument("an index is out of range, or an integer is divided by zero")

    def _run_and_update(self, tensors: Sequence[Tensor]) -> list[Array]:
        written = {tensors[index]._storage or storage_of(tensors[index]) for index in self._updated}
        for index in self._only_read:
            if tensors[index]._storage in written:  # it must be read as it was
                tensors = [*tensors[:index], wrap(tensors[index]._data.copy()), *tensors[index + 1 :]]
        results = self.plans.lookup(tensors)(tensors)
        for storage in written:
            storage.mark_written(self._counts_writes)
        return results


_DRIVER = Driver(partial(Executable, owned=0))
