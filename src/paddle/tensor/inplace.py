"""Results that go into a tensor that exists: the `foo_` forms, and `out=`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from paddlewheel.core.autodiff import is_leaf
from paddlewheel.core.context import context
from paddlewheel.core.dims import shapes_differ
from paddlewheel.core.errors import InvalidType
from paddlewheel.core.tensor import Tensor, is_symbolic
from paddlewheel.core.views import in_place, transform, write
from paddlewheel.ops.elementwise import assign
from paddlewheel.ops.rules import as_type


def _rounded_in_place(
    function: Callable[..., Tensor], target: Tensor, /, *args: Any, **kwargs: Any
) -> Tensor:
    def rounded(*args: Any, **kwargs: Any) -> Tensor:
        result = function(*args, **kwargs)
        return as_type(result, target.dtype) if result.dtype.kind <= target.dtype.kind else result

    return in_place(rounded, target, *args, **kwargs)


def in_place_form(
    function: Callable[..., Tensor], apply: Callable[..., Tensor] = _rounded_in_place
) -> Callable[..., Tensor]:
    """`foo_` for `foo`. By default the result takes the first argument's dtype and is written into it."""
    name = f"{function.__name__}_"
    signature = inspect.signature(function)
    parameters = [parameter for parameter in signature.parameters.values() if parameter.name != "out"]

    @functools.wraps(function)
    def form(*args: Any, **kwargs: Any) -> Tensor:
        target = args[0] if args else kwargs.pop("input" if "input" in kwargs else parameters[0].name, None)
        if not isinstance(target, Tensor):
            raise InvalidType(f"needs a Tensor to write to, but got {type(target).__name__}", name)
        if "out" in kwargs:
            raise InvalidType("writes to its first argument, so it takes no `out`", name)
        return apply(function, target, *args[1:], **kwargs)

    form.__name__ = form.__qualname__ = name
    form.__doc__ = f"The in-place form of `{function.__name__}`."
    form.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return form


def into(out: Tensor | None, result: Tensor) -> Tensor:
    """Honour `out=`: if there is such a tensor, it takes the shape, dtype and elements of `result`."""
    if out is None:
        return result
    if isinstance(out, Tensor) and not (result.stop_gradient or out.persistable) and is_leaf(out):
        out.stop_gradient = True  # it was only a buffer, and now takes the history of `result`
    return overwrite(out, result)


def overwrite(target: Tensor, value: Tensor) -> Tensor:
    """Write `value` into `target`. If it does not fit, `target` leaves its storage and becomes a copy."""
    if not isinstance(target, Tensor) or not isinstance(value, Tensor):
        raise InvalidType(f"needs two Tensors, but got {type(target).__name__} and {type(value).__name__}")
    # As in Paddle, a parameter or another source of gradients can be assigned to, and remains one.
    is_source = (
        not target.stop_gradient and is_leaf(target) and (target.persistable or not is_symbolic(target))
    )
    with context.using(grad_enabled=context.grad_enabled and not is_source):
        if target.dtype is value.dtype and not shapes_differ(target.dims, value.dims):
            return write(target, value)
        return transform(lambda _: assign(value), target)
