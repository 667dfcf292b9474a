"""Shapes and element counts as tensors."""

from __future__ import annotations

import numpy as np

from paddlewheel.ir.dims import Dims, are_known, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Literal
from paddlewheel.ir.symbolic import computed_array
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import constant, full
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _sizes_as_tensor(sizes: Dims) -> Tensor:
    if are_known(sizes):
        return constant(Literal(computed_array((len(sizes),), np.array, sizes, np.int64)))
    return concat([full((1,), size, DType.INT64) for size in sizes])


@composite()
def shape64(input: Tensor) -> Tensor:
    return _sizes_as_tensor(input.dims)


@composite()
def shape(input: Tensor) -> Tensor:
    return as_type(shape64(input), DType.INT32)


@composite()
def full_int_array(value: Dims, dtype: DType, place: object = None) -> Tensor:
    return as_type(_sizes_as_tensor(value), dtype)


@composite()
def numel(x: Tensor) -> Tensor:
    return full((), product(x.dims), DType.INT64)
