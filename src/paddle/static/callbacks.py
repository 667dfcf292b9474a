"""Python code inside a program: printing, NumPy functions and gradients that are written by hand."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddle._arguments import as_list, require_callable, require_tensors
from paddle.autograd.py_layer import apply_with_gradient
from paddlewheel.ir.graph import Array
from paddlewheel.ops.control import custom
from paddlewheel.ops.control.printing import printed
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tape import attach, edge_of
from paddlewheel.tensor.tensor import Tensor, is_symbolic

__all__ = ["Print", "py_func", "static_pylayer"]


def Print(
    input: Tensor,
    first_n: int = -1,
    message: str | None = None,
    summarize: int = 20,
    print_tensor_name: bool = True,
    print_tensor_type: bool = True,
    print_tensor_shape: bool = True,
    print_tensor_layout: bool = True,
    print_tensor_lod: bool = True,
    print_phase: str = "both",
) -> Tensor:
    """`input`, whose first `summarize` elements are printed in the first `first_n` runs; -1 means all.

    `print_phase` is "forward", "both", or "backward" for the gradient of the result.
    """
    require_tensors("Print", input=input)
    return printed(
        input,
        print_phase,
        first_n=first_n,
        message=message or "",
        summarize=summarize,
        print_tensor_name=print_tensor_name,
        print_tensor_type=print_tensor_type,
        print_tensor_shape=print_tensor_shape,
        print_tensor_layout=print_tensor_layout,
        print_tensor_lod=print_tensor_lod,
    )


def py_func(
    func: Callable[..., Any],
    x: Tensor | Sequence[Tensor] | None,
    out: Tensor | Sequence[Tensor] | None,
    backward_func: Callable[..., Any] | None = None,
    skip_vars_in_backward_input: Tensor | Sequence[Tensor] | None = None,
) -> Any:
    """Call `func` on NumPy copies of `x` in each run. `out` gives the results' types, and then holds them.

    `backward_func` takes `x` and `out`, less the skipped ones, then the gradients of `out`.
    It gives an array or None for each of `x`.
    """
    require_callable("py_func", func=func, backward_func=func if backward_func is None else backward_func)
    inputs, outputs, skipped = map(_tensors, (x, out, skip_vars_in_backward_input))
    if not all(is_symbolic(y) and not y.persistable for y in outputs):
        raise InvalidType("`out` must be static values, such as those of `Block.create_var`", "py_func")
    known, omitted = list(map(id, inputs + outputs)), set(map(id, skipped))
    if not omitted.issubset(known):
        raise InvalidArgument("`skip_vars_in_backward_input` must be among `x` and `out`", "py_func")
    passed = [key not in omitted for key in known] + [True] * len(outputs)

    def forward(*arrays: Array) -> Sequence[Any]:
        results = func(*arrays)
        return _listed(results) if outputs else []

    def backward(*arrays: Array) -> Sequence[Any]:
        assert backward_func is not None
        found = _listed(backward_func(*itertools.compress(arrays, passed)))
        return [np.zeros_like(array) if g is None else g for g, array in zip(found, arrays)]

    with context.using(grad_enabled=context.grad_enabled and backward_func is not None):
        results = custom.py_func(inputs, tuple(map(custom.declared, outputs)), forward, backward)
    for target, result in zip(outputs, results):
        target._data, target._view, target._storage = result._data, None, None
        attach(target, edge_of(result))
    return out


def static_pylayer(
    forward_fn: Callable[..., Any],
    inputs: Sequence[Tensor],
    backward_fn: Callable[..., Any] | None = None,
    name: str | None = None,
) -> Any:
    """`forward_fn(*inputs)`, whose gradient is `backward_fn(*gradients)`. Without that, there is none."""
    require_callable("static_pylayer", forward_fn=forward_fn)
    if not isinstance(inputs, list | tuple):
        raise InvalidType(f"`inputs` must be a list, but got {type(inputs).__name__}", "static_pylayer")
    forward = context.callee(forward_fn)
    if backward_fn is None:
        with context.using(grad_enabled=False):
            return forward(*inputs)
    require_callable("static_pylayer", backward_fn=backward_fn)
    backward = context.callee(backward_fn)
    return apply_with_gradient(
        "static_pylayer", lambda _, *x: forward(*x), lambda _, *seeds: backward(*seeds), inputs, {}
    )


def _listed(items: Any) -> list[Any]:
    return list(items) if isinstance(items, list | tuple) else [items]


def _tensors(given: Any) -> list[Tensor]:
    items = as_list(given)
    if not all(isinstance(item, Tensor) for item in items):
        raise InvalidType(f"needs a Tensor, a list of them or None, but got {given!r}", "py_func")
    return items
