"""The distinct elements of a tensor, or its distinct entries along an axis."""

from __future__ import annotations

import numpy as np

from paddlewheel.core.dims import UNKNOWN, product
from paddlewheel.core.dtypes import DType
from paddlewheel.core.ir import Array, TensorType
from paddlewheel.core.op import composite, primitive_of_several
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.indexed import take
from paddlewheel.ops.manipulation import existing_axis
from paddlewheel.ops.rules import ORDERED, as_type, require_choice, require_kind
from paddlewheel.ops.views import regroup


@primitive_of_several(widens=True)
def distinct(x: Tensor, axis: int) -> tuple[TensorType, ...]:
    """Where each distinct entry first occurs, smallest first; which of them each entry is; their counts."""
    require_kind(x, ORDERED)
    return tuple(TensorType((size,), DType.INT64) for size in (UNKNOWN, x.dims[axis], UNKNOWN))


@distinct.kernel
def _(x: Array, axis: int) -> list[Array]:
    _, *found = np.unique(x, True, True, True, axis if x.ndim > 1 else None, equal_nan=False)
    return [each.astype(np.int64).ravel() for each in found]


@composite()
def unique(
    x: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: tuple[int, ...] = (),
    dtype: DType = DType.INT64,
    is_sorted: bool = False,
) -> tuple[Tensor, ...]:
    """It always sorts, and gives all four results: the flags only tell which of them are used."""
    require_choice(dtype.label, ("int32", "int64"), "dtype")
    x, along = (x, existing_axis(x, axis[0])) if axis else (regroup(x, (product(x.dims),)), 0)
    found = distinct(x, along)
    return take(x, found[:1], along), *(as_type(each, dtype) for each in found)
