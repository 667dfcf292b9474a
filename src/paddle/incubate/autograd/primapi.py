"""Derivatives of tensors that were computed already, in forward and in reverse mode."""

from __future__ import annotations

from typing import Any

from paddle.autograd import grad as reverse_mode
from paddle.autograd.backward_mode import Tensors, as_operands
from paddle.incubate.autograd.functional import _like, _vectors, pushed_forward

__all__ = ["disable_prim", "enable_prim", "forward_grad", "grad", "prim_enabled"]

_is_enabled = False


def enable_prim() -> None:
    """A hint to decompose ops into primitives, as Paddle needs for `forward_grad`. Here they always are."""
    global _is_enabled
    _is_enabled = True


def disable_prim() -> None:
    """Take back the hint of `enable_prim`."""
    global _is_enabled
    _is_enabled = False


def prim_enabled() -> bool:
    """Whether `enable_prim` was called last, and not `disable_prim`."""
    return _is_enabled


def forward_grad(outputs: Tensors, inputs: Tensors, grad_inputs: Tensors | None = None) -> Any:
    """The outputs' derivatives in the direction `grad_inputs`, which is like `inputs`; by default, ones."""
    ys, xs = as_operands(outputs, "forward_grad"), as_operands(inputs, "forward_grad")
    return _like(outputs, pushed_forward(ys, xs, _vectors(grad_inputs, xs, "forward_grad")))


def grad(outputs: Tensors, inputs: Tensors, grad_outputs: Tensors | None = None) -> Any:
    """As `paddle.grad`, differentiable again, and with None for an input that is not used."""
    return _like(inputs, reverse_mode(outputs, inputs, grad_outputs, create_graph=True, allow_unused=True))
