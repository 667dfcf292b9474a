"""Parameters as users give them, as tensors of one dtype and shape."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Number
from typing import Any, TypeAlias

import numpy as np

import paddle
from paddle._arguments import as_dims
from paddlewheel.ir.dims import Dims, broadcast
from paddlewheel.ir.dtypes import Kind, default_float
from paddlewheel.ops.casting import as_type, common_dtype
from paddlewheel.ops.control.assertion import checked
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

Values: TypeAlias = complex | Sequence[Any] | np.ndarray[Any, Any] | Tensor
Shape: TypeAlias = Sequence[Any] | Tensor


def as_shape(shape: Shape) -> Dims:
    if isinstance(shape, Number | str):
        raise InvalidType(f"a shape must be a sequence of integers, but got {shape!r}")
    return as_dims(shape)


@on_operands_device
def as_floats(**given: Values) -> list[Tensor]:
    """In the widest float dtype of the tensors and arrays; numbers and lists follow without being rounded."""
    for name, value in given.items():
        if not isinstance(value, Number | list | tuple | np.ndarray | Tensor):
            raise InvalidType(
                f"`{name}` must be a number, a list, an array or a Tensor, but got {type(value).__name__}"
            )
    values = [paddle.to_tensor(x) if isinstance(x, np.ndarray) else x for x in given.values()]
    inexact = [x for x in values if isinstance(x, Tensor) and x.dtype.is_inexact]
    dtype = common_dtype(inexact) if inexact else default_float()
    if dtype.kind is Kind.COMPLEX or any(isinstance(x, complex) for x in values):
        raise InvalidType(f"{' and '.join(f'`{name}`' for name in given)} must be real, not complex")
    return [as_type(x, dtype) if isinstance(x, Tensor) else paddle.to_tensor(x, dtype) for x in values]


def expanded(x: Tensor, dims: Dims) -> Tensor:
    """`x` broadcast with `dims`, and `x` itself where that changes nothing."""
    dims = broadcast(x.dims, dims)
    return x if x.dims == dims else paddle.broadcast_to(x, dims)


def parameters(**given: Values) -> list[Tensor]:
    """`as_floats`, broadcast together."""
    tensors = as_floats(**given)
    dims = broadcast(*(x.dims for x in tensors))
    return [expanded(x, dims) for x in tensors]


def refuse(invalid: Tensor, reason: str) -> None:
    """Raise if any element of `invalid` is true. A program drops this check, since nothing reads it."""
    try:
        checked(invalid, ~invalid, reason)
    except InvalidArgument:
        raise InvalidArgument(reason, "distribution") from None


def require_positive(**given: Tensor) -> None:
    for name, x in given.items():
        refuse(x <= 0, f"`{name}` must be positive")


def require_not_negative(**given: Tensor) -> None:
    for name, x in given.items():
        refuse(x < 0, f"`{name}` must not be negative")


def require_probabilities(probs: Tensor) -> None:
    refuse((probs < 0) | (probs > 1), "`probs` must be between 0 and 1")


def require_axes(count: int, **given: Sequence[Any]) -> None:
    for name, shape in given.items():
        if len(shape) < count:
            raise InvalidArgument(f"`{name}` has shape {list(shape)}, but needs {count} or more axes")


def require_instance(kind: type, **given: object) -> None:
    for name, value in given.items():
        if not isinstance(value, kind):
            raise InvalidType(f"`{name}` must be of type {kind.__name__}, but got {type(value).__name__}")
