"""Runs from Python what no single plan can: small blocks, and blocks with sizes that depend on data."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from paddlewheel.compiler.lowering import lower
from paddlewheel.compiler.segments import has_data_dependent_shape, needs_segmenting, segments
from paddlewheel.ir.graph import Array, Block, Value
from paddlewheel.ir.instances import at_sizes
from paddlewheel.ir.symbolic import deferred, signature
from paddlewheel.recording.interpreter import Interpreter
from paddlewheel.recording.replay import replay
from paddlewheel.runtime.gpu import interpreted_on_gpu
from paddlewheel.runtime.runner import Runner
from paddlewheel.support.errors import PaddleError
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import CPU, common_device, placement
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor, wrap


class Driver:
    """The segments and regions inside a block are compiled in turn, by `executable(block, stable)`."""

    def __init__(self, executable: Callable[[Block, Collection[Value]], Runner]) -> None:
        self._executable = executable

    def interpreted(self, block: Block) -> Runner:
        run = Interpreter(block, self.region).on_tensors()
        has_regions = any(operation.regions for operation in block.operations)
        return deferred(on_operands_device, run) if has_regions else run  # a region may have no inputs

    def region(self, region: Block) -> Callable[[Sequence[Array]], list[Array]]:
        """For a branch or a loop body in which sizes change, so that it cannot be a jump in a plan."""
        region = lower(region)
        # A loop's stack has another size in each turn. Segmenting first spares the rest a plan per turn.
        run = self.segmented(region, ()) if needs_segmenting(region) else self._executable(region, ())
        return deferred(_on_arrays, run)

    def segmented(self, block: Block, stable: Collection[Value]) -> Runner:
        """Runs the segments in order. Each is planned when its inputs, and so its sizes, exist."""
        parts = list(segments(block))
        runners = [
            self._data_dependent(part) if needs_segmenting(part) else self._executable(part, stable)
            for part in parts
        ]
        last_read = {value: part for part in parts for value in part.arguments if value not in block.results}

        def run(runners: Sequence[Runner], tensors: Sequence[Tensor]) -> list[Array]:
            known = dict(zip(block.arguments, tensors))
            for part, runner in zip(parts, runners):
                inputs = [
                    known.pop(value) if last_read.get(value) is part else known[value]
                    for value in part.arguments
                ]
                known.update(zip(part.results, map(wrap, runner(inputs))))
            return [known[value]._data for value in block.results]

        return deferred(partial, on_operands_device(run), runners)  # a segment may have no inputs to follow

    def _data_dependent(self, part: Block) -> Runner:
        """For a segment that is one operation with a size that depends on data."""
        (operation,) = part.operations
        if operation.op.cost is not None and not has_data_dependent_shape(operation):
            # Its sizes are read from tensors first. It does enough work to deserve a plan for them.
            return deferred(_as_eager_call, part, signature())
        return deferred(self._on_any_device, self.interpreted(part), part, signature())

    def _on_any_device(self, on_cpu: Runner, part: Block, sizes: tuple[Any, ...]) -> Runner:
        on_gpu: list[Runner] = []

        def run(tensors: Sequence[Tensor]) -> list[Array]:
            if placement.gpu is None or common_device(tensor._data for tensor in tensors) == CPU:
                return on_cpu(tensors)
            if not on_gpu:
                on_gpu.append(self._on_gpu(part, sizes))
            return on_gpu[0](tensors)

        return run

    def _on_gpu(self, part: Block, sizes: tuple[Any, ...]) -> Runner:
        (operation,) = part.operations
        if operation.op.decomposition is None and has_data_dependent_shape(operation):
            return interpreted_on_gpu(at_sizes(part, sizes), self.region)
        return _as_eager_call(part, sizes)


def _as_eager_call(part: Block, sizes: tuple[Any, ...]) -> Runner:
    part = at_sizes(part, sizes)

    def run(tensors: Sequence[Tensor]) -> list[Array]:
        try:
            with context.using(recorder=None, grad_enabled=False):
                return [result._data for result in replay(part, [wrap(tensor._data) for tensor in tensors])]
        except PaddleError as error:
            error.op = part.operations[0].origin or error.op
            raise

    return run


def _on_arrays(runner: Runner) -> Callable[[Sequence[Array]], list[Array]]:
    return lambda arrays: runner([*map(wrap, arrays)])
