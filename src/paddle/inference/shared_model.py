"""What the predictors of one model have in common: its weights and its compiled code."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

from paddlewheel.formats.model import SavedModel, Stored, load_model
from paddlewheel.formats.shape_relaxation import ShapeVariants, conformed
from paddlewheel.ir.graph import Array, Block
from paddlewheel.runtime.backends import prepare_to_compile
from paddlewheel.runtime.executable import Executable
from paddlewheel.support.forks import ForkSafeLock
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import on_device
from paddlewheel.tensor.tensor import Tensor, wrap


class SharedModel:
    """A loaded model that any number of threads may run. They take turns if a run writes to its buffers."""

    def __init__(
        self, program: Stored, params: Stored | None, device: str, with_lengths: bool = False
    ) -> None:
        self._device = device
        with context.using(recorder=None, device=device):
            self.model = model = load_model(program, params, with_lengths)
        self._types = list(model.input_types.items())
        self._executables = ShapeVariants(model.block, model.inputs, partial(_compiled, model), model.reread)
        prepare_to_compile(model.block, device)
        self._turn = ForkSafeLock() if model.updated else nullcontext()

    def run(self, inputs: Sequence[Tensor]) -> list[Array]:
        with context.using(recorder=None, autocast=None), self._turn:
            inputs = [
                conformed(name, wrap(on_device(x._data, self._device)), type)
                for x, (name, type) in zip(inputs, self._types)
            ]
            return self._executables.fitting(inputs)([*inputs, *self.model.parameters.values()])


def _compiled(model: SavedModel, block: Block) -> Executable:
    weights = set(block.arguments[len(model.inputs) :])
    return Executable(block, weights, model.updated_indices, len(model.outputs), is_frozen=True)
