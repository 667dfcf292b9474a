"""What the predictors of one model have in common: its weights and its compiled code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from paddlewheel.compiler.executable import Executable
from paddlewheel.core.context import context
from paddlewheel.core.devices import on_device
from paddlewheel.core.dims import Dims, shapes_differ
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.ir import Array, Block
from paddlewheel.core.tensor import Tensor, wrap
from paddlewheel.formats.model import Stored, is_json, load_model, read_program


class SharedModel:
    """Any number of threads may run it at once, and no run changes it."""

    def __init__(self, program: Stored, params: Stored | None, device: str) -> None:
        self._device = device
        with context.using(device=device):
            self.model = load_model(program, params)
        self._executable = self._compiled(self.model.block)
        data = program if isinstance(program, bytes) else Path(program).read_bytes()
        self._legacy_program = None if is_json(data) else data

    def _compiled(self, block: Block) -> Executable:
        outputs = block.results[: len(self.model.outputs)]
        weights = set(block.arguments[len(self.model.inputs) :])
        return Executable(replace(block, results=outputs), weights, is_frozen=True)

    def run(self, inputs: Sequence[Tensor]) -> list[Array]:
        executable = known = self._executable
        if any(shapes_differ(x.dims, value.shape) for x, value in zip(inputs, known.block.arguments)):
            executable = self._widened(inputs, [value.shape for value in known.block.arguments])
        inputs = [wrap(on_device(x._data, self._device)) for x in inputs]
        results = executable([*inputs, *self.model.parameters.values()])
        if executable is not known:
            self._executable = executable
        return results

    def _widened(self, inputs: Sequence[Tensor], declared: Sequence[Dims]) -> Executable:
        """Published legacy models often declare the size they were exported at, and are run at any other."""
        shapes = {}
        for name, x, dims in zip(self.model.inputs, inputs, declared):
            if x.ndim != len(dims) or (self._legacy_program is None and shapes_differ(x.dims, dims)):
                raise InvalidArgument(f"input {name!r} has shape {list(dims)}, but got {list(x.dims)}", "run")
            shapes[name] = [given if size == given else -1 for size, given in zip(dims, x._data.shape)]
        assert self._legacy_program is not None
        return self._compiled(read_program(self._legacy_program, shapes).block())
