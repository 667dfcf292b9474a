"""A product with too few columns to fill a vector is faster as a fused multiply and sum."""

from __future__ import annotations

from typing import Any

from paddlewheel.ir.graph import Block, Operation
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.math.reduction import reduce_sum
from paddlewheel.ops.shape.views import move_axis, reshape_to
from paddlewheel.recording.replay import rebuild

_FEW = 8


def expand_thin_products(block: Block) -> Block:
    return rebuild(block, rewrite=_rewrite) if any(map(_is_thin, block.operations)) else block


def _is_thin(operation: Operation) -> bool:
    if operation.op is not matrix_product:
        return False
    rows, columns = operation.results[0].shape[-2:]
    return columns == 1 or max(rows, columns) < _FEW


def _rewrite(operation: Operation, args: tuple[Any, ...]) -> Any:
    if not _is_thin(operation):
        return operation.op(*args)
    x, y = args[0], move_axis(args[1], -1, -2)
    terms = reshape_to(x, (*x.dims[:-1], 1, x.dims[-1])) * reshape_to(y, (*y.dims[:-2], 1, *y.dims[-2:]))
    return reshape_to(reduce_sum(terms, (terms.ndim - 1,)), terms.dims[:-1])
