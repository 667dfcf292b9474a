"""Chooses how a block runs on given tensors: as a compiled plan, in segments, or on the interpreter."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddlewheel.compiler.cost import is_worth_compiling
from paddlewheel.compiler.ownership import owned_results
from paddlewheel.compiler.segments import needs_segmenting
from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ir.graph import Block, TensorType
from paddlewheel.ir.instances import at_sizes
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.symbolic import deferred, example, signature
from paddlewheel.recording.interpreter import Interpreter, is_concrete
from paddlewheel.runtime.backends import backend_for
from paddlewheel.runtime.driver import Driver
from paddlewheel.runtime.gpu import on_gpu
from paddlewheel.runtime.runner import Runner, with_updates
from paddlewheel.runtime.symbols import PlainSizes, SymbolicSizes
from paddlewheel.support.errors import BadData, InvalidArgument
from paddlewheel.support.forks import collector_paused
from paddlewheel.tensor.devices import CPU, GPU, common_device
from paddlewheel.tensor.tensor import Tensor, array_of


class Specializer:
    """`stable`, `updated` and `varying` are positions of arguments, as `Executable` describes them.

    The passes and the planner are imported on first use, since small programs never need them.
    """

    def __init__(
        self,
        block: Block,
        stable: Sequence[int],
        updated: Sequence[int],
        varying: Sequence[int] | None,
        must_own: Sequence[bool],
        driver: Driver,
    ) -> None:
        self._block, self._driver = block, driver
        self._stable, self._updated, self._varying = stable, updated, varying
        self.owns = owned_results(block, must_own, updated)[1]

    def plan(self, sizes: PlainSizes, call: tuple[Sequence[Tensor], tuple[Any, ...]]) -> Runner:
        """For the signature that `Executable` makes of a call's tensors, after the one that it inherits."""
        tensors, inherited = call
        block = self._block if isinstance(sizes, SymbolicSizes) else at_sizes(self._block, inherited)
        for tensor, value in zip(tensors, block.arguments, strict=True):
            if tensor._data.dtype != value.dtype or shapes_differ(tensor.dims, example(value.shape)):
                given = f"{tensor._data.dtype}{list(tensor.dims)}"
                raise InvalidArgument(f"got {given} in place of {value.dtype}{list(value.shape)}")
        layouts = [Layout(x.shape, x.strides, x.itemsize) for x in map(array_of, tensors)]
        keyed = range(len(tensors)) if self._varying is None else self._varying
        for entry, index in enumerate(keyed, len(inherited)):
            layouts[index] = sizes.layout(entry, layouts[index].itemsize, block.arguments[index].shape)
        if not keyed:
            sizes.fix(len(inherited))
        return self.runner_for(block, tensors, layouts)

    def runner_for(self, block: Block, tensors: Sequence[Tensor], layouts: Sequence[Layout]) -> Runner:
        """What runs the block on tensors that have these layouts, and the dtypes and devices of `tensors`."""
        if common_device(map(array_of, tensors)) != CPU:
            return on_gpu(lambda moved: self._compile(block, moved, layouts, GPU), tensors, self._updated)
        if all(map(is_concrete, block.operations)) and not self._pays(block):
            return self._interpreted(block)
        return self._compile(block, tensors, layouts, CPU)

    def _owning(self, block: Block) -> Block:
        return owned_results(block, self.owns, self._updated)[0]

    def _pays(self, block: Block) -> bool:
        return is_worth_compiling(self._owning(block).operations)

    def _interpreted(self, block: Block) -> Runner:
        return with_updates(self._driver.interpreted(self._owning(block)), self._updated)

    @collector_paused()  # many objects and few cycles: collecting would take a third of the time
    def _compile(
        self, given: Block, tensors: Sequence[Tensor], layouts: Sequence[Layout], device: str
    ) -> Runner:
        from paddlewheel.compiler.pipeline import prepare_for_kernels, simplify

        stable, updated, driver = self._stable, self._updated, self._driver
        block = simplify(given, [TensorType(layout.shape, x.dtype) for layout, x in zip(layouts, tensors)])
        if needs_segmenting(block):
            weights = {block.arguments[index] for index in stable}
            return with_updates(driver.segmented(self._owning(block), weights), updated)
        if device == CPU and not self._pays(block):
            return self._interpreted(block)
        from paddlewheel.compiler.plan import Plan

        prepared = self._owning(prepare_for_kernels(block, stable))
        plan = Plan(prepared, layouts, stable, updated, backend_for(device), driver.region)
        if device == CPU and not plan.has_launches:
            return self._interpreted(block)
        runner = plan.runner() if self._varying is None else plan.frozen(tensors, self._varying)
        fails_at_once = plan.can_fail and device == CPU
        return deferred(_naming_failures, runner, given, signature()) if fails_at_once else runner


def _naming_failures(runner: Runner, block: Block, sizes: tuple[Any, ...]) -> Runner:
    def run(tensors: Sequence[Tensor]) -> list[Any]:
        try:
            return runner(tensors)
        except BadData:
            pass
        # A kernel only flags bad data. The interpreter raises the op's own error, with the value at fault.
        Interpreter(at_sizes(block, sizes))([*map(array_of, tensors)])
        raise InvalidArgument("an index is out of range, or an integer is divided by zero")

    return run
