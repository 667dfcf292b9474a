"""Move a transpose or a squeeze past the elementwise ops that follow it, so that those can be an epilogue.

A channels-last or a 1-D convolution ends in such a view, which would keep its bias out of the epilogue.
"""

from __future__ import annotations

from typing import Any

from paddlewheel.ir.graph import Block, Operation, Value, substitute
from paddlewheel.ops.shape.views import reshape_to, transpose
from paddlewheel.recording.replay import rebuild
from paddlewheel.tensor.tensor import Tensor


def sink_views(block: Block) -> Block:
    views: dict[Value, Operation] = {}  # for each value, the view that it can be computed in front of
    crossing: dict[Operation, Value] = {}
    for operation in block.operations:
        if operation.op.scalar_form is not None:
            (result,) = operation.results
            if found := [x for x in operation.operands if x in views and x.shape == result.shape]:
                views[result], crossing[operation] = views[found[0]], found[0]
        elif _is_reversible(operation):
            producer = block.producers.get(operation.operands[0])
            if producer is not None and producer.op.cost is not None:  # a product or a window
                views[operation.results[0]] = operation
    if not crossing:
        return block

    replayed: dict[Operation, tuple[Any, ...]] = {}

    def rewrite(operation: Operation, args: tuple[Any, ...]) -> Any:
        if operation not in crossing:
            replayed[operation] = args
            return operation.op(*args)
        view = views[crossing[operation]]
        return view.op(operation.op(*substitute(Tensor, lambda x: _undone(view, x), args)), replayed[view][1])

    return rebuild(block, rewrite=rewrite)  # each view now meets its inverse, and both are idle


def _spanned(shape: tuple[int, ...]) -> list[int]:
    return [size for size in shape if size != 1]


def _is_reversible(view: Operation) -> bool:
    """Also for operands that broadcast."""
    if view.op is reshape_to:
        return _spanned(view.operands[0].shape) == _spanned(view.results[0].shape)
    return view.op is transpose


def _undone(view: Operation, x: Tensor) -> Tensor:
    """An operand that meets the view's result, as it would meet the view's source."""
    before, after = view.operands[0].shape, view.results[0].shape
    dims = (1,) * (len(after) - x.ndim) + x.dims
    if view.op is transpose:
        order = [axis % len(after) for axis in view.args[1]]
        return transpose(
            x if dims == x.dims else reshape_to(x, dims), tuple(map(order.index, range(len(order))))
        )
    sizes = iter(size for size, full in zip(dims, after) if full != 1)
    return reshape_to(x, tuple(1 if size == 1 else next(sizes) for size in before))
