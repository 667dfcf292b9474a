"""Products with a function's Jacobian, and its Jacobian and Hessian themselves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddle.autograd.autograd import LazyMatrix, gradients
from paddle.autograd.backward_mode import Tensors, as_operands
from paddle.tensor import ones_like, zeros_like
from paddlewheel.ir.dims import differ, product, shapes_differ
from paddlewheel.ops.casting import assign
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

__all__ = ["Hessian", "Jacobian", "jvp", "vjp"]


def vjp(func: Callable[..., Any], xs: Tensors, v: Tensors | None = None) -> tuple[Any, Any]:
    """`func(*xs)`, and the product of `v` with its Jacobian. `v` is like the result; by default, ones."""
    inputs, result, outputs = _evaluate(func, xs, "vjp")
    return result, _like(xs, gradients(outputs, inputs, _vectors(v, outputs, "vjp")))


def jvp(func: Callable[..., Any], xs: Tensors, v: Tensors | None = None) -> tuple[Any, Any]:
    """`func(*xs)`, and the product of its Jacobian with `v`. `v` is shaped like `xs`; by default, ones."""
    inputs, result, outputs = _evaluate(func, xs, "jvp")
    return result, _like(result, pushed_forward(outputs, inputs, _vectors(v, inputs, "jvp")))


def pushed_forward(outputs: list[Tensor], inputs: list[Tensor], tangents: list[Tensor]) -> list[Tensor]:
    """The product of the Jacobian of `outputs` by `inputs` with `tangents`."""
    # The vjp `u -> u J` is linear in `u`, so its own vjp with `v` is `J v`, at any `u`.
    probes = [zeros_like(y).requires_grad_() for y in outputs]
    return gradients(gradients(outputs, inputs, probes), probes, tangents)


class Jacobian(LazyMatrix):
    """The derivatives of all the elements of `func(*xs)` by all those of `xs`, as a lazy matrix.

    With `is_batched`, there is one matrix for each entry along the first axis.
    """

    def __init__(self, func: Callable[..., Any], xs: Tensors, is_batched: bool = False) -> None:
        inputs, _, outputs = _evaluate(func, xs, "Jacobian")
        super().__init__(outputs, inputs, is_batched)


class Hessian(LazyMatrix):
    """As `Jacobian`, for the second derivatives of a function that gives a scalar, or a batch of them."""

    def __init__(self, func: Callable[..., Any], xs: Tensors, is_batched: bool = False) -> None:
        inputs, _, outputs = _evaluate(func, xs, "Hessian")
        if len(outputs) != 1 or differ(product(outputs[0].dims[int(is_batched) :]), 1):
            shapes = [list(y.dims) for y in outputs]
            raise PreconditionNotMet(
                f"the function must give one scalar, but gave shapes {shapes}", "Hessian"
            )
        super().__init__(gradients(outputs, inputs), inputs, is_batched)


def _evaluate(func: Callable[..., Any], xs: Tensors, caller: str) -> tuple[list[Tensor], Any, list[Tensor]]:
    """Call `func` on copies, so that a tensor that is given twice counts as two arguments."""
    with context.using(grad_enabled=True):
        inputs = [assign(x).requires_grad_() for x in as_operands(xs, caller)]
        result = context.callee(func)(*inputs)
    return inputs, result, as_operands(result, caller)


def _vectors(v: Tensors | None, like: Sequence[Tensor], caller: str) -> list[Tensor]:
    vectors = list(map(ones_like, like)) if v is None else as_operands(v, caller)
    if len(vectors) != len(like) or any(shapes_differ(a.dims, b.dims) for a, b in zip(vectors, like)):
        needed, given = ([list(x.dims) for x in each] for each in (like, vectors))
        raise PreconditionNotMet(f"`v` must have shapes {needed}, but has {given}", caller)
    return vectors


def _like(template: Any, tensors: Sequence[Tensor | None]) -> Any:
    return tensors[0] if isinstance(template, Tensor) else tuple(tensors)
