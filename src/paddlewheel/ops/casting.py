"""`cast` and `assign`, and the promotion of operands to a common dtype."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from paddlewheel.ir.dtypes import DType, Kind, default_float, promote, promote_weakly
from paddlewheel.ir.graph import Array, TensorType, find, substitute
from paddlewheel.ops.rules import FLOAT, require_kind
from paddlewheel.tensor.dispatch import primitive
from paddlewheel.tensor.tensor import Tensor


@primitive(scalar_form=lambda m, x, dtype: m.cast(x, dtype), gradient_rule=lambda g, out, x, dtype: g)
def cast(x: Tensor, dtype: DType) -> TensorType:
    return TensorType(x.dims, dtype)


@cast.kernel
def _(x: Array, dtype: DType) -> Array:
    if x.dtype.kind == "c" and dtype.kind in (Kind.INTEGER, Kind.FLOAT):
        x = x.real
    return x.astype(dtype.numpy)


@primitive(array_kernel=lambda x: x.copy("K"), scalar_form=lambda m, x: x, gradient_rule=lambda g, out, x: g)
def assign(x: Tensor) -> TensorType:
    """A copy."""
    return x.tensor_type


def common_dtype(tensors: Sequence[Tensor]) -> DType:
    """The dtype in which `tensors` are combined. A 0-D tensor does not widen one that has axes."""
    strong = [x.dtype for x in tensors if x.ndim]
    weak = [x.dtype for x in tensors if not x.ndim]
    if strong and weak:
        return promote_weakly(reduce(promote, strong), reduce(promote, weak))
    return reduce(promote, strong or weak)


def as_type(x: Tensor, dtype: DType) -> Tensor:
    """`x` in `dtype`, without a copy if it has that already."""
    return x if x.dtype is dtype else cast(x, dtype)


def as_inexact(x: Tensor) -> Tensor:
    """Integers and bools as the default float."""
    return x if x.dtype.is_inexact else as_type(x, default_float())


def as_wide(x: Tensor) -> Tensor:
    """Narrow floats as float32, and any other dtype as it is."""
    return as_type(x, DType.FLOAT32) if x.dtype.is_narrow else x


def as_precise(x: Tensor) -> Tensor:
    """Integers and bools as the default float, and narrow floats as float32, as complex numbers need."""
    return as_wide(as_inexact(x))


def integers_as_float32(x: Tensor) -> Tensor:
    """Integers and bools as float32, in which Paddle's arithmetic takes them whatever the default float."""
    return x if x.dtype.is_inexact else as_type(x, DType.FLOAT32)


def to_common_dtype(*args: Any) -> tuple[Any, ...]:
    """A `promote` rule: all operands in their common dtype."""
    tensors = find(Tensor, args)
    if not tensors:
        return args
    dtype = common_dtype(tensors)
    return substitute(Tensor, lambda x: as_type(x, dtype), args)


def as_compute_dtype(x: Tensor) -> Tensor:
    """`x`, which must be a float, in at least float32: for ops that round only their main result back."""
    require_kind(x, FLOAT)
    return as_wide(x)
