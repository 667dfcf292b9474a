"""A converted function as a static Program, for code that inspects what it would export."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paddle.base.program import Program
from paddle.jit.recording import Call, record_call
from paddlewheel.capture.structure import tree_map
from paddlewheel.formats.model import SavedModel
from paddlewheel.recording.replay import replay
from paddlewheel.tensor.tape import snapshot
from paddlewheel.tensor.tensor import Tensor


class _ModelProgram(Program):
    """A model's ops, on its live parameters."""

    def __init__(self, model: SavedModel) -> None:
        super().__init__()
        self._model = model
        with self.recorder.active(grad_enabled=True):
            inputs = [self.recorder.feed(name, type) for name, type in model.input_types.items()]
            results = replay(model.block, [*inputs, *model.parameters.values()])
            self.outputs = [snapshot(self.recorder.symbolic(x)) for x in results]

    def clone(self, for_test: bool = False) -> Program:
        """A copy with values of its own, as in Paddle.

        PaddleDetection's export prunes a clone by the original's outputs, and fails unless nothing is left.
        """
        return Program.clone(_ModelProgram(self._model), for_test)


@dataclass(eq=False)
class ConcreteProgram:
    """A function, recorded for one kind of call."""

    function: Callable[..., Any]
    main_program: Program
    startup_program: Program
    inputs: tuple[Any, ...]
    """The arguments, with the program's values for their tensors. A method's instance comes first."""
    outputs: list[Any]
    """The results, in the same form."""
    parameters: tuple[list[Tensor], list[Tensor]]
    """The live tensors, and the program's values for them."""


def concrete_program(function: Callable[..., Any], call: Call) -> ConcreteProgram:
    """Record `function` as `jit.save` would."""
    instance = getattr(function, "__self__", None)
    model, arguments, result, tensors = record_call(function, call, instance)
    program = _ModelProgram(model)
    values = dict(zip(map(id, tensors), [*program.recorder.feeds.values(), *program.outputs]))
    arguments, result = tree_map(lambda leaf: values.get(id(leaf), leaf), [arguments, result])
    captures = program.recorder.captures.values()
    return ConcreteProgram(
        function,
        program,
        Program(),
        tuple(arguments if instance is None else [instance, *arguments]),
        list(result) if isinstance(result, list | tuple) else [result],
        ([each.outer for each in captures], [each.initial for each in captures]),
    )
