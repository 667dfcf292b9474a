"""Finding where elements are: `argmax`, `argmin`, `searchsorted` and `nonzero`."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.op import Op
from paddlewheel.ops.indexing.slicing import without_axes
from paddlewheel.ops.rules import ORDERED, require_index_dtype, require_kind, wrap_axis
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import DispatchedOp, primitive
from paddlewheel.tensor.tensor import Tensor


def _arg_extremum(name: str, find: Callable[..., Array], worst: float) -> Op[..., Tensor]:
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
        lines, along = (x.reshape(-1), 0) if flatten or not x.ndim else (x, axis)
        found = find(lines, along, keepdims=True)
        if x.dtype.kind == "f" and np.isnan(np.take_along_axis(lines, found, along)).any():
            found = find(np.where(np.isnan(lines), worst, lines), along, keepdims=True)
        if flatten or not x.ndim:
            found = found.reshape((1,) * x.ndim if keepdims else ())
        elif not keepdims:
            found = found.squeeze(axis)
        return found.astype(dtype.numpy, copy=False)

    return DispatchedOp(name, rule, type_rule=rule, array_kernel=kernel, widens=True)


argmax = _arg_extremum("argmax", np.argmax, -np.inf)

argmin = _arg_extremum("argmin", np.argmin, np.inf)


@primitive(widens=True)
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
    for row in np.ndindex(sequences.shape[:-1]):
        places[row] = sequences[row].searchsorted(values[row], "right" if right else "left")
    return places


@primitive(array_kernel=lambda condition: np.argwhere(condition != 0).astype(np.int64, order="C"))
def nonzero(condition: Tensor) -> TensorType:
    """One row of coordinates for each element that is not zero."""
    return TensorType((UNKNOWN, condition.ndim), DType.INT64)
