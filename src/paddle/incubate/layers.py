"""Functions for recommenders."""

from __future__ import annotations

import operator

import paddle
from paddle._arguments import require_tensors
from paddlewheel.ir.dims import product
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = ["shuffle_batch"]


@on_operands_device
def shuffle_batch(x: Tensor, seed: int | None = None) -> Tensor:
    """The vectors along the last axis, in random order. A `seed` other than 0 fixes that order."""
    require_tensors("shuffle_batch", x=x)
    if isinstance(seed, Tensor):
        raise InvalidType("`seed` must be an integer or None, but got a Tensor", "shuffle_batch")
    if not x.ndim:
        raise InvalidArgument("`x` must have at least one axis", "shuffle_batch")
    count = product(x.dims[:-1])
    order = paddle.uniform([count], "float64", seed=operator.index(seed or 0)).argsort()
    return reshape_to(paddle.gather(reshape_to(x, (count, x.dims[-1])), order), x.dims)
