"""New tensors."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from paddle._arguments import DTypeLike, ShapeLike, SizeLike, as_count, as_dims, as_extent
from paddle._keywords import also_named, spread_shape
from paddle.device import PlaceLike, moved
from paddle.tensor.conversion import to_tensor
from paddle.tensor.inplace import in_place_form, into, overwrite
from paddlewheel.ir.dtypes import DType, Kind, as_dtype, default_float
from paddlewheel.ir.graph import find
from paddlewheel.ops import casting
from paddlewheel.ops.creation import constants, ranges, triangular
from paddlewheel.ops.math import complex_numbers
from paddlewheel.ops.shape.views import detach
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Operand, Tensor

__all__ = [
    "arange",
    "assign",
    "clone",
    "complex",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "linspace",
    "logspace",
    "ones",
    "ones_like",
    "polar",
    "range",
    "tril",
    "tril_",
    "triu",
    "triu_",
    "zeros",
    "zeros_like",
]


_DTYPES_OF_FILLS: dict[type, DType] = {bool: DType.BOOL, builtins.complex: DType.COMPLEX128}


def dtype_or(default: DType, dtype: DTypeLike | None) -> DType:
    return default if dtype is None else as_dtype(dtype)


def with_creation_options(x: Tensor, out: Tensor | None, device: PlaceLike, requires_grad: bool) -> Tensor:
    """Apply the options that all creation functions have. `pin_memory` is a hint, without effect."""
    if not x.stop_gradient:
        x = detach(x)
    if out is not None or device is not None:
        x = into(out, moved(x, device))
    if requires_grad:
        x.stop_gradient = False
    return x


def _number(value: Any) -> Operand:
    """NumPy's scalars, and numbers in quotes, as Python's."""
    if type(value) is int or type(value) is float:
        return value
    if isinstance(value, str):
        return int(value) if value.lstrip("-").isdigit() else float(value)
    return value.item() if isinstance(value, np.generic | np.ndarray) else value


@also_named(size="shape")
def full(
    shape: ShapeLike,
    fill_value: Operand | str,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """`fill_value` everywhere. The dtype is the default float, unless the value is a bool or complex."""
    value = _number(fill_value)
    usual = _DTYPES_OF_FILLS.get(type(value)) or default_float()
    return with_creation_options(
        constants.full(as_dims(shape), value, dtype_or(usual, dtype)), out, device, requires_grad
    )


def fill_constant(
    shape: ShapeLike,
    dtype: DTypeLike,
    value: Operand | str,
    force_cpu: bool = False,
    out: Tensor | None = None,
    place: PlaceLike = None,
    name: str | None = None,
) -> Tensor:
    """`full`, with its arguments in an older order."""
    return full(shape, value, dtype, out=out, device=place)


def create_tensor(dtype: DTypeLike, name: str | None = None, persistable: bool = False) -> Tensor:
    """A 0-D tensor for `assign` to write into."""
    x = full((), 0, dtype)
    x.persistable = persistable
    if name is not None:
        x.name = name
    return x


@spread_shape
def zeros(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """All zeros."""
    filled = constants.full(as_dims(shape), 0, dtype_or(default_float(), dtype))
    return with_creation_options(filled, out, device, requires_grad)


@spread_shape
def ones(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """All ones."""
    filled = constants.full(as_dims(shape), 1, dtype_or(default_float(), dtype))
    return with_creation_options(filled, out, device, requires_grad)


@spread_shape
def empty(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor to be filled later. It holds zeros, so that nothing leaks and runs repeat."""
    return full(shape, 0, dtype, out=out, device=device, requires_grad=requires_grad)


@also_named(input="x")
def full_like(
    x: Tensor,
    fill_value: Operand | str,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """`full` with the shape of `x`, and by default its dtype."""
    filled = constants.full_like(x, _number(fill_value), None if dtype is None else as_dtype(dtype))
    return with_creation_options(filled, None, device, requires_grad)


@also_named(input="x")
def zeros_like(
    x: Tensor,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """`zeros` with the shape of `x`, and by default its dtype."""
    return full_like(x, 0, dtype, device=device, requires_grad=requires_grad)


@also_named(input="x")
def ones_like(
    x: Tensor,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """`ones` with the shape of `x`, and by default its dtype."""
    return full_like(x, 1, dtype, device=device, requires_grad=requires_grad)


@also_named(input="x")
def empty_like(
    x: Tensor,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """`empty` with the shape of `x`, and by default its dtype."""
    return full_like(x, 0, dtype, device=device, requires_grad=requires_grad)


def arange(
    start: Operand = 0,
    end: Operand | None = None,
    step: Operand = 1,
    dtype: DTypeLike | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    name: str | None = None,
) -> Tensor:
    """From `start` up to but not including `end`: int64 if all three are integers, else the default float."""
    if end is None:
        start, end = 0, start
    start, end, step = _number(start), _number(end), _number(step)
    usual = DType.INT64 if all(map(ranges.is_integer_bound, (start, end, step))) else default_float()
    return with_creation_options(
        ranges.arange(start, end, step, dtype_or(usual, dtype)), out, device, requires_grad
    )


def range(
    start: Operand = 0,
    end: Operand | None = None,
    step: Operand = 1,
    dtype: DTypeLike | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
    name: str | None = None,
) -> Tensor:
    """`arange` that includes `end`, in the default float."""
    if end is None:
        start, end = 0, start
    steps = ranges.closed_range(_number(start), _number(end), _number(step), dtype_or(default_float(), dtype))
    return with_creation_options(steps, out, device, requires_grad)


@also_named(end="stop", steps="num")
def linspace(
    start: Operand,
    stop: Operand,
    num: SizeLike,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
) -> Tensor:
    """`num` evenly spaced numbers from `start` to `stop`, both included."""
    dtype = dtype_or(default_float(), dtype)
    space = ranges.whole_linspace if dtype.kind is Kind.INTEGER else ranges.linspace
    spaced = space(_number(start), _number(stop), as_count(num), dtype)
    return with_creation_options(spaced, out, device, requires_grad)


def logspace(
    start: Operand,
    stop: Operand,
    num: SizeLike,
    base: Operand = 10.0,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`base` to the powers that `linspace` gives."""
    dtype = dtype_or(default_float(), dtype)
    first, last, base = ranges.truncate_bounds(dtype, _number(start), _number(stop), _number(base))
    powers = ranges.logspace(first, last, as_count(num), base, dtype)
    return with_creation_options(powers, None, None, False)


@also_named(n="num_rows", m="num_columns")
def eye(
    num_rows: SizeLike,
    num_columns: SizeLike | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A matrix with ones on its diagonal and zeros elsewhere."""
    rows = as_extent(num_rows)
    columns = rows if num_columns is None else as_extent(num_columns)
    return with_creation_options(
        triangular.eye(rows, columns, dtype_or(default_float(), dtype)), out, device, requires_grad
    )


@also_named(input="x")
def tril(x: Tensor, diagonal: int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Each matrix with zeros above its `diagonal`, which counts upward from the main one."""
    return into(out, triangular.tril(x, as_extent(diagonal)))


@also_named(input="x")
def triu(x: Tensor, diagonal: int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Each matrix with zeros below its `diagonal`, which counts upward from the main one."""
    return into(out, triangular.triu(x, as_extent(diagonal)))


def assign(x: Any, output: Tensor | None = None) -> Tensor:
    """A copy of `x`, or `output` overwritten with it. Other data is read as NumPy reads it."""
    copy = casting.assign(x) if isinstance(x, Tensor) else _assigned(x, output)
    return copy if output is None else overwrite(output, copy)


@on_operands_device
def _assigned(data: Any, output: Tensor | None) -> Tensor:
    """`data` as a tensor, on the device of `output` or of the tensors in it."""
    if isinstance(data, list | tuple) and find(Tensor, data):
        return to_tensor(data)
    return to_tensor(np.array([data] if np.isscalar(data) else data))


@also_named(input="x")
def clone(x: Tensor, name: str | None = None) -> Tensor:
    """A copy that gradients flow through."""
    return casting.assign(x)


def complex(real: Tensor, imag: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`real + imag * 1j`."""
    return into(out, complex_numbers.complex(real, imag))


def polar(abs: Tensor, angle: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The complex numbers that have these magnitudes and angles."""
    return into(out, complex_numbers.polar(abs, angle))


tril_ = in_place_form(tril)
triu_ = in_place_form(triu)
