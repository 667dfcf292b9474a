"""The ops of sparse tensors as dense ones, for files, which have no others."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddlewheel.ir.dims import Extent
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.ops.sparse.layouts import sum_by_place
from paddlewheel.ops.sparse.patterns import expand_rows
from paddlewheel.tensor.tensor import Tensor


def _coo_product(rows: Tensor, columns: Tensor, values: Tensor, x: Tensor, height: Extent) -> Tensor:
    return sum_by_place(reshape_to(values, (*values.dims, 1)) * take(x, [columns], 0), [rows], (height,))


def _csr_product(offsets: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> Tensor:
    return _coo_product(expand_rows(offsets, values.dims[0]), columns, values, x, offsets.dims[0] - 1)


SPARSE_EQUIVALENTS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("checked_coordinates", "checked_crows"), lambda x, *_: x),
    "coo_product": _coo_product,
    "csr_product": _csr_product,
}
