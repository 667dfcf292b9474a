"""What the predictors of one model have in common: its weights and its compiled code."""

from __future__ import annotations

from collections.abc import Sequence

from paddlewheel.compiler.executable import Executable
from paddlewheel.core.ir import Array
from paddlewheel.core.tensor import Tensor
from paddlewheel.formats.model import Stored, load_model


class SharedModel:
    """Any number of threads may run it at once."""

    def __init__(self, program: Stored, params: Stored | None) -> None:
        self.model = model = load_model(program, params)
        self._executable = Executable(model.block, set(model.block.arguments[len(model.inputs) :]))

    def run(self, inputs: Sequence[Tensor]) -> list[Array]:
        return self._executable([*inputs, *self.model.parameters.values()])
