"""Move a transpose or a squeeze past the elementwise ops that follow it, so that those can be an epilogue.

A channels-last or a 1-D convolution ends in such a view, which would keep its bias out of the epilogue.
`f(view(y), b)` becomes `view(f(y, inverse(b)))`.
"""

from __future__ import annotations

from typing import Any

from paddlewheel.compiler.patterns import PatternSet, Replacement, Rewriter, apply_patterns, pattern
from paddlewheel.ir.dims import same_shape, without_ones
from paddlewheel.ir.graph import Block, Operation, Value, substitute
from paddlewheel.ops.shape.views import reshape_to, transpose
from paddlewheel.tensor.tensor import Tensor


def sink_views(block: Block) -> Block:
    """Leaves each view followed by its inverse, and `canonicalize` then removes the pair."""
    sunk: set[Value] = set()

    def sinkable_view(value: Value, rewriter: Rewriter) -> Operation | None:
        view = rewriter.producer(value)
        if view is None or not _is_invertible(view):
            return None
        source = rewriter.producer(view.operands[0])
        takes_epilogue = source is not None and source.op.cost is not None  # a product or a window
        return view if takes_epilogue or value in sunk else None

    @pattern()
    def sink(operation: Operation, rewriter: Rewriter) -> Replacement:
        if operation.op.scalar_form is None:
            return None
        shape = operation.results[0].shape
        views = filter(None, (sinkable_view(x, rewriter) for x in operation.operands))
        if (view := next((each for each in views if same_shape(each.results[0].shape, shape)), None)) is None:
            return None

        def before_view(*args: Any) -> Tensor:
            return view.op(operation.op(*substitute(Tensor, lambda x: _inverse(view, x), args)), view.args[1])

        sunk.add(result := rewriter.build(operation, before_view, *operation.args))
        return result

    return apply_patterns(block, PatternSet(sink))


def _is_invertible(view: Operation) -> bool:
    """Whether the view only reorders axes, or adds and drops axes of size 1.

    Its inverse must also apply to an operand that broadcasts, such as a bias. That rules out a reshape that
    merges or splits axes, since the operand may have size 1 on just some of them.
    """
    if view.op is reshape_to:
        return without_ones(view.operands[0].shape) == without_ones(view.results[0].shape)
    return view.op is transpose


def _inverse(view: Operation, x: Tensor) -> Tensor:
    """`x` broadcasts against the view's result. This lines it up with the view's source instead."""
    before, after = view.operands[0].shape, view.results[0].shape
    dims = (1,) * (len(after) - x.ndim) + x.dims
    if view.op is transpose:
        order = [axis % len(after) for axis in view.args[1]]
        return transpose(
            x if dims == x.dims else reshape_to(x, dims), tuple(map(order.index, range(len(order))))
        )
    sizes = iter(size for size, full in zip(dims, after) if full != 1)
    return reshape_to(x, tuple(1 if size == 1 else next(sizes) for size in before))
