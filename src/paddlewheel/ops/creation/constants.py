"""Constants, filled tensors, and the index tensors `iota` and `positions`."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import numpy as np

from paddlewheel.ir.dims import Dim, Dims, Extent
from paddlewheel.ir.dtypes import DType, Kind, Number
from paddlewheel.ir.graph import Array, Literal, TensorType
from paddlewheel.ir.symbolic import computed_array
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.rules import require_shape, with_size
from paddlewheel.ops.shape.views import broadcast_to, reshape_to
from paddlewheel.support.errors import InvalidArgument, InvalidType, PaddleError
from paddlewheel.tensor.context import silenced
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Operand, Tensor, on_device_of, wrap


@primitive(internal=True, array_kernel=lambda literal: literal.array.copy())
def constant(literal: Literal) -> TensorType:
    return TensorType.of(literal.array)


@primitive(internal=True, array_kernel=lambda size: np.array(size, np.int64))
def size_as_tensor(size: Extent) -> TensorType:
    return TensorType((), DType.INT64)


@primitive(internal=True, array_kernel=lambda length: np.arange(length, dtype=np.int64))
def iota(length: Extent) -> TensorType:
    """0, 1, 2, ... Fused kernels compute it from their position, so it takes no memory."""
    require_shape((length,))
    return TensorType((length,), DType.INT64)


def positions(dims: Dims, axis: int) -> Tensor:
    """A broadcast iota: the index along `axis`, shaped to broadcast against `dims`."""
    return reshape_to(iota(dims[axis]), (dims[axis],) + (1,) * (len(dims) - axis - 1))


def as_element(value: Number, dtype: DType) -> Array:
    """A number as a 0-D array, if it fits in `dtype`."""
    if not isinstance(value, Number | np.number | np.bool_):
        raise InvalidType(f"the value must be a number or a Tensor, but got {type(value).__name__}")
    if isinstance(value, complex) and dtype.kind is not Kind.COMPLEX:
        raise InvalidType(f"the complex value {value} does not fit in {dtype.label}")
    try:
        return silenced().run(np.array, value, dtype.numpy)
    except (OverflowError, ValueError):
        # Programs mean these two as Paddle converts them: -1 for all bits set, -inf for the lowest integer.
        if dtype.numpy.kind == "u" and -(2 ** (8 * dtype.itemsize - 1)) <= value.real < 0:
            return np.array(int(value.real)).astype(dtype.numpy)
        if dtype in (DType.INT32, DType.INT64) and value == -math.inf:
            return np.array(dtype.limits.min, dtype.numpy)
        raise InvalidArgument(f"the value {value} does not fit in {dtype.label}") from None


@composite()
def full(shape: Dims, value: Operand, dtype: DType = DType.FLOAT32, place: object = None) -> Tensor:
    if isinstance(value, Dim):
        value = size_as_tensor(value)
    if isinstance(value, Tensor):
        return broadcast_to(as_type(reshape_to(value, ()), dtype), shape)
    element = constant(Literal(computed_array((), as_element, value, dtype)))
    return broadcast_to(element, shape) if shape else element


@full.lifting
def _(shape: Dims, value: Operand, dtype: DType, place: object) -> tuple[Any, ...] | None:
    if isinstance(value, Number) and value not in (0, 1):
        with suppress(PaddleError):  # the op itself reports it
            return shape, wrap(as_element(value, dtype)), dtype
    return None


@composite()
def full_like(x: Tensor, value: Operand, dtype: DType | None = None, place: object = None) -> Tensor:
    return full(x.dims, value, dtype or x.dtype)


@full_like.lifting
def _(x: Tensor, value: Operand, dtype: DType | None, place: object) -> tuple[Any, ...] | None:
    lifted = isinstance(x, Tensor) and full.lift and full.lift(x.dims, value, dtype or x.dtype, place)
    return (x, *lifted[1:]) if lifted else None


@composite()
def full_batch_size_like(
    input: Tensor,
    shape: Dims,
    dtype: DType,
    value: float,
    input_dim_idx: int,
    output_dim_idx: int,
    place: None = None,
) -> Tensor:
    """`full`, with one size taken from `input`. Exported models have it for `number / tensor`."""
    if not (0 <= input_dim_idx < input.ndim and 0 <= output_dim_idx < len(shape)):
        raise InvalidArgument(
            f"shapes {list(input.dims)} and {list(shape)} lack axes {input_dim_idx} and {output_dim_idx}"
        )
    return full(with_size(shape, output_dim_idx, input.dims[input_dim_idx]), value, dtype)


def zeros_like(x: Tensor) -> Tensor:
    with on_device_of(x):
        return full(x.dims, 0, x.dtype)


def or_zeros(gradient: Tensor | None, x: Tensor) -> Tensor:
    """The gradient of `x`, with zeros in place of one that never arrived."""
    return zeros_like(x) if gradient is None else gradient
