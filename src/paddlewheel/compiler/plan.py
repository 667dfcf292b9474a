"""A block compiled for one set of shapes and strides, which may be symbolic."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Sequence
from functools import partial

from paddlewheel.backend.common.buffers import Buffer, BufferView, Role, bytes_of
from paddlewheel.backend.common.interface import Backend
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.schedule import Schedule
from paddlewheel.backend.common.steps import Step
from paddlewheel.compiler.hoisting import derived_from, hoistable
from paddlewheel.compiler.planner import Planner, RegionRunner
from paddlewheel.ir.graph import Array, Block
from paddlewheel.ir.guards import without_symbols
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.symbolic import deferred, example
from paddlewheel.tensor.tensor import Tensor, array_of, storage_of

_PROLOGUES_PER_STORAGE = 4


class Plan:
    """The launches that run a block on arrays with these `layouts`.

    Steps that depend on `stable` arguments alone, such as packing weights, form a prologue.
    """

    def __init__(
        self,
        block: Block,
        layouts: Sequence[Layout],
        stable: Sequence[int],
        updated: Sequence[int],
        backend: Backend,
        run_region: RegionRunner,
    ) -> None:
        given = [
            BufferView(Buffer(Role.ARGUMENT), x, value.type.dtype)
            for x, value in zip(layouts, block.arguments)
        ]
        planned = Planner(block, given, updated, backend, run_region)
        steps, launches = planned.steps, [step for step in planned.steps if isinstance(step, Launch)]
        self.has_launches, self.can_fail = bool(launches), any(launch.can_fail for launch in launches)
        # What depends on the sizes too would give each call a prologue of its own.
        pinned = [view.buffer for view in planned.results]
        pinned += [buffer for launch in launches if stable and launch.varies for buffer in launch.writes]
        weights = {given[index].buffer for index in stable}
        hoisted = derived_from(weights, hoistable(steps, weights, pinned)) if stable else {}
        is_unpacked = any(launch.unpacked in weights for launch in launches)
        if is_unpacked and _only_widen_biases(hoisted, [given[index] for index in stable]):
            hoisted = {}
        remaining = [step for step in steps if step not in hoisted]
        self._unpacked = stable if is_unpacked else ()
        self._prologue = None
        if hoisted:
            read_early, read_late = (
                {x for step in part for x in step.buffers} for part in (hoisted, remaining)
            )
            sources = [index for index in stable if given[index].buffer in read_early]
            written = dict.fromkeys(buffer for step in hoisted for buffer in step.writes)
            derived = [bytes_of(buffer) for buffer in written if buffer in read_late]
            for step in launches:
                step.provenance = example(step.provenance) if step in hoisted else step.provenance
            with without_symbols():
                schedule = backend.schedule(list(hoisted), [given[index] for index in sources], derived)
            self._prologue = _Prologue(schedule, sources)
            given += derived
        self._schedule = backend.schedule(remaining, given, planned.results)

    def runner(self) -> Callable[[Sequence[Tensor]], list[Array]]:
        if self._prologue is not None:
            return deferred(partial, self._prologue.run_before, self._schedule)
        if self._unpacked:
            return deferred(partial, _run_unpacked, self._unpacked, self._schedule)
        return deferred(getattr, self._schedule, "run_on_tensors")

    def frozen(
        self, tensors: Sequence[Tensor], varying: Sequence[int]
    ) -> Callable[[Sequence[Tensor]], list[Array]]:
        """The runner for calls that differ from this one only in the arguments at `varying`."""
        fixed = [*map(array_of, tensors), *(self._prologue.results(tensors, True) if self._prologue else ())]
        for index in varying:
            fixed[index] = None  # or the first input would be kept alive

        def run(schedule: Schedule, tensors: Sequence[Tensor]) -> list[Array]:
            arrays = fixed.copy()
            for index in varying:
                arrays[index] = tensors[index]._data
            return schedule.run(arrays)

        return deferred(partial, run, self._schedule)


def _only_widen_biases(hoisted: Collection[Step], weights: Sequence[BufferView]) -> bool:
    """That is not worth a prologue, which would keep `_run_unpacked` from freeing the packed weights."""
    read = {buffer for step in hoisted for buffer in step.buffers}
    return all(x.dtype.is_narrow and len(x.shape) == 1 for x in weights if x.buffer in read)


def _run_unpacked(weights: Sequence[int], schedule: Schedule, tensors: Sequence[Tensor]) -> list[Array]:
    """A language model alternates between prompts and single tokens, and must not hold its weights twice."""
    for index in weights:
        storage_of(tensors[index]).derived = None
    return schedule.run_on_tensors(tensors)


class _Prologue:
    """Its results stay with the storage of the arguments at `sources`, until one of them is written.

    They serve every plan with the same prologue, so a model packs its weights once, whatever its inputs.
    """

    def __init__(self, schedule: Schedule, sources: Sequence[int]) -> None:
        self._schedule, self._sources, self._key = schedule, sources, schedule.fingerprint()

    def run_before(self, schedule: Schedule, tensors: Sequence[Tensor]) -> list[Array]:
        return schedule.run([*map(array_of, tensors), *self.results(tensors)])

    def results(self, tensors: Sequence[Tensor], is_frozen: bool = False) -> list[Array]:
        """They are cached from their second use on. In training each has one, and is better freed at once."""
        arrays, versions = [], []
        for index in self._sources:
            storage = tensors[index]._storage or storage_of(tensors[index])
            if storage.exported:
                return self._schedule.run([tensors[index]._data for index in self._sources])
            arrays.append(tensors[index]._data)
            versions.append(storage.version)
        cache = storage.derived or {}
        seen, of_arrays, derived = cache.get(self._key, (None, (), None))
        is_current = seen == versions and all(map(operator.is_, of_arrays, arrays))
        if derived is None or not is_current:
            derived = self._schedule.run(arrays.copy())
            entry = versions, arrays, derived if is_current or is_frozen else None
            storage.derived = dict([*cache.items(), (self._key, entry)][-_PROLOGUES_PER_STORAGE:])
        return derived
