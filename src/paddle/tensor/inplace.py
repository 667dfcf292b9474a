"""Results that go into a tensor that exists: the `foo_` forms, and `out=`."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any

from paddle._arguments import require_tensor
from paddle.base.mode import is_building_program
from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.op import Op
from paddlewheel.ops.casting import as_type, assign
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mode import graph_break
from paddlewheel.tensor.mutation import (
    in_place,
    is_from_outside,
    share_storage,
    transform,
    update_directly,
    write,
)
from paddlewheel.tensor.tape import is_leaf
from paddlewheel.tensor.tensor import Tensor, is_symbolic, on_device_of
from paddlewheel.tensor.views import is_untracked_array


def _takes_dtype(target: Tensor, result: Tensor) -> bool:
    """Whether `target` takes the dtype of a float `result`, as in Paddle. A view or a capture cannot."""
    if result.dtype is target.dtype or not result.dtype.is_inexact or shapes_differ(result.dims, target.dims):
        return False
    return target._view is None and not is_from_outside(target)


def _rounded_in_place(
    function: Callable[..., Tensor], target: Tensor, /, *args: Any, **kwargs: Any
) -> Tensor:
    """Write `function(target, ...)` into `target`, rounded to its dtype unless it takes the new one."""

    def rounded(*args: Any, **kwargs: Any) -> Tensor:
        result = function(*args, **kwargs)
        if result._data.dtype is target._data.dtype:
            return result
        if _takes_dtype(target, result):
            transform(lambda _: assign(result), target)
        return as_type(result, target.dtype) if result.dtype.kind <= target.dtype.kind else result

    return in_place(rounded, target, *args, **kwargs)


def skips_write(name: str) -> bool:
    """Whether the in-place form of that name only gives its result, as Paddle's do in static mode."""
    if is_static := is_building_program():
        warnings.warn(f"in static mode {name} writes nothing, as in Paddle: use its result", stacklevel=3)
    return is_static


_signatures: dict[object, inspect.Signature] = {}


def _signature_without_out(function: Callable[..., Tensor]) -> inspect.Signature:
    """Cached by code, which dozens of elementwise functions share, since `inspect` slows `import paddle`."""
    code = inspect.unwrap(function).__code__
    if code not in _signatures:
        signature = inspect.signature(function)
        kept = [parameter for parameter in signature.parameters.values() if parameter.name != "out"]
        _signatures[code] = signature.replace(parameters=kept)
    return _signatures[code]


def in_place_form(
    function: Callable[..., Tensor],
    apply: Callable[..., Tensor] = _rounded_in_place,
    writes_in_programs: bool = False,
    op: Op[..., Tensor] | None = None,
) -> Callable[..., Tensor]:
    """`foo_` for `foo`. By default the result is written into the first argument.

    `op` is what `foo(x, y)` comes down to for floats, if `update_directly` can run that.
    """
    name = f"{function.__name__}_"
    signature = _signature_without_out(function)
    first = next(iter(signature.parameters))

    @functools.wraps(function)
    def form(*args: Any, **kwargs: Any) -> Tensor:
        if op is not None and len(args) == 2 and not kwargs and update_directly(op, args[0], args[1]):
            return args[0]
        target = args[0] if args else kwargs.pop("input" if "input" in kwargs else first, None)
        if not isinstance(target, Tensor):
            raise InvalidType(f"needs a Tensor to write to, but got {type(target).__name__}", name)
        if "out" in kwargs:
            raise InvalidType("writes to its first argument, so it takes no `out`", name)
        if not writes_in_programs and skips_write(name):
            return function(target, *args[1:], **kwargs)
        return apply(function, target, *args[1:], **kwargs)

    form.__name__ = form.__qualname__ = name
    form.__doc__ = f"The in-place form of `{function.__name__}`."
    form.__signature__ = signature  # type: ignore[attr-defined]
    return form


def into(out: Tensor | None, result: Tensor) -> Tensor:
    """Honour `out=`: if there is such a tensor, it takes the shape, dtype and elements of `result`."""
    return result if out is None else overwrite(out, result)


def overwrite(target: Tensor, value: Tensor, is_counted: bool = True) -> Tensor:
    """Write `value` into `target`. If it does not fit, `target` leaves its storage and becomes a copy.

    As in Paddle, `target` takes the history of `value` if that has one, and otherwise keeps its own.
    """
    if not isinstance(target, Tensor) or not isinstance(value, Tensor):
        raise InvalidType(f"needs two Tensors, but got {type(target).__name__} and {type(value).__name__}")
    is_source = not target.stop_gradient and is_leaf(target)
    if target.stop_gradient or (is_symbolic(target) and not target.persistable):
        keeps_history = False
    else:  # a program's parameters remain parameters
        keeps_history = value.stop_gradient or (target.persistable and is_from_outside(target))
    with context.using(grad_enabled=context.grad_enabled and not keeps_history):
        if is_source and context.grad_enabled and not is_symbolic(target):
            target.stop_gradient = True
        if target.dtype is value.dtype and not shapes_differ(target.dims, value.dims):
            return write(target, value, is_counted)
        return transform(lambda _: assign(value), target)


def refill(x: Tensor, value: Tensor) -> Tensor:
    """As `write`, but the overwritten elements get a gradient of zeros instead of None."""
    if not is_untracked_array(x) and not x.stop_gradient:
        with on_device_of(x):
            value = where(full((), True, DType.BOOL), value, x)
    return write(x, value)


def rebind(target: Tensor, source: Tensor) -> None:
    """`target.data = source`. A static Program cannot move a variable to other memory, so it copies."""
    require_tensor("Tensor.data", source, "value")
    if not is_from_outside(target):
        return share_storage(target, source)
    graph_break("`.data =` on a tensor from outside")
    with context.using(grad_enabled=False):
        overwrite(target, source)
