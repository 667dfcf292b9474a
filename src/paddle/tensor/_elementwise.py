"""The public face of an elementwise op, which is the same for dozens of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddle._keywords import also_named
from paddle.tensor.inplace import into
from paddlewheel.core.op import Op
from paddlewheel.core.tensor import Operand, Tensor


def unary(op: Op[..., Tensor], doc: str, module: str) -> Callable[..., Tensor]:
    def function(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        return op(x) if out is None else into(out, op(x))

    return also_named(input="x")(named(function, op.name, doc, module))


def binary(op: Op[..., Tensor], doc: str, module: str) -> Callable[..., Tensor]:
    def function(x: Tensor, y: Operand, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        return op(x, y) if out is None else into(out, op(x, y))

    return also_named(input="x", other="y")(named(function, op.name, doc, module))


def named(function: Any, name: str, doc: str, module: str) -> Any:
    """Pickle finds a function by its module and name."""
    function.__name__ = function.__qualname__ = name
    function.__doc__, function.__module__ = doc, module
    return function
