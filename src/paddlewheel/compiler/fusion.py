"""Group elementwise ops and reductions into single loops, and into the epilogues of products and windows.

Operations are visited last to first. Each joins a group that runs before anything else needs its result, so
work only ever moves later, and no cycle can form.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from paddlewheel.backend.common.interface import Backend
from paddlewheel.backend.common.scalars import ScalarForm, fits_registers
from paddlewheel.ir.dims import same_shape
from paddlewheel.ir.graph import Block, Operation, Value
from paddlewheel.ir.printer import format_block
from paddlewheel.ops.casting import cast
from paddlewheel.ops.indexing.take_put import take

Time: TypeAlias = tuple[float, int]
"""Nodes run in this order: the position that a node is moved to, then the one that it came from."""

_NEVER: Time = (math.inf, 0)
_MAX_OPERATIONS = 64  # in a group: bounds the compile time and the spills
_MAX_REDUCTIONS = 8  # each takes stack or shared memory
_MAX_RECOMPUTATIONS = 3
_CHEAP = 8  # instructions; computing that much again costs less than a store and a load
_RECENT = 4  # groups that read a tensor, and are tried as the home of another that does


@dataclass(eq=False)
class Group:
    """One loop over `shape`."""

    shape: tuple[int, ...]
    time: Time
    operations: list[Operation] = field(default_factory=list)
    """The elementwise members."""
    lookups: list[Operation] = field(default_factory=list)
    """The members that are a `take`. Like the anchor, they need their operands in memory."""
    reductions: list[Operation] = field(default_factory=list)
    anchor: Operation | None = None
    """A product or a window whose result the loop consumes as it is produced."""
    stored: list[Value] = field(default_factory=list)
    """The results that are written to memory; the others stay in registers."""
    sources: set[Value] = field(default_factory=set)
    """The full-size tensors that the members are elementwise functions of."""

    @property
    def members(self) -> list[Operation]:
        return [*self.readers, *self.operations, *self.reductions]

    @property
    def readers(self) -> list[Operation]:
        """The members that read their operands in an order of their own."""
        return [*([self.anchor] if self.anchor else []), *self.lookups]

    @property
    def axes(self) -> tuple[int, ...] | None:
        return self.reductions[0].args[1] if self.reductions else None

    @property
    def inputs(self) -> list[Value]:
        """What the loop reads from memory, apart from the operands of its readers."""
        computed = {operation.results[0] for operation in self.members}
        read = (value for operation in (*self.operations, *self.reductions) for value in operation.operands)
        return [value for value in dict.fromkeys(read) if value not in computed]


Node: TypeAlias = Group | Operation


def fuse(block: Block, backend: Backend) -> list[Node]:
    """The groups, and the operations that stay alone, in running order."""
    return _Fusion(block, backend).nodes()


def format_groups(block: Block, nodes: Sequence[Node]) -> str:
    """The block as text, with the number of its loop beside each fused operation."""
    groups = ((number, node) for number, node in enumerate(nodes) if isinstance(node, Group))
    return format_block(block, {member: f"loop {n}" for n, group in groups for member in group.members})


class _Fusion:
    def __init__(self, block: Block, backend: Backend) -> None:
        self.block, self.backend, self.results = block, backend, set(block.results)
        self.times: dict[Node, Time] = {}
        self.groups_of: dict[Operation, list[Group]] = {}
        self.by_source: dict[Value, list[Group]] = defaultdict(list)
        self.sources: dict[Value, frozenset[Value]] = {}
        for operation in block.operations:
            if operation.op.scalar_form is not None:
                found = frozenset().union(*map(self.sources_of, self.full_operands(operation)))
                if len(found) <= _MAX_OPERATIONS:
                    self.sources[operation.results[0]] = found

    def sources_of(self, value: Value) -> frozenset[Value]:
        """The large tensors that a value is an elementwise function of."""
        return self.sources.get(value, frozenset([value]))

    def full_operands(self, operation: Operation) -> set[Value]:
        return {
            x
            for x in operation.operands
            if not self.is_broadcast(x) and same_shape(x.shape, operation.results[0].shape)
        }

    def is_broadcast(self, value: Value) -> bool:
        producer = self.block.producers.get(value)
        return producer is not None and producer.op.restride is not None and not producer.op.aliases

    def nodes(self) -> list[Node]:
        for position, operation in reversed(list(enumerate(self.block.operations))):
            lowering = self.backend.lowering_of(operation)
            if readers := self.widening_readers(operation):
                self.groups_of[operation] = readers
                for group in readers:
                    group.operations.append(operation)
            elif form := self.backend.scalar_form(operation):
                self.fuse_elementwise(operation, position, form)
            elif operation.op.reduces_with and _is_native(operation):
                self.fuse_reduction(operation, position)
            elif operation.op is take and _is_native(operation):
                self.fuse_lookup(operation, position)
            elif lowering and lowering.has_epilogue:
                self.fuse_anchor(operation, position)
            else:
                is_free = operation.op.restride is not None
                self.times[operation] = (
                    self.latest_time(operation, position) if is_free else (position, position)
                )
        for node in self.times:
            if isinstance(node, Group):
                node.operations.reverse()
        return sorted(self.times, key=self.times.__getitem__)

    def widening_readers(self, operation: Operation) -> list[Group]:
        """The loops that broadcast a widened narrow float, if they are all its users and are to widen it."""
        if not (
            self.backend.widens_broadcasts and operation.op is cast and self.backend.scalar_form(operation)
        ):
            return []
        (value,), users = operation.results, self.block.consumers[operation.results[0]]
        groups = dict.fromkeys(group for user in users for group in self.groups_of.get(user, ()))
        is_fused = all(user in self.groups_of and user.op.scalar_form for user in users)
        if not is_fused or value in self.results or not operation.operands[0].type.dtype.is_narrow:
            return []
        return [] if any(same_shape(group.shape, value.shape) for group in groups) else [*groups]

    def demand(self, operation: Operation) -> tuple[list[Group], Time]:
        """The groups that could take the result in registers, earliest first, and when it must be stored."""
        (value,) = operation.results
        groups: set[Group] = set()
        deadline = _NEVER
        for consumer in self.block.consumers[value]:
            nodes: Sequence[Node] = self.groups_of.get(consumer) or (consumer,)
            for node in nodes:
                if (
                    isinstance(node, Group)
                    and consumer not in node.readers
                    and same_shape(node.shape, value.shape)
                ):
                    groups.add(node)
                else:
                    deadline = min(deadline, self.times[node])
        return sorted(groups, key=lambda group: group.time), deadline

    def first_use(self, operation: Operation) -> Time:
        groups, deadline = self.demand(operation)
        return min([deadline, *(group.time for group in groups)])

    def latest_time(self, operation: Operation, position: int) -> Time:
        """Just before the first use, which leaves the most room for earlier operations to merge."""
        use = self.first_use(operation)
        return (position if use is _NEVER else use[0], position)

    def new_group(self, shape: tuple[int, ...], time: Time) -> Group:
        group = Group(shape, time)
        self.times[group] = time
        return group

    def add_sources(self, group: Group, value: Value) -> None:
        for source in self.sources_of(value) - group.sources:
            group.sources.add(source)
            self.by_source[source].append(group)

    def sibling(self, value: Value, deadline: Time, axes: tuple[int, ...] | None = None) -> Group | None:
        """For horizontal fusion: a group that already reads what `value` is computed from."""
        readers = {group for source in self.sources_of(value) for group in self.by_source[source][-_RECENT:]}
        for group in sorted(readers, key=lambda group: group.time[1]):
            suits = group.time < deadline and _has_room(group) and (axes is None or group.axes == axes)
            suits &= axes is None or len(group.reductions) < _MAX_REDUCTIONS
            if suits:
                return group
        return None

    def fuse_elementwise(self, operation: Operation, position: int, form: ScalarForm) -> None:
        (value,) = operation.results
        groups, deadline = self.demand(operation)
        is_stored = deadline is not _NEVER or value in self.results
        is_cheap = form.instructions <= _CHEAP and len(self.full_operands(operation)) <= 1
        if is_stored or not (is_cheap and len(groups) <= _MAX_RECOMPUTATIONS and all(map(_has_room, groups))):
            if groups and groups[0].time < deadline and _has_room(groups[0]):
                is_stored, home = is_stored or len(groups) > 1, groups[0]
            else:
                is_stored = True
                sibling = self.sibling(value, self.first_use(operation))
                home = sibling or self.new_group(value.shape, self.latest_time(operation, position))
            groups = [home]
        self.groups_of[operation] = groups
        for group in groups:
            group.operations.append(operation)
            self.add_sources(group, value)
            group.stored += [value] * is_stored

    def fuse_reduction(self, operation: Operation, position: int) -> None:
        operand, axes = operation.args
        group = self.sibling(operand, self.first_use(operation), axes)
        group = group or self.new_group(operand.shape, self.latest_time(operation, position))
        group.reductions.append(operation)
        self.add_sources(group, operand)
        self.groups_of[operation] = [group]

    def fuse_anchor(self, operation: Operation, position: int) -> None:
        self.fuse_reader(
            operation, position, lambda group: not (group.anchor or group.reductions)
        ).anchor = operation

    def fuse_lookup(self, operation: Operation, position: int) -> None:
        self.fuse_reader(operation, position, _has_room).lookups.append(operation)

    def fuse_reader(self, operation: Operation, position: int, suits: Callable[[Group], bool]) -> Group:
        (value,) = operation.results
        groups, deadline = self.demand(operation)
        if groups and groups[0].time < deadline and suits(groups[0]):
            group, is_stored = groups[0], len(groups) > 1 or deadline is not _NEVER or value in self.results
        else:
            group, is_stored = self.new_group(value.shape, (position, position)), True
        group.stored += [value] * is_stored
        self.groups_of[operation] = [group]
        return group


def _has_room(group: Group) -> bool:
    return len(group.members) < _MAX_OPERATIONS


def _is_native(operation: Operation) -> bool:
    return all(fits_registers(value.type.dtype) and 0 not in value.shape for value in operation.operands)
