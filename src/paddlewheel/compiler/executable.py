"""A block that runs on tensors: natively if there is enough work in it, otherwise on the interpreter."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from paddlewheel.compiler.backends import backend_for
from paddlewheel.compiler.gpu_runs import cut_on_gpu, on_gpu
from paddlewheel.compiler.ownership import owned_results
from paddlewheel.compiler.passes.idle_views import remove_idle_views
from paddlewheel.compiler.segments import reveals_size, segments
from paddlewheel.compiler.settings import settings
from paddlewheel.core.caching import cached_property
from paddlewheel.core.devices import CPU, GPU, common_device, current_device, on_device, placement
from paddlewheel.core.dims import are_known, shapes_differ
from paddlewheel.core.errors import BadData, InvalidArgument, PaddleError
from paddlewheel.core.forks import collector_paused
from paddlewheel.core.interpreter import Interpreter, is_concrete
from paddlewheel.core.ir import Array, Block, Operation, TensorType, Value
from paddlewheel.core.replay import rebuild
from paddlewheel.core.tensor import Tensor, storage_of, wrap

if TYPE_CHECKING:
    from paddlewheel.compiler.general import GeneralBlock

_STEPS_PER_CALL = 4096  # what a NumPy call costs before its first element
_SIGNATURES = 64
_SIGNATURE = attrgetter("_data.shape", "_data.strides", "_data.dtype", "_data.device")

Runner = Callable[[Sequence[Tensor]], list[Array]]


def is_worth_compiling(operations: Iterable[Operation]) -> bool:
    """Decided by sizes alone, never by timing or by what is cached, so that runs repeat bit for bit."""
    return sum(map(_work, operations)) >= settings.native_threshold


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
    return _STEPS_PER_CALL + max((math.prod(value.shape) for value in values), default=0)


class Executable:
    """Runs `block`, whose last results are written in place into the arguments at the positions `updated`.

    The first `owned` results are the caller's to keep and to write. The others may share memory with
    anything; `owns` tells which do not. What depends on `stable` arguments alone is computed once. With
    `is_frozen`, those are the same unchanged tensors in every call, which spares checking them. With
    `is_typed`, the caller has checked all dtypes, shapes and devices.
    """

    counts_writes = True
    """Whether the updates add to `Storage.inplace_version`."""

    def __init__(
        self,
        block: Block,
        stable: Collection[Value] = (),
        updated: Sequence[int] = (),
        owned: int | None = None,
        is_frozen: bool = False,
        is_typed: bool = False,
    ) -> None:
        self.updated, self._is_frozen = updated, is_frozen
        self._only_read = [index for index in range(len(block.arguments)) if index not in updated]
        self._signature = attrgetter("_data.strides") if is_typed else _SIGNATURE
        self.stable = [i for i, value in enumerate(block.arguments) if value in stable and i not in updated]
        if any(operation.op.decomposition and is_concrete(operation) for operation in block.operations):
            block = rebuild(block)
        self.block = block = remove_idle_views(block)
        block, self.owns = owned_results(
            block, [owned is None or i < owned for i in range(len(block.results))], updated
        )
        frozen = set(self.stable if is_frozen else ())
        self._varying = [index for index in range(len(block.arguments)) if index not in frozen]
        self._runners: dict[object, Runner] = {}
        is_small = all(map(is_concrete, block.operations)) and not is_worth_compiling(block.operations)
        self._small = self._updating(_interpreted(block)) if is_small else None

    def __call__(self, tensors: Sequence[Tensor]) -> list[Array]:
        # Not stored, since a cycle would keep dropped plans in memory.
        run = self._small if self._small and placement.gpu is None else self._run_specialised
        if not self.updated:
            return run(tensors)
        written = {tensors[index]._storage or storage_of(tensors[index]) for index in self.updated}
        for index in self._only_read:
            if tensors[index]._storage in written:  # it must be read as it was
                tensors = [*tensors[:index], wrap(tensors[index]._data.copy()), *tensors[index + 1 :]]
        results = run(tensors)
        for storage in written:
            storage.mark_written(self.counts_writes)
        return results

    def _run_specialised(self, tensors: Sequence[Tensor]) -> list[Array]:
        varying = [tensors[index] for index in self._varying] if self._is_frozen else tensors
        key = tuple(map(self._signature, varying)) or current_device()
        runner = self._runners.get(key)
        if runner is None:
            if len(self._runners) >= _SIGNATURES:
                self._runners.clear()
            runner = self._runners[key] = self._specialise(tensors)
        try:
            return runner(tensors)
        except BadData:
            pass
        # This raises the op's own error, with the value at fault.
        Interpreter(self.block)([on_device(tensor._data, CPU) for tensor in tensors])
        raise InvalidArgument("an index is out of range, or an integer is divided by zero")

    @cached_property
    def _general(self) -> GeneralBlock | None:
        from paddlewheel.compiler.general import GeneralBlock

        if not all(are_known(value.shape) for value in self.block.arguments):
            with suppress(PaddleError):  # a composite needs its sizes
                return GeneralBlock(self.block, self.stable)
        return None

    def _specialise(self, tensors: Sequence[Tensor]) -> Runner:
        for tensor, value in zip(tensors, self.block.arguments, strict=True):
            if tensor._data.dtype != value.dtype or shapes_differ(tensor.dims, value.shape):
                given = f"{tensor._data.dtype}{list(tensor.dims)}"
                raise InvalidArgument(f"got {given} in place of {value.dtype}{list(value.shape)}")
        if common_device(tensor._data for tensor in tensors) == CPU:
            return self._small or self._compile(tensors, CPU)
        return on_gpu(partial(self._compile, device=GPU), tensors, self.updated)

    @collector_paused()  # many objects and few cycles: collecting would take a third of the time
    def _compile(self, tensors: Sequence[Tensor], device: str) -> Runner:
        from paddlewheel.compiler.pipeline import prepare_for_kernels, simplify

        def pays(block: Block) -> bool:
            return device == GPU or is_worth_compiling(block.operations)

        arrays = [tensor._data for tensor in tensors]
        types = [TensorType.of(array) for array in arrays]
        if self._general and (block := self._general.sized(types)) and pays(block):
            block, _ = owned_results(block, self.owns, self.updated)
            plan = self._general.plan(block, arrays, self.updated, backend_for(device), _region_runner)
        elif (is_cut := _is_cut(block := simplify(self.block, types))) or not pays(block):
            block, _ = owned_results(block, self.owns, self.updated)
            return self._updating(self._segmented(block) if is_cut else _interpreted(block))
        else:
            from paddlewheel.compiler.plan import Plan

            block, _ = owned_results(prepare_for_kernels(block, self.stable), self.owns, self.updated)
            plan = Plan(block, arrays, self.stable, self.updated, backend_for(device), _region_runner)
        return plan.frozen(tensors, self._varying) if self._is_frozen else plan

    def _segmented(self, block: Block) -> Runner:
        stable = {block.arguments[index] for index in self.stable}
        parts: list[tuple[Block, Runner]] = [
            (part, _cut(part) if _is_cut(part) else Executable(part, stable, owned=0))
            for part in segments(block)
        ]
        last_read = {
            value: part for part, _ in parts for value in part.arguments if value not in block.results
        }

        def run(tensors: Sequence[Tensor]) -> list[Array]:
            known = dict(zip(block.arguments, tensors))
            for part, runner in parts:
                inputs = [
                    known.pop(value) if last_read.get(value) is part else known[value]
                    for value in part.arguments
                ]
                known.update(zip(part.results, map(wrap, runner(inputs))))
            return [known[value]._data for value in block.results]

        return run

    def _updating(self, runner: Runner) -> Runner:
        updated = self.updated

        def run(tensors: Sequence[Tensor]) -> list[Array]:
            results = runner(tensors)
            for index in reversed(updated):
                np.copyto(tensors[index]._data, results.pop())
            return results

        return run if updated else runner


def _region_runner(region: Block) -> Callable[[Sequence[Array]], list[Array]]:
    """For a branch or a loop that Python has to drive, because sizes change inside it."""
    executable = Executable(region, owned=0)
    # Cut before specialising: a stack has another size in each turn, and only the cuts need to see it.
    run = executable._segmented(executable.block) if _is_cut(executable.block) else executable
    return lambda arrays: run([wrap(array) for array in arrays])


def _interpreted(block: Block) -> Runner:
    return Interpreter(block, _region_runner).on_tensors


def _is_cut(block: Block) -> bool:
    return any(map(reveals_size, block.operations))


def _cut(part: Block) -> Runner:
    """For one operation that reveals a size."""
    on_cpu, elsewhere = _interpreted(part), cache(partial(cut_on_gpu, part, _region_runner))

    def run(tensors: Sequence[Tensor]) -> list[Array]:
        is_on_cpu = placement.gpu is None or common_device(tensor._data for tensor in tensors) == CPU
        return on_cpu(tensors) if is_on_cpu else elsewhere()(tensors)

    return run
