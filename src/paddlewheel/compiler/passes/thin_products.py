"""A product with too few columns to fill a vector is faster as a fused multiply and sum."""

from __future__ import annotations

from paddlewheel.compiler.patterns import PatternSet, Replacement, Rewriter, apply_patterns, pattern
from paddlewheel.ir.dims import larger
from paddlewheel.ir.graph import Block, Operation
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.math.reduction import reduce_sum
from paddlewheel.ops.shape.views import move_axis, reshape_to
from paddlewheel.tensor.tensor import Tensor

_THIN = 8
"""A result with fewer rows and columns than this would leave most of a register tile empty."""


def expand_thin_products(block: Block) -> Block:
    return apply_patterns(block, PatternSet(_expand))


@pattern(matrix_product)
def _expand(product: Operation, rewriter: Rewriter) -> Replacement:
    rows, columns = product.results[0].shape[-2:]
    is_thin = columns == 1 or larger(rows, columns) < _THIN
    return rewriter.build(product, _multiply_and_sum, *product.args) if is_thin else None


def _multiply_and_sum(x: Tensor, y: Tensor) -> Tensor:
    """`out[i, j] = sum(x[i, k] * y[k, j] for k)`, with `k` on the last axis."""
    y = move_axis(y, -1, -2)
    terms = reshape_to(x, (*x.dims[:-1], 1, x.dims[-1])) * reshape_to(y, (*y.dims[:-2], 1, *y.dims[-2:]))
    return reshape_to(reduce_sum(terms, (terms.ndim - 1,)), terms.dims[:-1])
