"""A block that can be called on tensors, with the rules for what it may write and what it returns."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from paddlewheel.compiler.lowering import lower
from paddlewheel.ir.graph import Array, Block, Value
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.symbolic import deferred, signature, varies
from paddlewheel.runtime.driver import Driver
from paddlewheel.runtime.plan_cache import PlanCache
from paddlewheel.runtime.runner import Runner
from paddlewheel.runtime.specialization import Specializer
from paddlewheel.support import probes
from paddlewheel.support.probes import Event
from paddlewheel.tensor.devices import current_device
from paddlewheel.tensor.tensor import Tensor, storage_of, wrap


class Executable:
    """Runs `block`, whose last results are written in place into the arguments at the positions `updated`.

    The first `owned` results are the caller's to keep and to write. The others may share memory with
    anything; `owns` tells which do not. What depends on `stable` arguments alone is computed once. With
    `is_frozen`, those are the same unchanged tensors in every call, which spares checking them.
    `counts_writes` tells whether the updates add to `Storage.inplace_version`.

    One that is made while a family is planned has that family's symbols in its block. Each call then brings
    `sizes`, the signature that gives them their values.
    """

    def __init__(
        self,
        block: Block,
        stable: Collection[Value] = (),
        updated: Sequence[int] = (),
        owned: int | None = None,
        is_frozen: bool = False,
        counts_writes: bool = True,
        name: str = "a program",
    ) -> None:
        positions = range(len(block.arguments))
        weights = [index for index in positions if index not in updated and block.arguments[index] in stable]
        self._varying = sorted(set(positions) - set(weights)) if is_frozen else None
        must_own = [owned is None or index < owned for index in range(len(block.results))]
        self.block = lower(block)
        self._specializer = Specializer(self.block, weights, updated, self._varying, must_own, _DRIVER)
        self.owns = self._specializer.owns
        self._updated, self._counts_writes = updated, counts_writes
        self._only_read = [index for index in positions if index not in updated]
        self._plans = PlanCache(name, self._specializer.plan, inherits_symbols=varies(signature()))

    def __call__(self, tensors: Sequence[Tensor], sizes: tuple[Any, ...] = ()) -> list[Array]:
        if (probe := probes.active) and probe.wants(Event.OPERATOR):
            return probe.observe(Event.OPERATOR, "program", self, tensors, sizes)
        runner = self.runner(tensors, sizes)
        return self._run_and_update(runner, sizes, tensors) if self._updated else runner(tensors)

    def runner(self, tensors: Sequence[Tensor], sizes: tuple[Any, ...] = ()) -> Runner:
        """The plan for these tensors."""
        keyed = tensors if self._varying is None else [tensors[index] for index in self._varying]
        entries = [*sizes]
        for tensor in keyed:
            data = tensor._data
            entries.append((data.shape, data.strides, data.dtype, data.device))
        key = tuple(entries) if keyed else (*sizes, (current_device(),))
        return self._plans.get(key) or self._plans.find(key, (tensors, sizes))

    def bound(self) -> Runner:
        """This executable, with the `sizes` of the family that is being planned."""
        return deferred(_with_sizes, self, signature())

    def planned(self, tensors: Sequence[Tensor], layouts: Sequence[Layout]) -> Runner:
        """Its plan for known layouts, as a part of the plan that is being made. That spares a lookup."""
        runner = self._specializer.runner_for(self.block, tensors, layouts)
        return deferred(partial, self._run_and_update, runner, signature()) if self._updated else runner

    def _run_and_update(
        self, runner: Runner, sizes: tuple[Any, ...], tensors: Sequence[Tensor]
    ) -> list[Array]:
        written = {tensors[index]._storage or storage_of(tensors[index]) for index in self._updated}
        for index in self._only_read:
            if tensors[index]._storage in written:  # it must be read as it was
                copy = wrap(tensors[index]._data.copy())
                return self([*tensors[:index], copy, *tensors[index + 1 :]], sizes)
        results = runner(tensors)
        for storage in written:
            storage.mark_written(self._counts_writes)
        return results


def _with_sizes(executable: Executable, sizes: tuple[Any, ...]) -> Runner:
    return lambda tensors: executable(tensors, sizes)


_DRIVER = Driver(lambda block, stable: Executable(block, stable, owned=0, name="a segment").bound())
