"""Vertical fusion: a reduction of rows, and the loops that go on with the same rows, become one launch.

So a softmax or a layer norm is one kernel. A group of threads keeps its row through all the stages, so that a
barrier in the block orders them, and later stages find the row in the cache.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any

from paddlewheel.backend.common.buffers import Buffer, BufferView
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.steps import Step
from paddlewheel.backend.cuda.builder import Kernel
from paddlewheel.backend.cuda.kernels.map_reduce import Loop, Nest, reduce_kernel, reduction_arguments
from paddlewheel.backend.cuda.timeline import Timeline, joint_provenance

_MAX_STAGES = 8  # bounds the compile time


def chain_kernel(kernel: Kernel, *stages: tuple[Any, ...]) -> None:
    for number, arguments in enumerate(stages):
        if number:
            kernel.synchronise()
        with kernel.scope():
            reduce_kernel(kernel, *arguments)


class _Chain:
    """Each stage is a nest whose last axis runs along a row."""

    def __init__(self, first: Loop, number: int) -> None:
        self.number, self._first, self._stages = number, first, [first.nest]
        *outer, self._length = first.nest.extents
        self._rows, self._written = math.prod(outer), set(first.writes)

    def takes(self, loop: Loop) -> bool:
        """Append the loop, if it works on the chain's tensors and no row's results reach another row."""
        shares_data = not set(self._first.buffers).union(self._written).isdisjoint(loop.buffers)
        stage = self._as_stage(loop.nest) if shares_data and len(self._stages) < _MAX_STAGES else None
        written = self._written.union(loop.writes)
        if stage is None or not self._stays_in_rows([*self._stages, stage], written):
            return False
        self._stages.append(stage)
        self._written = written
        return True

    def _as_stage(self, nest: Nest) -> Nest | None:
        *outer, length = nest.extents
        if nest.producer or (nest.reductions and not _reduces_rows(nest)):
            return None
        if math.prod(outer) == self._rows and length == self._length:
            return nest._replace(is_reduced=(False,) * len(outer) + (True,))
        if nest.reductions or math.prod(nest.extents) != self._rows:
            return None
        nest = nest.with_tensors([*map(_as_column, nest.tensors)])
        return nest._replace(extents=(*nest.extents, 1), is_reduced=(*nest.is_reduced, True))

    def _stays_in_rows(self, stages: Sequence[Nest], written: Collection[Buffer]) -> bool:
        """Whether all stages see what any of them writes as the same matrix, or the same column."""
        seen: dict[Buffer, object] = {}
        for x in (x for stage in stages for x in stage.tensors if x.buffer in written):
            rows = x.layout.transposed(range(len(x.shape) - 1)).reshaped((self._rows,))
            if (
                rows is None
                or x.is_table
                or seen.setdefault(x.buffer, (rows, x.strides[-1])) != (rows, x.strides[-1])
            ):
                return False
        return True

    def launch(self, loops: Sequence[Loop]) -> Launch:
        size = self._first.arguments[1].size
        arguments = tuple(reduction_arguments(stage, size) for stage in self._stages)
        return Launch(
            chain_kernel, self._first.tasks, arguments, [*self._written], provenance=joint_provenance(loops)
        )


def _as_column(x: BufferView) -> BufferView:
    return x.stretched((1, *x.shape)).transposed(*range(1, len(x.shape) + 1), 0)


def _reduces_rows(nest: Nest) -> bool:
    return nest.is_reduced[-1] and not any(nest.is_reduced[:-1]) and nest.producer is None


def chain_rows(steps: Sequence[Step], inputs: Collection[Buffer]) -> list[Step]:
    """Each loop joins the last chain, if nothing that it depends on comes after that."""
    timeline, chains, last = Timeline(inputs), dict[int, _Chain](), None
    for step in steps:
        if not isinstance(step, Loop) or step.can_fail or timeline.writes_inputs(step):
            timeline.add(step)
        elif last is not None and last.number >= timeline.last_conflict(step) and last.takes(step):
            timeline.add(step, last.number)
        else:
            number = timeline.add(step)
            if _reduces_rows(step.nest):
                last = chains[number] = _Chain(step, number)
    groups: list[Any] = timeline.groups
    return [
        chains[number].launch(group) if len(group) > 1 else group[0] for number, group in enumerate(groups)
    ]
