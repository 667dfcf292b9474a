"""A block compiled for one set of shapes and strides."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from paddlewheel.backend.common.buffers import Buffer, BufferView, Role
from paddlewheel.backend.common.interface import Backend
from paddlewheel.backend.common.schedule import Schedule
from paddlewheel.backend.common.steps import Step
from paddlewheel.compiler.hoisting import derived_from, hoistable
from paddlewheel.compiler.planner import Planner, RegionRunner
from paddlewheel.ir.dtypes import from_numpy
from paddlewheel.ir.graph import Array, Block
from paddlewheel.ir.layout import Layout
from paddlewheel.tensor.tensor import Tensor, array_of, storage_of

_PROLOGUES_PER_STORAGE = 4


def _argument_view(array: Array) -> BufferView:
    return BufferView(
        Buffer(Role.ARGUMENT), Layout(array.shape, array.strides, array.itemsize), from_numpy(array.dtype)
    )


class WeightPlan:
    """The steps for what depends on `stable` arguments alone. The plans for all input sizes share it."""

    def __init__(
        self,
        block: Block,
        examples: Sequence[Array],
        stable: Sequence[int],
        backend: Backend,
        run_region: RegionRunner,
    ) -> None:
        self.arguments = {index: _argument_view(examples[index]) for index in stable}
        planned = Planner(block, list(self.arguments.values()), (), backend, run_region)
        self.steps, self.results = planned.steps, planned.results
        self.prologues: dict[object, Schedule] = {}
        for view in (*self.arguments.values(), *self.results):
            view.buffer.shared = {}
        for buffer in (buffer for step in self.steps for buffer in step.writes):
            buffer.shared = {}


class Plan:
    """The launches that run a block on arrays with the shapes and strides of `examples`.

    Steps that depend on `stable` arguments alone, such as packing weights, form a prologue.
    Its results stay with those arguments' storage until one of them is written, and serve every plan with the
    same prologue: a model packs its weights once, whatever the sizes of its inputs.

    With `weight_plan`, the block takes that one's results as further arguments.
    """

    def __init__(
        self,
        block: Block,
        examples: Sequence[Array],
        stable: Sequence[int],
        updated: Sequence[int],
        backend: Backend,
        run_region: RegionRunner,
        weight_plan: WeightPlan | None = None,
    ) -> None:
        shared = weight_plan.arguments if weight_plan else {}
        arguments = [shared.get(index) or _argument_view(array) for index, array in enumerate(examples)]
        planned = Planner(
            block, arguments + (weight_plan.results if weight_plan else []), updated, backend, run_region
        )
        self._results = planned.results
        given, returned = [view.buffer for view in arguments], [view.buffer for view in planned.results]
        steps, pinned = planned.steps, returned
        if weight_plan:
            steps = weight_plan.steps + steps
            pinned = returned + [buffer for step in steps for buffer in step.writes if buffer.shared is None]
        sources = {given[index] for index in stable}
        hoisted = derived_from(sources, hoistable(steps, sources, pinned))
        remaining: list[Step] = [step for step in steps if step not in hoisted]
        read_by_hoisted = {buffer for step in hoisted for buffer in step.buffers}
        self._sources = [index for index in stable if given[index] in read_by_hoisted]
        if hoisted:
            read_by_remaining = {buffer for step in remaining for buffer in step.buffers}
            derived = list(
                dict.fromkeys(each for step in hoisted for each in step.writes if each in read_by_remaining)
            )
            prologues, key = weight_plan.prologues if weight_plan else {}, (*hoisted, *derived)
            if key not in prologues:
                prologues[key] = backend.schedule(
                    list(hoisted), [given[index] for index in self._sources], derived
                )
            self._prologue = prologues[key]
            given += derived
        self._schedule = backend.schedule(remaining, given, returned)

    def __call__(self, tensors: Sequence[Tensor]) -> list[Array]:
        arrays = [*map(array_of, tensors)]
        memories = self._schedule(arrays + self._derived(tensors) if self._sources else arrays)
        return [*map(self._schedule.view, memories, self._results)] if memories else memories

    def frozen(
        self, tensors: Sequence[Tensor], varying: Sequence[int]
    ) -> Callable[[Sequence[Tensor]], list[Array]]:
        """The plan for calls that differ from this one only in the arguments at `varying`."""
        fixed = [tensor._data for tensor in tensors] + (self._derived(tensors, True) if self._sources else [])
        for index in varying:
            fixed[index] = None  # or the first input would be kept alive

        def run(tensors: Sequence[Tensor]) -> list[Array]:
            arrays = fixed.copy()
            for index in varying:
                arrays[index] = tensors[index]._data
            return list(map(self._schedule.view, self._schedule(arrays), self._results))

        return run

    def _derived(self, tensors: Sequence[Tensor], is_frozen: bool = False) -> list[Array]:
        """The prologue's results, from the cache on the weights' storage if the weights are unchanged.

        They are cached from their second use on. In training each has one use, and is better freed at once.
        """
        sources = [tensors[index] for index in self._sources]
        arrays, storages = [source._data for source in sources], list(map(storage_of, sources))
        versions = [None if storage.exported else storage.version for storage in storages]
        if None in versions:
            return self._prologue(arrays)
        cache, key = storages[0].derived or {}, self._prologue.fingerprint
        seen, of_arrays, derived = cache.get(key, (None, (), None))
        is_current = seen == versions and all(map(operator.is_, of_arrays, arrays))
        if derived is None or not is_current:
            derived = self._prologue(arrays)
            entry = versions, arrays, derived if is_current or is_frozen else None
            storages[0].derived = dict([*cache.items(), (key, entry)][-_PROLOGUES_PER_STORAGE:])
        return derived
