"""PyTorch's spellings of keyword arguments, which Paddle accepts beside its own."""

from __future__ import annotations

import functools
from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeVar, cast

from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

Function = TypeVar("Function", bound=Callable[..., Any])


def also_named(**aliases: str) -> Callable[[Function], Function]:
    """Decorator: `also_named(dim="axis")` lets callers write `dim=` for `axis=`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if not kwargs:
                return function(*args)
            return function(*args, **_renamed(kwargs, aliases, function))

        return cast(Function, call)

    return decorate


def _renamed(kwargs: dict[str, Any], aliases: dict[str, str], function: Callable[..., Any]) -> dict[str, Any]:
    for name in kwargs:
        if name in aliases:
            break
    else:
        return kwargs
    renamed = {aliases.get(name, name): value for name, value in kwargs.items()}
    if len(renamed) < len(kwargs):
        raise InvalidArgument(f"{', '.join(kwargs)} name one argument twice", function.__name__)
    return renamed


def spread_shape(function: Function) -> Function:
    """Decorator for a function whose first argument is `shape`: `zeros(2, 3)` and `zeros(size=[2, 3])`."""
    aliases = {"size": "shape"}

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) > 1 and hasattr(args[0], "__index__") and all(hasattr(arg, "__index__") for arg in args):
            args = (args,)
        return function(*args, **_renamed(kwargs, aliases, function)) if kwargs else function(*args)

    return cast(Function, call)


def spread_sizes(**aliases: str) -> Callable[[Function], Function]:
    """As `also_named`, and `f(x, 2, 3)` stands for `f(x, [2, 3])`, where the 3 would pass for a name."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if len(args) > 2 and args[2] is not None and not isinstance(args[2], str):
                args = args[0], args[1:]
            return function(*args, **_renamed(kwargs, aliases, function)) if kwargs else function(*args)

        return cast(Function, call)

    return decorate


def or_with_dim_first(other: Callable[..., Any], /, **aliases: str) -> Callable[[Function], Function]:
    """As `also_named`, for `f(x, index, ...)`. PyTorch's order, `f(x, dim, index, ...)`, goes to `other`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if len(args) > 1:
                is_dim_first = not isinstance(args[1], Tensor) and isinstance(args[1], Integral)
            else:
                is_dim_first = "dim" in kwargs
            if is_dim_first:
                return other(*args, **kwargs)
            return function(*args, **_renamed(kwargs, aliases, function)) if kwargs else function(*args)

        return cast(Function, call)

    return decorate


reduction_keywords = also_named(input="x", dim="axis", keepdims="keepdim")
