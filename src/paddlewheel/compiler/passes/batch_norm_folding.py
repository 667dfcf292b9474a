"""Fold per-channel scales and shifts, such as a batch norm's at inference, into a convolution's filter.

`(conv(x, w) + b) * s` becomes `conv(x, w * s) + b * s`, and `(conv(x, w) + b) + c` becomes
`conv(x, w) + (b + c)`. So a chain of any length ends as one convolution and one bias.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddlewheel.compiler.patterns import PatternSet, Replacement, Rewriter, apply_patterns, pattern
from paddlewheel.ir.dims import product, without_ones
from paddlewheel.ir.graph import Block, Operation, Value
from paddlewheel.ops.math.arithmetic import add, multiply, subtract
from paddlewheel.ops.nn.convolution import convolve
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.tensor import Tensor


def fold_batch_norms(block: Block, stable: Sequence[int]) -> Block:
    """Only where filter and terms depend on `stable` arguments alone, so that the new filter is cached."""
    links = _chain_links(block, stable)
    if not any(block.producers[value].op is multiply for value in links):
        return block

    @pattern(add, subtract, multiply)
    def fold(operation: Operation, rewriter: Rewriter) -> Replacement:
        if (side := links.get(operation.results[0])) is None:
            return None
        convolution, bias = _as_biased_convolution(operation.operands[side], rewriter)
        term = operation.operands[1 - side]
        if operation.op is multiply:
            return rewriter.build(operation, _scaled, convolution.args, bias, term)
        return rewriter.build(
            operation, _shifted, convolution.results[0], bias, term, operation.op is subtract
        )

    return apply_patterns(block, PatternSet(fold))


def _as_biased_convolution(value: Value, rewriter: Rewriter) -> tuple[Operation, Value | None]:
    """The earlier links of a chain are folded already, which left `convolve(...)` or that plus a bias."""
    producer = rewriter.producer(value)
    assert producer is not None
    if producer.op is convolve:
        return producer, None
    return _as_biased_convolution(producer.operands[0], rewriter)[0], producer.operands[1]


def _scaled(args: tuple[Any, ...], bias: Tensor | None, scale: Tensor) -> Tensor:
    x, filter, *attributes = args
    filter = filter * reshape_to(scale, (product(scale.dims),) + (1,) * (filter.ndim - 1))
    convolved = convolve(x, filter, *attributes)
    return convolved if bias is None else convolved + bias * scale


def _shifted(convolved: Tensor, bias: Tensor | None, shift: Tensor, is_subtracted: bool) -> Tensor:
    shift = -shift if is_subtracted else shift
    return convolved + (shift if bias is None else bias + shift)


def _chain_links(block: Block, stable: Sequence[int]) -> dict[Value, int]:
    """The results that continue a chain from a convolution, each with the operand that the chain comes by."""
    invariant = {block.arguments[index] for index in stable}
    chained: set[Value] = set()
    links = {}
    for operation in block.operations:
        if not operation.effects and invariant.issuperset(operation.uses):
            invariant.update(operation.results)
        elif operation.op is convolve and operation.operands[1] in invariant:
            chained.update(operation.results)
        elif operation.op in (add, subtract, multiply):
            for side in (0,) if operation.op is subtract else (0, 1):
                value, term = operation.operands[side], operation.operands[1 - side]
                only_use = len(block.consumers[value]) == 1 and value not in block.results
                if value in chained and only_use and term in invariant and _is_per_channel(term, value):
                    links[operation.results[0]] = side
                    chained.update(operation.results)
    return links


def _is_per_channel(term: Value, value: Value) -> bool:
    shape = (1,) * (len(value.shape) - len(term.shape)) + term.shape
    return (
        len(shape) == len(value.shape)
        and not without_ones(shape[:1] + shape[2:])
        and shape[1] in (1, value.shape[1])
    )
