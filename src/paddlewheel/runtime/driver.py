"""Runs from Python what no single plan can: small blocks, and blocks with sizes that depend on data."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cache, partial

from paddlewheel.compiler.lowering import lower
from paddlewheel.compiler.segments import needs_segmenting, segments
from paddlewheel.ir.graph import Array, Block, Value
from paddlewheel.recording.interpreter import Interpreter
from paddlewheel.runtime.gpu import data_dependent_on_gpu
from paddlewheel.runtime.runner import Runner
from paddlewheel.tensor.devices import CPU, common_device, placement
from paddlewheel.tensor.tensor import Tensor, wrap


class Driver:
    """The segments and regions inside a block are compiled in turn, by `executable(block, stable)`."""

    def __init__(self, executable: Callable[[Block, Collection[Value]], Runner]) -> None:
        self._executable = executable

    def interpreted(self, block: Block) -> Runner:
        return Interpreter(block, self.region).on_tensors

    def region(self, region: Block) -> Callable[[Sequence[Array]], list[Array]]:
        """For a branch or a loop body in which sizes change, so that it cannot be a jump in a plan."""
        region = lower(region)
        # A loop's stack has another size in each turn. Segmenting first spares the rest a plan per turn.
        run = self.segmented(region, ()) if needs_segmenting(region) else self._executable(region, ())
        return lambda arrays: run([wrap(array) for array in arrays])

    def segmented(self, block: Block, stable: Collection[Value]) -> Runner:
        """Runs the segments in order. Each is planned when its inputs, and so its sizes, exist."""
        parts = [
            (part, self._data_dependent(part) if needs_segmenting(part) else self._executable(part, stable))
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

    def _data_dependent(self, part: Block) -> Runner:
        """For a segment that is one operation with a size that depends on data."""
        on_cpu, on_gpu = self.interpreted(part), cache(partial(data_dependent_on_gpu, part, self.region))

        def run(tensors: Sequence[Tensor]) -> list[Array]:
            is_on_cpu = placement.gpu is None or common_device(tensor._data for tensor in tensors) == CPU
            return on_cpu(tensors) if is_on_cpu else on_gpu()(tensors)

        return run
