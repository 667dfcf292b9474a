"""Reductions of every dtype, in terms of those that MPI and NCCL have."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.ir.dtypes import DType, Kind, from_numpy
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.context import context, silenced
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.tensor import wrap


class ReduceOp(enum.IntEnum):
    """How the ranks' elements are combined."""

    SUM = 0
    MAX = 1
    MIN = 2
    PROD = 3
    AVG = 4


class PreparedReduction(NamedTuple):
    """A reduction in a form that MPI and NCCL can do. `result()` converts the reduced buffer back."""

    buffer: Array
    """A copy of the elements, to be reduced in place."""
    op: str
    """The name that both libraries have for the operation."""
    result: Callable[[], Array]


def checked_op(op: int, dtype: DType) -> ReduceOp:
    if op not in list(ReduceOp):
        raise InvalidArgument(f"`op` must be a ReduceOp, but got {op!r}")
    undefined = {Kind.COMPLEX: (ReduceOp.MAX, ReduceOp.MIN), Kind.BOOL: (ReduceOp.AVG,)}
    if op in undefined.get(dtype.kind, ()):
        raise InvalidType(f"ReduceOp.{ReduceOp(op).name} is not defined for {dtype.label}")
    return ReduceOp(op)


def converted(array: Any, dtype: DType) -> Any:
    """An array on any device in `dtype`: itself, or a copy."""
    if array.dtype == dtype.numpy:
        return array
    with context.using(recorder=None, autocast=None):
        return core_ops.cast(wrap(array), dtype)._data


def prepare(array: Array, op: ReduceOp, ranks: int) -> PreparedReduction:
    """Convert `array` to a dtype, and `op` to an operation, that MPI has. `ranks` is the divisor of AVG.

    It serves CuPy's arrays as well as NumPy's.
    """
    dtype = from_numpy(array.dtype)
    if dtype.kind is Kind.BOOL:
        op = ReduceOp.MAX if op in (ReduceOp.SUM, ReduceOp.MAX) else ReduceOp.MIN
    wide = np.dtype(np.float32 if dtype.is_narrow else np.uint8 if dtype.kind is Kind.BOOL else array.dtype)
    if op is ReduceOp.AVG and dtype.kind is Kind.INTEGER and dtype.itemsize < 8:
        wide = np.dtype(np.int64)
    buffer = array.astype(wide, order="C").reshape(-1)
    flags_nan = dtype.kind is Kind.FLOAT and op in (ReduceOp.MAX, ReduceOp.MIN)
    if flags_nan:  # the libraries' comparisons may drop a NaN
        buffer = np.concatenate([buffer, np.isnan(buffer) * wide.type(1 if op is ReduceOp.MAX else -1)])

    def result() -> Array:
        total = buffer[: array.size]
        if flags_nan:
            total = np.where(buffer[array.size :] != 0, np.nan, total)
        if op is ReduceOp.AVG and dtype.is_inexact:
            total = total / ranks
        elif op is ReduceOp.AVG:  # towards zero; CuPy's `fmod` would round large integers
            total = np.where(total < 0, total + (ranks - 1), total) // ranks
        return total.astype(array.dtype, copy=False).reshape(array.shape)

    return PreparedReduction(buffer, "SUM" if op is ReduceOp.AVG else op.name, lambda: silenced().run(result))
