"""A static program: a recording that stays open, with named inputs and variables that outlive a run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from paddlewheel.ir.graph import Block, Operation, TensorType, Value, dependencies, extract, substitute
from paddlewheel.ir.op import Op
from paddlewheel.ir.printer import format_block
from paddlewheel.recording.recorder import Capture, Recorder
from paddlewheel.tensor.tape import attach, snapshot
from paddlewheel.tensor.tensor import Tensor, wrap_value


class Write(NamedTuple):
    """An assignment to a variable that outlives the run, such as a parameter."""

    target: Value
    """The argument that stands for a captured tensor."""
    value: Value
    trains: bool


class Slice(NamedTuple):
    """The part of a program that one kind of run needs. The block takes the feeds, then the captures."""

    block: Block
    feeds: list[Value]
    captures: list[Capture]
    updated: list[int]
    """The arguments that the block's last results are written to."""
    unread: set[int]
    """The arguments that are written without being read."""


class ProgramRecorder(Recorder):
    """Keeps composites whole, so that a program is made of the ops that Paddle's files have."""

    def __init__(self) -> None:
        super().__init__(lowers=False)
        self.has_live_views = False  # as in Paddle
        self.feeds: dict[Value, Tensor] = {}
        """Each input as it was declared, and the tensor that bears its name. Names may repeat."""
        self.writes: list[Write] = []
        self.edits = 0
        """How often operations were replaced."""
        self.narrowable: set[Value] = set()
        """The results of the operations that the user has marked for mixed precision."""

    def feed(self, name: str, type: TensorType) -> Tensor:
        tensor = self.argument(type)
        tensor.name = name
        self.feeds[tensor._data] = tensor
        return tensor

    def rebind(self, tensor: Tensor, value: Value) -> None:
        super().rebind(tensor, value)
        for capture in self.captures.values():
            if capture.current is tensor:
                self.writes.append(Write(capture.initial._data, value, self.training))

    @property
    def revision(self) -> tuple[int, int, int]:
        """Changes with each edit of the program, so that executors can key their caches on it."""
        return len(self.operations), len(self.writes), self.edits

    def slice(self, fetches: Sequence[Value]) -> Slice:
        """The operations that a run needs: those behind `fetches`, the writes, and the effects."""
        final = {write.target: write.value for write in self.writes}
        final = {target: value for target, value in final.items() if value is not target}
        results = [*fetches, *final.values()]
        read = set(dependencies(self.operations, results, (), effects=True)[1])
        feeds = [value for value in self.feeds if value in read]
        captures = [c for c in self.captures.values() if c.initial._data in read or c.initial._data in final]
        arguments = [*feeds, *(capture.initial._data for capture in captures)]
        positions = {value: position for position, value in enumerate(arguments)}
        return Slice(
            extract(self.operations, arguments, results),
            feeds,
            captures,
            [positions[target] for target in final],
            {positions[target] for target in final if target not in read},
        )

    def clone(
        self, for_test: bool, in_test_mode: Callable[[Operation], Operation] | None = None
    ) -> ProgramRecorder:
        """A copy that shares this one's values, so that either can fetch what was recorded so far."""
        other = ProgramRecorder()
        other.feeds, other.narrowable = dict(self.feeds), set(self.narrowable)
        other.values = {*self.feeds, *(capture.initial._data for capture in self.captures.values())}
        other.operations = list(
            map(in_test_mode or _in_test_mode, self._untrained()) if for_test else self.operations
        )
        for operation in other.operations:
            other.values.update(operation.results)
        other.writes = [w for w in self.writes if w.value in other.values and not (for_test and w.trains)]
        final = {write.target: write.value for write in other.writes}
        for key, (outer, initial, _) in self.captures.items():
            current = attach(wrap_value(final.get(initial._data, initial._data)), initial._edge)
            other.captures[key] = Capture(outer, initial, current)
        return other

    def prune(self, targets: Sequence[Value]) -> None:
        """Drop the writes, and the operations, feeds and captures that `targets` do not depend on."""
        self.operations, sources = dependencies(self.operations, targets, ())
        self.values = {*sources, *(value for operation in self.operations for value in operation.results)}
        self.feeds = {value: tensor for value, tensor in self.feeds.items() if value in self.values}
        self.captures = {
            key: capture._replace(current=snapshot(capture.initial))
            for key, capture in self.captures.items()
            if capture.initial._data in self.values
        }
        self.writes, self.edits = [], self.edits + 1

    def _untrained(self) -> Iterator[Operation]:
        # What follows an optimizer step reads the parameters as they were before it.
        untrained = {write.value: write.target for write in self.writes if write.trains}
        dropped: set[Value] = set()
        for operation in self.operations:
            operation = operation.reading(untrained)
            if operation.trains or not dropped.isdisjoint(operation.uses):
                dropped.update(operation.results)
            else:
                yield operation

    def format(self) -> str:
        names = {value: tensor.name for value, tensor in self.feeds.items()}
        names |= {capture.initial._data: capture.outer.name for capture in self.captures.values()}
        final = {write.target: write.value for write in self.writes}
        return format_block(Block(tuple(names), tuple(self.operations), tuple(final.values())), names)


def as_saved(operation: Operation) -> Operation:
    """Test mode as Paddle saves a model in it: branches, loops and dropout along axes stay as they are."""
    if operation.origin == "dropout_along":
        return operation
    return replace(operation, args=_testing(operation.op, operation.args))


def _in_test_mode(operation: Operation) -> Operation:
    def region_in_test_mode(region: Block) -> Block:
        return replace(region, operations=tuple(map(_in_test_mode, region.operations)))

    return replace(
        operation, args=_testing(operation.op, substitute(Block, region_in_test_mode, operation.args))
    )


def _testing(op: Op[..., Any], args: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(args) > 1 and isinstance(args[-2], Op):  # it wraps another op and that one's arguments
        return (*args[:-1], _testing(args[-2], args[-1]))
    return tuple(True if name == "is_test" else arg for name, arg in op.schema.by_name(args).items())
