"""Giving the results of a function a hand-written gradient, in eager mode and while recording alike."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence

from paddlewheel.capture.custom_gradient import Backward, CustomNode, record_custom_gradient
from paddlewheel.ops.casting import assign
from paddlewheel.ops.shape.views import detach
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tape import attach
from paddlewheel.tensor.tensor import Tensor, storage_of


def with_custom_gradient(
    values: Sequence[Tensor],
    inputs: Sequence[Tensor],
    saved: Sequence[Tensor],
    backward: Backward,
    name: str,
    *,
    arguments: Sequence[Tensor],
    keep_history: Container[int],
    finish: Callable[[Tensor, Tensor], Tensor],
) -> list[Tensor]:
    """Tensors with the elements of `values`, whose gradients `backward` takes to `inputs`.

    The function got `arguments`, of which `inputs` are snapshots from before it ran. Each result is
    `finish(value, output)`, where `output` has the new history; `finish` may write to the value. A saved
    tensor that is among `values` reaches `backward` as that result, unless its id is in `keep_history`.
    """
    if context.recorder is not None:
        return list(map(finish, values, record_custom_gradient(values, inputs, saved, backward, name)))
    node, shared = CustomNode(inputs, len(values), backward, name), list(map(storage_of, arguments))
    with context.using(grad_enabled=False, autocast=None):
        fresh = [assign(y) if storage_of(y) in shared else detach(y) for y in values]
    outputs = [attach(y, (node, position)) for position, y in enumerate(fresh)]
    results = list(map(finish, values, outputs))
    # Saved last, or the backward pass would take a write by `finish` for a change to a saved tensor.
    node.save(saved, [y if id(y) not in keep_history and y.dtype.is_inexact else None for y in values])
    return results
