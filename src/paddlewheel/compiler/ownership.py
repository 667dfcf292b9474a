"""Alias analysis for a block's results: which are fresh memory, and copies for those that must be."""

from __future__ import annotations

from collections.abc import Sequence

from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ir.graph import Block, Operation, Value
from paddlewheel.ops.casting import assign
from paddlewheel.support.errors import InvalidArgument


def owned_results(block: Block, required: Sequence[bool], updated: Sequence[int]) -> tuple[Block, list[bool]]:
    """Make the `required` results fresh, and tell for each result whether it is.

    The last results are about to overwrite the arguments at `updated`, so no result may be a view of those.
    Nor may one that is returned be a view of a fresh one, which its new owner is free to write.
    """
    overwritten = {block.arguments[index] for index in updated}
    operations, results, fresh = list(block.operations), [], []
    claimed: set[Value] = set()
    given_away: set[Value] = set()
    returned = len(block.results) - len(updated)
    for value, index in zip(block.results[returned:], updated):
        _require_fit(value, block.arguments[index])
    for position, value in enumerate(block.results):
        root, is_whole = view_root(block, value)
        producer = block.producers.get(root)
        is_fresh = is_whole and root not in claimed and producer is not None and root.constant is None
        is_opaque = producer is not None and producer.op.decomposition is not None  # it may be any view
        is_fresh &= not is_opaque
        is_exposed = root in overwritten or (root in given_away and position < returned)
        if not is_fresh and (required[position] or is_exposed or (is_opaque and overwritten)):
            root = Value(value.type)
            operations.append(Operation(assign, (value,), (root,)))
            value, is_fresh = root, True
        claimed.add(root)
        if is_fresh:
            given_away.add(root)
        results.append(value)
        fresh.append(is_fresh)
    return Block(block.arguments, tuple(operations), tuple(results)), fresh


def view_root(block: Block, value: Value) -> tuple[Value, bool]:
    """The value that `value` may be a view of, and whether each element is there once."""
    is_whole = True
    while (producer := block.producers.get(value)) is not None and producer.op.restride is not None:
        is_whole &= producer.op.aliases
        value = producer.operands[0]
    return value, is_whole


def _require_fit(value: Value, target: Value) -> None:
    """A saved program may write anything to a parameter, and native code would write past its end."""
    if value.dtype != target.dtype or shapes_differ(value.shape, target.shape):
        raise InvalidArgument(
            f"cannot write {value.dtype}{list(value.shape)} in place of {target.dtype}{list(target.shape)}"
        )
