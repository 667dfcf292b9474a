"""Gradients in static programs, under the names that Paddle's IR gives them."""

from __future__ import annotations

from paddle.autograd.backward_mode import Seeds, grad
from paddle.static.backward import Values, append_backward, gradients
from paddlewheel.tensor.tensor import Tensor

__all__ = ["append_backward", "calc_gradient", "grad"]


def calc_gradient(
    outputs: Values, inputs: Values, grad_outputs: Seeds = None, no_grad_set: Values | None = None
) -> list[Tensor | None]:
    """As `paddle.static.gradients`."""
    return gradients(outputs, inputs, grad_outputs, no_grad_set)
