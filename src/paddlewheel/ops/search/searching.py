"""Finding where elements are: `argmax`, `argmin`, `searchsorted` and `nonzero`."""

from __future__ import annotations

import itertools

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, product, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.op import Op
from paddlewheel.ops.costs import per_element
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.slicing import without_axes
from paddlewheel.ops.math.logic import isfinite
from paddlewheel.ops.rules import ORDERED, require_index_dtype, require_kind, wrap_axis
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import DispatchedOp, composite, primitive
from paddlewheel.tensor.tensor import Tensor

_BLOCK = 8192  # rows; larger temporaries would leave the cache, and get fresh pages at each call


def _arg_extremum(name: str, worst: float) -> Op[..., Tensor]:
    """Define `argmax` or `argmin`. As in Paddle, a NaN counts as the `worst` number, and so comes last."""

    def rule(
        x: Tensor, axis: int, keepdims: bool = False, flatten: bool = False, dtype: DType = DType.INT64
    ) -> TensorType:
        require_kind(x, ORDERED)
        require_index_dtype(dtype)
        axes = range(x.ndim) if flatten else (wrap_axis(axis, x.ndim),)
        if any(size == 0 and index in axes for index, size in enumerate(x.dims)):
            raise InvalidArgument(f"shape {list(x.dims)} has no elements to choose from on axes {list(axes)}")
        kept = tuple(1 if index in axes else size for index, size in enumerate(x.dims))
        return TensorType(kept if keepdims else without_axes(x.dims, axes), dtype)

    def kernel(x: Array, axis: int, keepdims: bool, flatten: bool, dtype: DType) -> Array:
        if x.dtype.kind == "f" and np.count_nonzero(np.isnan(x)):
            x = np.where(np.isnan(x), worst, x)
        found = getattr(x, name)(None if flatten or not x.ndim else axis, keepdims=keepdims)
        return found.astype(dtype.numpy, copy=False)

    return DispatchedOp(
        name, rule, type_rule=rule, array_kernel=kernel, widens=True, cost=per_element(4), calls=2
    )


argmax = _arg_extremum("argmax", -np.inf)

argmin = _arg_extremum("argmin", np.inf)


@primitive(widens=True, cost=lambda out, *_: 64 * product(out.shape), calls=4)
def searchsorted(
    sorted_sequence: Tensor, values: Tensor, out_int32: bool = False, right: bool = False
) -> TensorType:
    """Where each value would be inserted: in the one sequence, or in the sequence of its own row."""
    require_kind(sorted_sequence, ORDERED, "sorted_sequence")
    require_kind(values, ORDERED, "values")
    rows = sorted_sequence.dims[:-1]
    if not sorted_sequence.ndim or (rows and shapes_differ(rows, values.dims[:-1])):
        raise InvalidArgument(
            f"`sorted_sequence` has shape {list(sorted_sequence.dims)}, but must have one axis, "
            f"or match the values' shape {list(values.dims)} on all but the last"
        )
    return TensorType(values.dims, DType.INT32 if out_int32 else DType.INT64)


@searchsorted.kernel
def _(sequences: Array, values: Array, out_int32: bool, right: bool) -> Array:
    places = np.empty_like(values, np.int32 if out_int32 else np.int64, "C")
    for row in itertools.product(*map(range, sequences.shape[:-1])):
        places[row] = sequences[row].searchsorted(values[row], "right" if right else "left")
    return places


@composite(internal=True, inline=True)
def insertion_points(sorted_sequence: Tensor, values: Tensor, out_int32: bool, right: bool) -> Tensor:
    """`searchsorted` as Paddle's function has it, where a value that is not finite goes last."""
    places = searchsorted(sorted_sequence, values, out_int32, right)
    return where(isfinite(values), places, sorted_sequence.dims[-1]) if values.dtype.is_inexact else places


@primitive()
def nonzero(condition: Tensor) -> TensorType:
    """One row of coordinates for each element that is not zero."""
    return TensorType((UNKNOWN, condition.ndim), DType.INT64)


@nonzero.kernel
def _(condition: Array) -> Array:
    """NumPy searches without branches only in a vector of bools, so the coordinates come from division."""
    (places,) = condition.astype(bool, copy=False).ravel().nonzero()
    if condition.ndim == 1:
        return places.astype(np.int64, copy=False).reshape(len(places), 1)
    rows = np.empty_like(places, np.int64, "C", shape=(len(places), condition.ndim))
    size = _BLOCK if type(places) is np.ndarray else len(places) + 1  # a GPU prefers few calls
    for start in range(0, len(places), size):
        rest, block = places[start : start + size], rows[start : start + size]
        for axis in range(condition.ndim - 1, 0, -1):
            outer = rest // condition.shape[axis]
            block[:, axis], rest = rest - outer * condition.shape[axis], outer
        block[:, :1] = rest[:, None]
    return rows
