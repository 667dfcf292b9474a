"""Evenly spaced numbers, and coordinate grids."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from paddlewheel.ir.dims import Dim, Extent, larger, product
from paddlewheel.ir.dtypes import DType, Kind, Number
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import as_element, full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.logic import isfinite
from paddlewheel.ops.math.rounding import ceil, floor
from paddlewheel.ops.rules import with_size
from paddlewheel.ops.shape.views import broadcast_to, reshape_to
from paddlewheel.support.errors import InvalidArgument, PaddleError
from paddlewheel.tensor.context import silenced
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Operand, Tensor, item_of, wrap


def is_integer_bound(bound: Operand) -> bool:
    return not bound.dtype.is_inexact if isinstance(bound, Tensor) else isinstance(bound, int | Dim)


def _exact_dtype(*bounds: Operand) -> DType:
    """Integers are counted exactly; anything else in float64."""
    return DType.INT64 if all(map(is_integer_bound, bounds)) else DType.FLOAT64


def truncate_bounds(dtype: DType, *bounds: Operand) -> tuple[Operand, ...]:
    """As in Paddle, the bounds of a range of integers lose their fractions first."""

    def truncated(bound: Any) -> Operand:
        if is_integer_bound(bound):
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


def _progression(start: Operand, step: Operand, length: Extent, exact: DType) -> Tensor:
    return as_type(iota(larger(length, 0)), exact) * full((), step, exact) + full((), start, exact)


@composite()
def arange(start: Operand, end: Operand, step: Operand, dtype: DType, place: object = None) -> Tensor:
    if isinstance(end, tuple):  # it was lifted, and `end` has only the length
        return as_type(_progression(start, step, end[0], _exact_dtype(start)), dtype)
    start, end, step = truncate_bounds(dtype, start, end, step)
    length = _length(start, end, step, dtype)
    return as_type(_progression(start, step, length, _exact_dtype(start, end, step)), dtype)


@arange.lifting
def _(start: Any, end: Any, step: Any, dtype: DType, place: object) -> tuple[Any, ...] | None:
    if {type(start), type(end), type(step)} in ({float}, {int, float}):
        with suppress(PaddleError):  # the op itself reports it
            start, end, step = truncate_bounds(dtype, start, end, step)
            first, stride = (wrap(as_element(x, _exact_dtype(start, end, step))) for x in (start, step))
            return first, (_length(start, end, step, dtype),), stride, dtype
    return None


@composite()
def linspace(start: Operand, stop: Operand, number: Extent, dtype: DType, place: object = None) -> Tensor:
    exact = DType.COMPLEX128 if dtype.kind is Kind.COMPLEX else DType.FLOAT64
    first, last = full((), start, exact), full((), stop, exact)
    index, gaps = iota(number), larger(number - 1, 1)
    spaced = first + as_type(index, exact) * (last - first) / full((), gaps, exact)
    return as_type(where(index == full((), gaps, DType.INT64), last, spaced), dtype)


@composite(internal=True, inline=True)
def whole_linspace(start: Operand, stop: Operand, number: Extent, dtype: DType) -> Tensor:
    """`linspace` of integers. As in Paddle, it steps from the nearer end, which affects the truncation."""
    first, last = (full((), bound, DType.FLOAT64) for bound in truncate_bounds(dtype, start, stop))
    step = (last - first) / full((), larger(number - 1, 1), DType.FLOAT64)
    index = as_type(iota(number), DType.FLOAT64)
    is_early = iota(number) < larger(number // 2, 1)
    return as_type(where(is_early, first + step * index, last - step * (number - 1 - index)), dtype)


@composite()
def logspace(
    start: Operand, stop: Operand, num: Extent, base: Operand, dtype: DType, place: object = None
) -> Tensor:
    return as_type(full((), base, DType.FLOAT64) ** linspace(start, stop, num, DType.FLOAT64), dtype)


@composite(internal=True, inline=True)
def closed_range(start: Operand, end: Operand, step: Operand, dtype: DType) -> Tensor:
    """`arange` that includes `end`, if a step lands on it."""
    start, end, step = truncate_bounds(dtype, start, end, step)
    length = _length(start, end, step, dtype, is_closed=True)
    return as_type(_progression(start, step, length, _exact_dtype(start, end, step)), dtype)


@composite()
def meshgrid(inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
    if not inputs or any(x.ndim > 1 for x in inputs):
        raise InvalidArgument(f"needs vectors or numbers, but got shapes {[list(x.dims) for x in inputs]}")
    dims = tuple(product(x.dims) for x in inputs)
    return tuple(
        broadcast_to(reshape_to(x, with_size((1,) * len(dims), axis, dims[axis])), dims)
        for axis, x in enumerate(inputs)
    )
