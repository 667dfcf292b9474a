"""Products of a sparse matrix, given by its parts, and dense ones. Their gradients are one another."""

from __future__ import annotations

from typing import Any

import numpy as np

from paddlewheel.ir.dims import Extent, below, differ, product
from paddlewheel.ir.graph import Array, TensorType, Value
from paddlewheel.ops.casting import as_type, to_common_dtype
from paddlewheel.ops.elementwise import conjugate
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math import reduction
from paddlewheel.ops.rules import INTEGER, NUMERIC, require_kind, require_rank
from paddlewheel.ops.sparse.patterns import check_coordinates, check_offsets, expand_rows
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


def _product_type(rows: Tensor, columns: Tensor, values: Tensor, x: Tensor, height: Extent) -> TensorType:
    require_kind(x, NUMERIC)
    require_rank(x, 2)
    for name, index in ("rows", rows), ("columns", columns):
        require_kind(index, INTEGER, name)
        require_rank(index, 1, name)
    require_rank(values, 1, "values")
    if differ(columns.dims[0], values.dims[0]):
        raise InvalidArgument(f"there are {values.dims[0]} values, but {columns.dims[0]} columns")
    if below(height, 0):
        raise InvalidArgument(f"the sparse matrix cannot have {height} rows")
    return TensorType((height, x.dims[1]), x.dtype)


def _promote(rows: Tensor, columns: Tensor, values: Tensor, x: Tensor, *others: Any) -> tuple[Any, ...]:
    return rows, columns, *to_common_dtype(values, x), *others


def _cost(out: Value, rows: Value, columns: Value, values: Value, x: Value, *_: Any) -> Any:
    return product(out.shape) + values.shape[0] * (x.shape[1] + 8)


_TRAITS: dict[str, Any] = {"internal": True, "promote": _promote, "widens": True, "cost": _cost, "calls": 8}


@primitive(**_TRAITS)
def coo_product(rows: Tensor, columns: Tensor, values: Tensor, x: Tensor, height: Extent) -> TensorType:
    """`out[rows[k]] += values[k] * x[columns[k]]` for each `k` in order, in `height` rows of zeros."""
    out = _product_type(rows, columns, values, x, height)
    if differ(rows.dims[0], values.dims[0]):
        raise InvalidArgument(f"there are {values.dims[0]} values, but {rows.dims[0]} rows")
    return out


@coo_product.kernel
def _coo_product(rows: Array, columns: Array, values: Array, x: Array, height: int) -> Array:
    from scipy import sparse  # slow to import

    check_coordinates(rows, height, 0)
    check_coordinates(columns, len(x), 1)
    out = sparse.coo_array((values, (rows, columns)), (height, len(x))) @ x
    return np.ascontiguousarray(out, x.dtype).reshape(height, x.shape[1])


@coo_product.gradient
def _coo_gradients(
    g: Tensor, out: Tensor, rows: Tensor, columns: Tensor, values: Tensor, x: Tensor, *_: Extent
) -> tuple[Tensor | None, ...]:
    by_values = sampled_product(rows, columns, g, conjugate(x))
    return None, None, by_values, coo_product(columns, rows, conjugate(values), g, x.dims[0])


@primitive(**_TRAITS)
def csr_product(offsets: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> TensorType:
    """`coo_product`, where row `i` has the entries from `offsets[i]` to `offsets[i + 1]`."""
    require_rank(offsets, 1, "offsets")
    return _product_type(offsets, columns, values, x, offsets.dims[0] - 1)


@csr_product.kernel
def _(offsets: Array, columns: Array, values: Array, x: Array) -> Array:
    check_offsets(offsets[None], len(values))
    height = len(offsets) - 1
    return _coo_product(np.arange(height).repeat(np.diff(offsets)), columns, values, x, height)


@csr_product.gradient
def _(
    g: Tensor, out: Tensor, offsets: Tensor, columns: Tensor, values: Tensor, x: Tensor
) -> tuple[Tensor | None, ...]:
    return _coo_gradients(g, out, expand_rows(offsets, values.dims[0]), columns, values, x)


@composite(internal=True, promote=_promote, widens=True)
def sampled_product(rows: Tensor, columns: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """The elements of `x @ y.T` at these coordinates. The lookups fuse with the sum, and are not stored."""
    return as_type(reduction.sum(take(x, [rows], 0) * take(y, [columns], 0), (1,)), x.dtype)


@sampled_product.gradient
def _(
    g: Tensor, out: Tensor, rows: Tensor, columns: Tensor, x: Tensor, y: Tensor
) -> tuple[Tensor | None, ...]:
    by_x = coo_product(rows, columns, g, conjugate(y), x.dims[0])
    return None, None, by_x, coo_product(columns, rows, g, conjugate(x), y.dims[0])
