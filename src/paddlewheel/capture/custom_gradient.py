"""Giving results a gradient that is written by hand: as a node on the tape, or as a recorded region."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import TypeAlias

from paddlewheel.capture.state.journal import require_plain_sizes
from paddlewheel.capture.tracer import abort_trace, can_fall_back, speculate
from paddlewheel.ir.graph import Block
from paddlewheel.ops.control.control_flow import Gradients, outer_tensors
from paddlewheel.ops.control.custom import custom_gradient
from paddlewheel.ops.control.regions import Region
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.saved import FREED, SavedTensor
from paddlewheel.tensor.tape import Edge, Node, as_borrowed, as_owned, attach, edge_of
from paddlewheel.tensor.tensor import Tensor, alias, on_device_of

Backward: TypeAlias = Callable[[Gradients, Sequence[Tensor]], Gradients]
"""From the gradients of the results, and the saved tensors, to the gradients of the inputs."""


class CustomNode(Node):
    def __init__(self, inputs: Sequence[Tensor], result_count: int, function: Backward, name: str) -> None:
        super().__init__([edge_of(x) for x in inputs], result_count)
        self._function: Backward | None = function
        self._name = name
        self._saved: list[tuple[SavedTensor, Edge | int | None]] = []
        """Each with its history, or with its position among the results."""

    def save(self, tensors: Sequence[Tensor], values: Sequence[Tensor | None]) -> None:
        """Keep `tensors`. Those among `values`, which became results, must not point back at this node."""
        positions = {id(value): position for position, value in enumerate(values)}
        self._saved = [
            (SavedTensor(alias(x)), positions[id(x)]) if id(x) in positions else (SavedTensor(x), edge_of(x))
            for x in tensors
        ]

    def backward(self, gradients: list[Tensor | None], wanted: tuple[bool, ...]) -> Gradients:
        if self._function is None:
            raise PreconditionNotMet(FREED, self._name)
        saved = []
        for kept, origin in self._saved:
            tensor, edge = kept.restore(self._name), (self, origin) if isinstance(origin, int) else origin
            saved.append(tensor if edge is None or edge_of(tensor) == edge else attach(alias(tensor), edge))
        given = [g for g in gradients if g is not None]
        with on_device_of(given[0]) if given else nullcontext():  # for the zeros that stand in for the others
            found = self._function([None if g is None else as_owned(g) for g in gradients], saved)
        return [None if gradient is None else as_borrowed(gradient) for gradient in found]

    def release(self) -> None:
        self._function, self._saved = None, []


def record_custom_gradient(
    values: Sequence[Tensor], inputs: Sequence[Tensor], saved: Sequence[Tensor], function: Backward, name: str
) -> Sequence[Tensor]:
    """`function` is recorded at once, so that it sees Python's state and the tensors as they are now."""
    served: list[bool] = []

    def gradients(*seeds: Tensor) -> list[Tensor]:
        found = function(seeds, saved)
        served.extend(gradient is not None for gradient in found)
        return [gradient for gradient in found if gradient is not None]

    backward: Block | str
    with context.using(autocast=None):
        try:
            with speculate():
                region = Region(gradients, [value.tensor_type for value in values])
                if region.written:
                    abort_trace("it draws random numbers, or writes to a tensor from outside")
            captured = outer_tensors(list(region.captures.values()))
            backward = region.close(captured, (), effects=False)
        except Exception as error:  # a model that is only run or saved has no need of the gradient
            captured, backward = [], f"the backward function of {name} cannot be recorded: {error}"
            require_plain_sizes(backward)
            if can_fall_back():
                abort_trace(backward)
        return custom_gradient(values, inputs, captured, backward, tuple(served))
