"""Tensors made from attributes alone."""

from __future__ import annotations

import numpy as np

from paddlewheel.core.context import silenced
from paddlewheel.core.dims import Dim, Dims, Extent
from paddlewheel.core.dtypes import DType, Kind, Number
from paddlewheel.core.errors import InvalidArgument, InvalidType
from paddlewheel.core.ir import Array, Literal, TensorType
from paddlewheel.core.op import composite, primitive
from paddlewheel.core.tensor import Operand, Tensor
from paddlewheel.ops.rules import as_type, require_shape
from paddlewheel.ops.views import broadcast_to, regroup


@primitive(array_kernel=lambda literal: literal.array.copy())
def constant(literal: Literal) -> TensorType:
    return TensorType.of(literal.array)


@primitive(array_kernel=lambda size: np.array(size, np.int64))
def size_as_tensor(size: Extent) -> TensorType:
    return TensorType((), DType.INT64)


@primitive(array_kernel=lambda length: np.arange(length, dtype=np.int64))
def iota(length: Extent) -> TensorType:
    """0, 1, 2, ... Fused kernels compute it from their position, so it takes no memory."""
    require_shape((length,))
    return TensorType((length,), DType.INT64)


def positions(dims: Dims, axis: int) -> Tensor:
    """The index along `axis`, shaped to broadcast against `dims`."""
    return regroup(iota(dims[axis]), (dims[axis],) + (1,) * (len(dims) - axis - 1))


def as_element(value: Number, dtype: DType) -> Array:
    """A number as a 0-D array, if it fits in `dtype`."""
    if not isinstance(value, Number | np.number | np.bool_):
        raise InvalidType(f"the value must be a number or a Tensor, but got {type(value).__name__}")
    if isinstance(value, complex) and dtype.kind is not Kind.COMPLEX:
        raise InvalidType(f"the complex value {value} does not fit in {dtype.label}")
    try:
        return silenced().run(np.array, value, dtype.numpy)
    except (OverflowError, ValueError):
        raise InvalidArgument(f"the value {value} does not fit in {dtype.label}") from None


@composite()
def full(shape: Dims, value: Operand, dtype: DType = DType.FLOAT32, place: object = None) -> Tensor:
    if isinstance(value, Dim):
        value = size_as_tensor(value)
    if isinstance(value, Tensor):
        return broadcast_to(as_type(regroup(value, ()), dtype), shape)
    element = constant(Literal(as_element(value, dtype)))
    return broadcast_to(element, shape) if shape else element


@composite()
def full_like(x: Tensor, value: Operand, dtype: DType | None = None, place: object = None) -> Tensor:
    return full(x.dims, value, dtype or x.dtype)


def zeros_like(x: Tensor) -> Tensor:
    return full(x.dims, 0, x.dtype)
