"""Gradient ops of `paddle._C_ops`, which toolkits call in the `backward` of their own PyLayers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddle.autograd.backward_mode import grad
from paddle.incubate.nn.functional.experts import moe_combine
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor


def matmul_grad(x: Tensor, y: Tensor, out_grad: Tensor, transpose_x: bool, transpose_y: bool) -> list[Tensor]:
    """The gradients of both operands."""
    return _gradients(lambda a, b: matmul(a, b, transpose_x, transpose_y), out_grad, x, y)


def moe_combine_grad(x: Tensor, weights: Tensor, scatter_index: Tensor, out_grad: Tensor) -> list[Tensor]:
    """The gradient of `x`, and terms whose sum over the last axis is that of the weights."""
    [x_grad] = _gradients(lambda rows: moe_combine(rows, weights.detach(), scatter_index), out_grad, x)
    return [x_grad, x[scatter_index.reshape(weights.shape)] * out_grad.unsqueeze(1)]


def _gradients(function: Callable[..., Tensor], out_grad: Tensor, *operands: Tensor) -> list[Any]:
    leaves = [operand.detach().requires_grad_() for operand in operands]
    with context.using(grad_enabled=True):
        return grad(function(*leaves), leaves, out_grad)
