"""Tensors made from attributes alone."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddlewheel.core.context import silenced
from paddlewheel.core.dims import Dim, Dims, Extent, are_known, larger, product
from paddlewheel.core.dtypes import DType, Kind, Number
from paddlewheel.core.errors import InvalidArgument, InvalidType, PaddleError
from paddlewheel.core.ir import Array, Literal, TensorType
from paddlewheel.core.op import composite, primitive
from paddlewheel.core.tensor import Operand, Tensor, item_of, wrap
from paddlewheel.ops.arithmetic import ceil, floor
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.logic import checked, isfinite
from paddlewheel.ops.rules import as_type, require_shape, with_size
from paddlewheel.ops.views import broadcast_to, concat, regroup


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
        return broadcast_to(as_type(regroup(value, ()), dtype), shape)
    element = constant(Literal(as_element(value, dtype)))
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
    return full(x.dims, 0, x.dtype)


def or_zeros(gradient: Tensor | None, x: Tensor) -> Tensor:
    """The gradient of `x`, with zeros in place of one that never arrived."""
    return zeros_like(x) if gradient is None else gradient


def _as_vector(sizes: Dims) -> Tensor:
    if are_known(sizes):
        return constant(Literal(np.array(sizes, np.int64)))
    return concat([full((1,), size, DType.INT64) for size in sizes])


@composite()
def shape64(input: Tensor) -> Tensor:
    return _as_vector(input.dims)


@composite()
def shape(input: Tensor) -> Tensor:
    return as_type(shape64(input), DType.INT32)


@composite()
def full_int_array(value: Dims, dtype: DType, place: object = None) -> Tensor:
    return as_type(_as_vector(value), dtype)


@composite()
def numel(x: Tensor) -> Tensor:
    return full((), product(x.dims), DType.INT64)


def is_whole(bound: Operand) -> bool:
    return not bound.dtype.is_inexact if isinstance(bound, Tensor) else isinstance(bound, int | Dim)


def _exact_dtype(*bounds: Operand) -> DType:
    """Integers are counted exactly; anything else in float64."""
    return DType.INT64 if all(map(is_whole, bounds)) else DType.FLOAT64


def bounds_for(dtype: DType, *bounds: Operand) -> tuple[Operand, ...]:
    """As in Paddle, the bounds of a range of integers lose their fractions first."""

    def truncated(bound: Any) -> Operand:
        if is_whole(bound):
            return bound
        if isinstance(bound, Tensor):
            return as_type(checked(bound, isfinite(bound), "the range must be finite"), DType.INT64)
        return int(bound) if math.isfinite(bound) else bound

    return tuple(map(truncated, bounds)) if dtype.kind is Kind.INTEGER else bounds


def _counting_dtype(dtype: DType, *bounds: Operand) -> DType:
    """As in Paddle, a range of floats is counted in its own precision, which decides if the end is in it."""
    exact = _exact_dtype(*bounds)
    return DType.FLOAT32 if exact is DType.FLOAT64 and dtype.real.itemsize < 8 else exact


def _length(start: Operand, end: Operand, step: Operand, dtype: DType, is_closed: bool = False) -> Extent:
    """How many steps from `start` lie before `end`, or if `is_closed` not after it."""
    counting = _counting_dtype(dtype, start, end, step)
    if all(isinstance(bound, Number) for bound in (start, end, step)):
        return _known_length(start, end, step, counting, is_closed)
    first, last, stride = (full((), bound, counting) for bound in (start, end, step))
    stride = checked(stride, stride != 0, "`step` must not be 0")
    if counting is DType.INT64:
        count = (last - first) // stride + 1 if is_closed else -((first - last) // stride)
    else:
        count = floor((last - first) / stride + 1) if is_closed else ceil((last - first) / stride)
    return item_of(as_type(checked(count, isfinite(count), "the range must be finite"), DType.INT64))


def _known_length(start: Any, end: Any, step: Any, counting: DType, is_closed: bool) -> int:
    if counting is DType.INT64 and step:
        return (end - start) // step + 1 if is_closed else -((start - end) // step)
    real = np.float32 if counting is DType.FLOAT32 else np.float64
    steps = silenced().run(lambda: (real(end) - real(start)) / real(step))
    if not math.isfinite(steps):
        raise InvalidArgument(f"steps of {step} do not lead from {start} to {end}")
    return math.floor(steps + 1) if is_closed else math.ceil(steps)


def _stepped(start: Operand, step: Operand, length: Extent, exact: DType) -> Tensor:
    return as_type(iota(larger(length, 0)), exact) * full((), step, exact) + full((), start, exact)


@dataclass(frozen=True)
class _Steps:
    """The `end` of a lifted range, whose length is known although its start and step are tensors."""

    count: int


@composite()
def arange(start: Operand, end: Operand, step: Operand, dtype: DType, place: object = None) -> Tensor:
    if isinstance(end, _Steps):
        return as_type(_stepped(start, step, end.count, _exact_dtype(start)), dtype)
    start, end, step = bounds_for(dtype, start, end, step)
    length = _length(start, end, step, dtype)
    return as_type(_stepped(start, step, length, _exact_dtype(start, end, step)), dtype)


@arange.lifting
def _(start: Any, end: Any, step: Any, dtype: DType, place: object) -> tuple[Any, ...] | None:
    if all(type(x) in (int, float) for x in (start, end, step)) and (start, step) != (0, 1):
        with suppress(PaddleError):  # the op itself reports it
            start, end, step = bounds_for(dtype, start, end, step)
            first, stride = (wrap(as_element(x, _exact_dtype(start, end, step))) for x in (start, step))
            return first, _Steps(operator.index(_length(start, end, step, dtype))), stride, dtype
    return None


@composite()
def linspace(start: Operand, stop: Operand, number: Extent, dtype: DType, place: object = None) -> Tensor:
    exact = DType.COMPLEX128 if dtype.kind is Kind.COMPLEX else DType.FLOAT64
    first, last = full((), start, exact), full((), stop, exact)
    index, gaps = iota(number), larger(number - 1, 1)
    spaced = first + as_type(index, exact) * (last - first) / full((), gaps, exact)
    return as_type(where(index == full((), gaps, DType.INT64), last, spaced), dtype)


@composite(inline=True)
def whole_linspace(start: Operand, stop: Operand, number: Extent, dtype: DType) -> Tensor:
    """`linspace` of integers. As in Paddle, it steps from the nearer end, which decides what is cut off."""
    first, last = (full((), bound, DType.FLOAT64) for bound in bounds_for(dtype, start, stop))
    step = (last - first) / full((), larger(number - 1, 1), DType.FLOAT64)
    index = as_type(iota(number), DType.FLOAT64)
    is_early = iota(number) < larger(number // 2, 1)
    return as_type(where(is_early, first + step * index, last - step * (number - 1 - index)), dtype)


@composite()
def logspace(
    start: Operand, stop: Operand, num: Extent, base: Operand, dtype: DType, place: object = None
) -> Tensor:
    return as_type(full((), base, DType.FLOAT64) ** linspace(start, stop, num, DType.FLOAT64), dtype)


@composite(inline=True)
def closed_range(start: Operand, end: Operand, step: Operand, dtype: DType) -> Tensor:
    """`arange` that includes `end`, if a step lands on it."""
    start, end, step = bounds_for(dtype, start, end, step)
    length = _length(start, end, step, dtype, is_closed=True)
    return as_type(_stepped(start, step, length, _exact_dtype(start, end, step)), dtype)


def _diagonals(rows: Extent, columns: Extent) -> Tensor:
    """For each place in a matrix, how far it lies above the main diagonal."""
    return iota(columns) - positions((rows, columns), 0)


@composite()
def eye(num_rows: Extent, num_columns: Extent, dtype: DType = DType.FLOAT32, place: object = None) -> Tensor:
    return as_type(_diagonals(num_rows, num_columns) == 0, dtype)


def require_matrices(x: Tensor) -> None:
    if x.ndim < 2:
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must have at least 2 axes")


def _keep_diagonals(x: Tensor, keeps: Callable[[Tensor], Tensor]) -> Tensor:
    require_matrices(x)
    return where(keeps(_diagonals(*x.dims[-2:])), x, False)


@composite()
def tril(x: Tensor, diagonal: Extent = 0) -> Tensor:
    return _keep_diagonals(x, lambda height: height <= diagonal)


@composite()
def triu(x: Tensor, diagonal: Extent = 0) -> Tensor:
    return _keep_diagonals(x, lambda height: height >= diagonal)
