"""PyTorch's spellings of keyword arguments, which Paddle accepts beside its own."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from paddlewheel.core.errors import InvalidArgument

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


reduction_keywords = also_named(input="x", dim="axis", keepdims="keepdim")
