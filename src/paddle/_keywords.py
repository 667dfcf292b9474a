"""PyTorch's spellings of keyword arguments, which Paddle accepts beside its own."""

from __future__ import annotations

import functools
from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeVar, cast

from paddlewheel.support.errors import InvalidArgument

Function = TypeVar("Function", bound=Callable[..., Any])


def also_named(**aliases: str) -> Callable[[Function], Function]:
    """Decorator: `also_named(dim="axis")` lets callers write `dim=` for `axis=`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if not kwargs:
                return function(*args)
            renamed = {aliases.get(name, name): value for name, value in kwargs.items()}
            if len(renamed) < len(kwargs):
                raise InvalidArgument(f"{', '.join(kwargs)} name one argument twice", function.__name__)
            return function(*args, **renamed)

        return cast(Function, call)

    return decorate


def spread_shape(function: Function) -> Function:
    """Decorator for a function whose first argument is `shape`: `zeros(2, 3)` and `zeros(size=[2, 3])`."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) > 1 and all(hasattr(arg, "__index__") for arg in args):
            args = (args,)
        return function(*args, **kwargs)

    return also_named(size="shape")(cast(Function, call))


def spread_sizes(function: Function) -> Function:
    """Decorator that also takes `f(x, 2, 3)` for `f(x, [2, 3])`, where the 3 would pass for a name."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) > 2 and not isinstance(args[2], str | None):
            return function(args[0], args[1:], **kwargs)
        return function(*args, **kwargs)

    return cast(Function, call)


def or_with_dim_first(other: Callable[..., Any]) -> Callable[[Function], Function]:
    """Decorator for `f(x, index, ...)`: PyTorch's order, `f(x, dim, index, ...)`, goes to `other`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            is_dim_first = isinstance(args[1], Integral) if len(args) > 1 else "dim" in kwargs
            return (other if is_dim_first else function)(*args, **kwargs)

        return cast(Function, call)

    return decorate


reduction_keywords = also_named(input="x", dim="axis", keepdims="keepdim")
