"""Adding gradients to a program."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from paddle.base.mode import default_main_program, for_training_only, in_dynamic_mode
from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ops.creation.constants import full_like
from paddlewheel.recording.recorder import Recorder, active_recorder
from paddlewheel.support.errors import InvalidArgument, InvalidType, PreconditionNotMet, Unimplemented
from paddlewheel.tensor.backward import backpropagate
from paddlewheel.tensor.tensor import Tensor

__all__ = ["append_backward", "gradients"]

Values = Tensor | str | Collection[Tensor | str]


def gradients(
    targets: Values,
    inputs: Values,
    target_gradients: Tensor | Sequence[Tensor | None] | None = None,
    no_grad_set: Values | None = None,
) -> list[Tensor | None]:
    """The gradient of the sum of `targets` for each of `inputs`, or None where it does not depend on one.

    `target_gradients` weigh the targets. No gradient flows through the values in `no_grad_set`.
    """
    recorder = _recorder("static.gradients")
    roots, sources, barriers = (
        [recorder.symbolic(value) for value in _values(values, "static.gradients")]
        for values in (targets, inputs, no_grad_set)
    )
    weights = [target_gradients] if isinstance(target_gradients, Tensor) else target_gradients
    weights = weights or [None] * len(roots)
    if len(weights) != len(roots):
        raise InvalidArgument(
            f"got {len(weights)} `target_gradients` for {len(roots)} `targets`", "static.gradients"
        )
    seeds = [
        full_like(root, 1) if weight is None else recorder.symbolic(_checked(weight, root))
        for root, weight in zip(roots, weights)
    ]
    found = backpropagate(roots, seeds, sources, create_graph=True, barriers=barriers)
    blocked = set(map(id, barriers))
    return [None if id(source) in blocked else gradient for source, gradient in zip(sources, found)]


def append_backward(
    loss: Tensor,
    parameter_list: Values | None = None,
    no_grad_set: Values | None = None,
    callbacks: object = None,
    checkpoints: object = None,
    distop_context: object = None,
) -> list[tuple[Tensor, Tensor]]:
    """Record the backward pass of `loss`, and pair each parameter that it reaches with its gradient.

    Without a `parameter_list`, the latest parameter comes first, as in Paddle.
    A clone for testing leaves the pass out. `checkpoints` is a hint: the compiler chooses what to recompute.
    """
    _recorder("static.append_backward")
    if callbacks or distop_context is not None:
        raise Unimplemented("`callbacks` and `distop_context` are not supported", "static.append_backward")
    if not isinstance(loss, Tensor):
        raise InvalidType(f"`loss` must be a Tensor, but got {type(loss).__name__}", "static.append_backward")
    if parameter_list is None:
        parameters = [x for x in default_main_program().persistables()[::-1] if not x.stop_gradient]
    else:
        parameters = _values(parameter_list, "static.append_backward")
    with for_training_only():
        found = gradients(loss, parameters, no_grad_set=no_grad_set)
    return [(parameter, gradient) for parameter, gradient in zip(parameters, found) if gradient is not None]


def _recorder(caller: str) -> Recorder:
    if in_dynamic_mode():  # as in Paddle, these functions only add to a recording
        raise PreconditionNotMet("needs static mode; in eager mode use paddle.grad", caller)
    return active_recorder()


def _values(given: Values | None, caller: str) -> list[Tensor]:
    items: Any = (
        given if isinstance(given, list | tuple | set | frozenset) else [] if given is None else [given]
    )
    for item in items:
        if not isinstance(item, Tensor | str):
            raise InvalidType(f"needs values or their names, but got {type(item).__name__}", caller)
    return [default_main_program().global_block().var(x) if isinstance(x, str) else x for x in items]


def _checked(weight: Tensor, target: Tensor) -> Tensor:
    if weight.dtype is not target.dtype or shapes_differ(weight.dims, target.dims):
        raise InvalidArgument(
            f"a target is {target.dtype.label}{list(target.dims)}, "
            f"but its gradient is {weight.dtype.label}{list(weight.dims)}",
            "static.gradients",
        )
    return weight
