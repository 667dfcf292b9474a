"""Splits a block where a size depends on data, so that each segment is planned once its sizes are known."""

from __future__ import annotations

from collections.abc import Iterator

from paddlewheel.ir.dims import Dim
from paddlewheel.ir.graph import Block, Operation


def is_data_dependent(operation: Operation) -> bool:
    """Whether the shape of a result, or an attribute, depends on the contents of a tensor."""
    return any(leaf.function == "item" for leaf in operation.unknowns) or has_data_dependent_shape(operation)


def has_data_dependent_shape(operation: Operation) -> bool:
    """Whether only running the operation tells the shape of its result."""
    sizes = (size for value in operation.results for size in value.shape if isinstance(size, Dim))
    return any(leaf.operands[0] in operation.results for size in sizes for leaf in size.leaves())


def needs_segmenting(block: Block) -> bool:
    return any(map(is_data_dependent, block.operations))


def segments(block: Block) -> Iterator[Block]:
    """Consecutive parts, whose arguments and results are values of `block`. A data-dependent op is alone."""
    runs: list[list[Operation]] = [[]]
    for operation in block.operations:
        if is_data_dependent(operation):
            runs += [operation], []
        else:
            runs[-1].append(operation)
    for run in filter(None, runs):
        members = set(run)
        defined = dict.fromkeys(value for operation in run for value in operation.results)
        arguments = dict.fromkeys(
            value for operation in run for value in operation.uses if value not in defined
        )
        results = [v for v in defined if v in block.results or not members.issuperset(block.consumers[v])]
        yield Block(tuple(arguments), tuple(run), tuple(results))
