"""Results that go into a tensor that exists: the `foo_` forms, and `out=`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from paddlewheel.core.dims import shapes_differ
from paddlewheel.core.errors import InvalidType
from paddlewheel.core.tensor import Tensor
from paddlewheel.core.views import in_place, transform, write
from paddlewheel.ops.elementwise import assign
from paddlewheel.ops.rules import as_type


def in_place_form(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """`foo_` for `foo`. The result is rounded to the first argument's dtype, and written into it."""
    name = f"{function.__name__}_"

    def rounded(target: Tensor, /, *args: Any, **kwargs: Any) -> Tensor:
        result = function(target, *args, **kwargs)
        return as_type(result, target.dtype) if result.dtype.kind <= target.dtype.kind else result

    @functools.wraps(function)
    def form(*args: Any, **kwargs: Any) -> Tensor:
        target = args[0] if args else kwargs.pop(next(iter(inspect.signature(function).parameters)), None)
        if not isinstance(target, Tensor):
            raise InvalidType(f"needs a Tensor to write to, but got {type(target).__name__}", name)
        return in_place(rounded, target, *args[1:], **kwargs)

    form.__name__ = form.__qualname__ = name
    form.__doc__ = f"The in-place form of `{function.__name__}`."
    return form


def into(out: Tensor | None, result: Tensor) -> Tensor:
    """Honour `out=`: if there is such a tensor, it takes the shape, dtype and elements of `result`."""
    return result if out is None else overwrite(out, result)


def overwrite(target: Tensor, value: Tensor) -> Tensor:
    """Write `value` into `target`. If it does not fit, `target` leaves its storage and becomes a copy."""
    if not isinstance(target, Tensor) or not isinstance(value, Tensor):
        raise InvalidType(f"needs two Tensors, but got {type(target).__name__} and {type(value).__name__}")
    if target.dtype is value.dtype and not shapes_differ(target.dims, value.dims):
        return write(target, value)
    return transform(lambda _: assign(value), target)
