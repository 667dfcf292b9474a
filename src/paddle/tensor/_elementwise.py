"""The public face of an elementwise op, which is the same for dozens of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from paddle._keywords import also_named
from paddle.tensor.inplace import into
from paddlewheel.ir.dtypes import Kind, promote
from paddlewheel.ir.op import Op
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.math.arithmetic import truncate_for_integers
from paddlewheel.ops.shape.views import detach
from paddlewheel.tensor.tensor import Operand, Tensor


def unary(op: Op[..., Tensor], doc: str, module: str) -> Callable[..., Tensor]:
    """The API function of an op with one operand, with `name=`, `out=` and PyTorch's keywords."""

    def function(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        return op(x) if out is None else into(out, op(x))

    return also_named(input="x")(named(function, op.name, doc, module))


def binary(
    op: Op[..., Tensor], doc: str, module: str, prepare: Callable[..., Sequence[Any]] | None = None
) -> Callable[..., Tensor]:
    """As `unary`, for two operands. `prepare` converts both first."""

    def function(x: Tensor, y: Operand, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        if prepare is not None:
            x, y = prepare(x, y)
        return op(x, y) if out is None else into(out, op(x, y))

    return also_named(input="x", other="y")(named(function, op.name, doc, module))


def have_one_dtype(operands: Sequence[Any]) -> bool:
    """Whether all are tensors of the same dtype, so that there is nothing to promote."""
    for x in operands:
        if not isinstance(x, Tensor) or x._is_number or x._data.dtype is not operands[0]._data.dtype:
            return False
    return True


def in_widest_float(*operands: Any) -> Sequence[Any]:
    """Float tensors in their common dtype, which here even a 0-D one widens. Other mixes stay as they are."""
    if have_one_dtype(operands):
        return operands
    dtypes = {x.dtype if isinstance(x, Tensor) and not x._is_number else None for x in operands}
    floats = [dtype for dtype in dtypes if dtype is not None and dtype.kind is Kind.FLOAT]
    if len(floats) < 2 or len(floats) < len(dtypes):
        return operands
    return [as_type(x, reduce(promote, floats)) for x in operands]


def with_truncated_number(x: Tensor, y: Operand) -> tuple[Tensor, Operand]:
    """Beside integers, some of Paddle's functions drop the fraction of a number. Their operators do not."""
    return x, truncate_for_integers(x, y)


def without_gradient(operand: Any) -> Any:
    """An argument to which Paddle passes no gradient."""
    return detach(operand) if isinstance(operand, Tensor) and not operand.stop_gradient else operand


def named(function: Any, name: str, doc: str, module: str) -> Any:
    """Give a generated function its name, docstring and module. Pickle finds it by those."""
    function.__name__ = function.__qualname__ = name
    function.__doc__, function.__module__ = doc, module
    return function
