"""`matmul`, and the primitive matrix product under it."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any

import numpy as np

from paddlewheel.ir.dims import broadcast, differ, larger, product, smaller
from paddlewheel.ir.graph import TensorType, Value
from paddlewheel.ir.symbolic import indicator
from paddlewheel.ops.casting import as_type, to_common_dtype
from paddlewheel.ops.elementwise import as_tensors, conjugate
from paddlewheel.ops.rules import NUMERIC, require_kind
from paddlewheel.ops.shape.views import move_axis, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import DispatchedOp, dispatch, primitive
from paddlewheel.tensor.tensor import Tensor

MULTIPLY_ADDS_PER_STEP = 4
"""How many steps of a product take as long as one elementwise step, for the compiler's cost estimate."""

_SMALL = 1 << 18
"""With so few multiply-adds, BLAS is done before a native kernel has packed its operands."""


def _cost(out: Value, x: Value, y: Value) -> int:
    work = math.prod(out.shape) * x.shape[-1]
    steps = work // MULTIPLY_ADDS_PER_STEP
    largest = reduce(larger, [math.prod(each.shape) for each in (out, x, y)])
    return larger(smaller(steps, largest), indicator(_SMALL, work) * steps)


@primitive(internal=True, array_kernel=np.matmul, promote=to_common_dtype, widens=True, cost=_cost)
def matrix_product(x: Tensor, y: Tensor) -> TensorType:
    """The product of two stacks of matrices, whose leading axes broadcast."""
    require_kind(x, NUMERIC)
    if differ(x.dims[-1], y.dims[-2]):
        raise InvalidArgument(
            f"cannot multiply shape {list(x.dims)} by shape {list(y.dims)}: "
            f"the first has {x.dims[-1]} columns, so the second needs that many rows, not {y.dims[-2]}"
        )
    return TensorType((*broadcast(x.dims[:-2], y.dims[:-2]), x.dims[-2], y.dims[-1]), x.dtype)


def adjoint(x: Tensor) -> Tensor:
    """The conjugate transpose of each matrix."""
    return conjugate(move_axis(x, -1, -2))


@matrix_product.gradient
def _(g: Tensor, out: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    by_x = matrix_product(g, adjoint(y))
    if y.ndim == 2 < x.ndim:  # one tall product, not a stack of them to be summed
        x, g = (reshape_to(stack, (product(stack.dims[:-1]), stack.dims[-1])) for stack in (x, g))
    return by_x, matrix_product(adjoint(x), g)


def _matmul(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False) -> Tensor:
    if not x.ndim or not y.ndim:
        raise InvalidArgument(f"both operands need an axis, but got shapes {list(x.dims)} and {list(y.dims)}")
    left = reshape_to(x, (1, *x.dims)) if x.ndim == 1 else move_axis(x, -1, -2) if transpose_x else x
    right = reshape_to(y, (*y.dims, 1)) if y.ndim == 1 else move_axis(y, -1, -2) if transpose_y else y
    out = matrix_product(left, right)
    if x.ndim > 1 and y.ndim > 1:
        return out
    *batch, rows, columns = out.dims
    return reshape_to(out, (*batch, *[rows][: x.ndim - 1], *[columns][: y.ndim - 1]))


class _Matmul(DispatchedOp[..., Tensor]):
    def __call__(self, x: Any, y: Any, *args: Any, **kwargs: Any) -> Tensor:
        """An array takes the dtype of the tensor beside it, as in Paddle's `@`."""
        if isinstance(y, np.ndarray) and isinstance(x, Tensor):
            y = as_type(as_tensors(x, y)[1], x.dtype)
        elif isinstance(x, np.ndarray) and isinstance(y, Tensor):
            x = as_type(as_tensors(x, y)[0], y.dtype)
        return dispatch(self, x, y, *args, **kwargs)


matmul = _Matmul("matmul", _matmul, decomposition=_matmul)
