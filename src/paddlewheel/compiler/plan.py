"""A block compiled for one set of shapes and strides."""

from __future__ import annotations

import hashlib
import operator
from collections.abc import Sequence

from paddlewheel.compiler.hoisting import hoistable
from paddlewheel.compiler.planner import Planner, RegionRunner
from paddlewheel.compiler.schedule import BadData, Schedule
from paddlewheel.compiler.settings import settings
from paddlewheel.compiler.steps import view
from paddlewheel.core.dtypes import from_numpy
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.interpreter import Interpreter
from paddlewheel.core.ir import Array, Block
from paddlewheel.core.layout import Layout
from paddlewheel.core.tensor import Tensor, storage_of
from paddlewheel.cpu.launch import Buffer, Placed, Role
from paddlewheel.cpu.target import host


class Plan:
    """Steps that depend on `stable` arguments alone, such as packing weights, form a prologue.

    Its results stay with those arguments' storage until one of them is written, and serve every plan with the
    same prologue: a model packs its weights once, whatever the sizes of its inputs.
    """

    def __init__(
        self,
        block: Block,
        examples: Sequence[Array],
        stable: Sequence[int],
        updated: Sequence[int],
        run_region: RegionRunner,
    ) -> None:
        target = host(settings.instruction_set)
        arguments = [
            Placed(Buffer(Role.ARGUMENT), Layout(x.shape, x.strides, x.itemsize), from_numpy(x.dtype))
            for x in examples
        ]
        planned = Planner(block, arguments, updated, target, run_region)
        self._block, self._results = block, planned.results
        given, returned = [place.buffer for place in arguments], [place.buffer for place in planned.results]
        early = hoistable(planned.steps, {given[index] for index in stable}, returned)
        steps = [step for step in planned.steps if step not in early]
        read_early = {buffer for step in early for buffer in step.buffers}
        self._sources = [index for index in stable if given[index] in read_early]
        if self._sources:
            read_later = {buffer for step in steps for buffer in step.buffers}
            derived = list(
                dict.fromkeys(buffer for step in early for buffer in step.writes if buffer in read_later)
            )
            self._prologue = Schedule(list(early), [given[index] for index in self._sources], derived, target)
            self._key = hashlib.sha256(self._prologue.fingerprint).digest()
            given += derived
        self._schedule = Schedule(steps if self._sources else planned.steps, given, returned, target)

    def __call__(self, tensors: Sequence[Tensor]) -> list[Array]:
        arrays = [tensor._data for tensor in tensors]
        try:
            memories = self._schedule(arrays + self._derived(tensors) if self._sources else arrays)
        except BadData:
            Interpreter(self._block)(arrays)  # raises the op's own error, with the value at fault
            raise InvalidArgument("an index is out of range, or an integer is divided by zero") from None
        return list(map(view, memories, self._results))

    def _derived(self, tensors: Sequence[Tensor]) -> list[Array]:
        sources = [tensors[index] for index in self._sources]
        arrays, storages = [source._data for source in sources], list(map(storage_of, sources))
        versions = [None if storage.exported else storage.version for storage in storages]
        if None in versions:
            return self._prologue(arrays)
        cache = storages[0].derived = storages[0].derived or {}
        entry = cache.get(self._key)
        if entry is None or entry[0] != versions or not all(map(operator.is_, entry[1], arrays)):
            entry = cache[self._key] = versions, arrays, self._prologue(arrays)
        return entry[2]
