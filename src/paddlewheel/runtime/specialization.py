"""Chooses how a block runs on given tensors: as a compiled plan, in segments, or on the interpreter."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from paddlewheel.compiler.cost import is_worth_compiling
from paddlewheel.compiler.ownership import owned_results
from paddlewheel.compiler.segments import needs_segmenting
from paddlewheel.ir.dims import are_known, shapes_differ
from paddlewheel.ir.graph import Block, TensorType
from paddlewheel.recording.interpreter import is_concrete
from paddlewheel.runtime.backends import backend_for
from paddlewheel.runtime.driver import Driver
from paddlewheel.runtime.gpu import on_gpu
from paddlewheel.runtime.runner import Runner, with_updates
from paddlewheel.support.caching import cached_property
from paddlewheel.support.errors import InvalidArgument, PaddleError
from paddlewheel.support.forks import collector_paused
from paddlewheel.tensor.devices import CPU, GPU, common_device
from paddlewheel.tensor.tensor import Tensor

if TYPE_CHECKING:
    from paddlewheel.compiler.dynamic_shapes import DynamicShapeBlock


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
        block, self.owns = owned_results(block, must_own, updated)
        is_small = all(map(is_concrete, block.operations)) and not is_worth_compiling(block.operations)
        self.interpreted = with_updates(driver.interpreted(block), updated) if is_small else None
        """For a block with little work: it serves all calls on the CPU, whatever their strides."""

    def runner_for(self, tensors: Sequence[Tensor]) -> Runner:
        """What runs the block on tensors with these dtypes, shapes, strides and devices."""
        for tensor, value in zip(tensors, self._block.arguments, strict=True):
            if tensor._data.dtype != value.dtype or shapes_differ(tensor.dims, value.shape):
                given = f"{tensor._data.dtype}{list(tensor.dims)}"
                raise InvalidArgument(f"got {given} in place of {value.dtype}{list(value.shape)}")
        if common_device(tensor._data for tensor in tensors) == CPU:
            return self.interpreted or self._compile(tensors, CPU)
        return on_gpu(partial(self._compile, device=GPU), tensors, self._updated)

    @cached_property
    def _dynamic(self) -> DynamicShapeBlock | None:
        from paddlewheel.compiler.dynamic_shapes import DynamicShapeBlock

        if not all(are_known(value.shape) for value in self._block.arguments):
            with suppress(PaddleError):  # a composite needs its sizes
                return DynamicShapeBlock(self._block, self._stable)
        return None

    @collector_paused()  # many objects and few cycles: collecting would take a third of the time
    def _compile(self, tensors: Sequence[Tensor], device: str) -> Runner:
        from paddlewheel.compiler.pipeline import prepare_for_kernels, simplify

        def pays(block: Block) -> bool:
            return device == GPU or is_worth_compiling(block.operations)

        def owning(block: Block) -> Block:
            return owned_results(block, self.owns, self._updated)[0]

        stable, updated, driver = self._stable, self._updated, self._driver
        arrays = [tensor._data for tensor in tensors]
        types = [TensorType.of(array) for array in arrays]
        if self._dynamic and (block := self._dynamic.sized(types)) and pays(block):
            plan = self._dynamic.plan(owning(block), arrays, updated, backend_for(device), driver.region)
        elif needs_segmenting(block := simplify(self._block, types)):
            weights = {block.arguments[index] for index in stable}
            return with_updates(driver.segmented(owning(block), weights), updated)
        elif not pays(block):
            return with_updates(driver.interpreted(owning(block)), updated)
        else:
            from paddlewheel.compiler.plan import Plan

            block = owning(prepare_for_kernels(block, stable))
            plan = Plan(block, arrays, stable, updated, backend_for(device), driver.region)
        return plan if self._varying is None else plan.frozen(tensors, self._varying)
