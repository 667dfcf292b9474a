"""Merge chains of views, and drop views and copies that change nothing. Each would end a fused loop."""

from __future__ import annotations

from dataclasses import replace

from paddlewheel.compiler.patterns import PatternSet, Replacement, Rewriter, apply_patterns, pattern
from paddlewheel.ir.dims import product, same_shape
from paddlewheel.ir.graph import Block, Operation
from paddlewheel.ops.casting import assign, cast
from paddlewheel.ops.shape.views import broadcast_to, detach, extract_slice, reshape_to, transpose


def canonicalize(block: Block) -> Block:
    return apply_patterns(block, _PATTERNS, in_regions=True)


@pattern(reshape_to)
def _merge_reshapes(second: Operation, rewriter: Rewriter) -> Replacement:
    """`reshape(reshape(x, a), b)` is `reshape(x, b)`."""
    first = rewriter.producer(second.args[0])
    if first is None or first.op is not reshape_to:
        return None
    if first.unknowns and product(first.operands[0].shape) != product(first.results[0].shape):
        return None  # it still has to check, at run time, that the counts of elements agree
    return replace(second, args=(first.args[0], second.args[1]))


@pattern(transpose)
def _merge_transposes(second: Operation, rewriter: Rewriter) -> Replacement:
    """`transpose(transpose(x, p), q)` is `transpose(x, p[q])`."""
    first = rewriter.producer(second.args[0])
    if first is None or first.op is not transpose:
        return None
    source, order = first.args
    return replace(second, args=(source, tuple(order[axis] for axis in second.args[1])))


@pattern(assign, broadcast_to, cast, detach, reshape_to)
def _drop_same_type(operation: Operation, rewriter: Rewriter) -> Replacement:
    """These ops change nothing unless they change the type. Values are immutable, so none needs a copy."""
    source = operation.args[0]
    (result,) = operation.results
    return source if source.dtype == result.dtype and same_shape(source.shape, result.shape) else None


@pattern(transpose)
def _drop_identity_transpose(operation: Operation, rewriter: Rewriter) -> Replacement:
    source, order = operation.args
    return source if all(axis % len(order) == position for position, axis in enumerate(order)) else None


@pattern(extract_slice)
def _drop_whole_slice(operation: Operation, rewriter: Rewriter) -> Replacement:
    source, starts, _, steps = operation.args
    is_whole = source.type == operation.results[0].type and starts.count(0) == steps.count(1) == len(steps)
    return source if is_whole else None


_PATTERNS = PatternSet(
    _merge_reshapes, _merge_transposes, _drop_same_type, _drop_identity_transpose, _drop_whole_slice
)
