"""The driver of local rewrites. A pattern looks at one operation and its producers, and may replace it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

from paddlewheel.ir.graph import Block, Operation, Value, substitute
from paddlewheel.ir.op import Op
from paddlewheel.recording.recorder import Recorder
from paddlewheel.support.caching import cached_property
from paddlewheel.tensor.tensor import Tensor, wrap_value

Replacement: TypeAlias = Value | Operation | None
"""A value that takes the place of the only result, an operation with the same results, or no change."""
Rule: TypeAlias = Callable[[Operation, "Rewriter"], Replacement]


class Pattern(NamedTuple):
    ops: tuple[Op[..., Any], ...]
    """Those that the rule is tried on. Empty means all, for a rule that goes by a trait."""
    rule: Rule


def pattern(*ops: Op[..., Any]) -> Callable[[Rule], Pattern]:
    """Decorator that makes a rule a pattern for these ops."""
    return lambda rule: Pattern(ops, rule)


class PatternSet:
    """Patterns by op. They are tried in the order given, and those for all ops last."""

    def __init__(self, *patterns: Pattern) -> None:
        self.for_all = [rule for ops, rule in patterns if not ops]
        self.by_op = {
            op: [rule for ops, rule in patterns if op in ops] + self.for_all
            for each in patterns
            for op in each.ops
        }


def apply_patterns(block: Block, patterns: PatternSet, in_regions: bool = False) -> Block:
    """One pass from first to last, in which what a pattern builds is matched in turn.

    Returns `block` itself if nothing matched. What has lost its uses stays, for dead code removal.
    """
    rewriter = Rewriter(block, patterns, in_regions)
    rewriter.visit(block.operations)
    if not rewriter.has_changed:
        return block
    return Block(block.arguments, tuple(rewriter.operations), tuple(map(rewriter.current, block.results)))


class Rewriter:
    """What a pattern sees of the block: the part before its operation, as rewritten so far."""

    def __init__(self, block: Block, patterns: PatternSet, in_regions: bool) -> None:
        self._block, self._patterns, self._in_regions = block, patterns, in_regions
        self.operations: list[Operation] = []
        self.has_changed = False
        self._producers: dict[Value, Operation] = {}
        self._replaced: dict[Value, Value] = {}

    def producer(self, value: Value) -> Operation | None:
        """None for an argument of the block."""
        return self._producers.get(value)

    def current(self, value: Value) -> Value:
        return self._replaced.get(value, value)

    def build(self, replaced: Operation, function: Callable[..., Tensor], *args: Any) -> Value:
        """Insert the ops that `function` calls. It gets a tensor for each value in `args`.

        Errors and profiles will name these ops as they did `replaced`.
        """
        recorder = self._recorder
        recorder.origin, recorder.operations = replaced.origin, []
        with recorder.active(grad_enabled=False, autocast=None):
            result = function(*substitute(Value, wrap_value, args))
        self.visit(recorder.operations)
        return self.current(result._data)

    def visit(self, operations: Iterable[Operation]) -> None:
        for operation in operations:
            if self._replaced:
                operation = operation.reading(self._replaced)
            if self._in_regions and operation.regions:
                operation = operation.with_regions(self._rewrite_region)
            self._match(operation)

    def _match(self, operation: Operation) -> None:
        for rule in self._patterns.by_op.get(operation.op, self._patterns.for_all):
            if (replacement := rule(operation, self)) is not None:
                self.has_changed = True
                if isinstance(replacement, Operation):
                    return self._match(replacement)
                self._replaced[operation.results[0]] = replacement
                return None
        self.operations.append(operation)
        for value in operation.results:
            self._producers[value] = operation

    def _rewrite_region(self, region: Block) -> Block:
        rewritten = apply_patterns(region, self._patterns, in_regions=True)
        self.has_changed |= rewritten is not region
        return rewritten

    @cached_property
    def _recorder(self) -> Recorder:
        recorder = Recorder(lowers=True)
        recorder.values.update(self._block.arguments, self._block.producers)
        return recorder
