"""Layout: gives each value of a block a buffer view, and lists the steps that fill the buffers."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from paddlewheel.backend.common.buffers import Buffer, BufferView, Role, constant, memory_order, temporary
from paddlewheel.backend.common.formula import BoundFormula, Formula, Reduction
from paddlewheel.backend.common.interface import Backend
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.lookup import checked_offsets, fetch, prepare_lookup
from paddlewheel.backend.common.steps import HostStep, Step
from paddlewheel.backend.profile import Provenance
from paddlewheel.compiler.control_flow import is_native_region, region_steps
from paddlewheel.compiler.fusion import Group, Node, format_groups, fuse
from paddlewheel.compiler.ownership import owned_results, view_root
from paddlewheel.compiler.passes.narrow_products import narrow_products
from paddlewheel.compiler.passes.stored_messages import store_messages
from paddlewheel.compiler.pipeline import prepare_for_kernels
from paddlewheel.compiler.settings import settings
from paddlewheel.ir.graph import Block, Operation, Value, freeze, substitute
from paddlewheel.ir.layout import Layout
from paddlewheel.ops.control.control_flow import Runner
from paddlewheel.ops.creation.constants import iota
from paddlewheel.ops.indexing.take_put import put
from paddlewheel.ops.shape.concat_split import concat

RegionRunner = Callable[[Block], Runner]

_VECTOR_MATH = range(20, 80)  # instructions in an op such as `exp`


class Planner:
    """Plans `block`, whose last results are to overwrite the arguments at the positions `updated`."""

    def __init__(
        self,
        block: Block,
        arguments: Sequence[BufferView],
        updated: Sequence[int],
        backend: Backend,
        run_region: RegionRunner,
    ) -> None:
        self.block = block = narrow_products(store_messages(block, backend), backend)
        self.backend, self._run_region = backend, run_region
        self.views = dict(zip(block.arguments, arguments))
        self.steps: list[Step] = []
        returned = len(block.results) - len(updated)
        updates = [(value, block.arguments[index]) for value, index in zip(block.results[returned:], updated)]
        nodes = fuse(block, backend)
        if settings.print_ir:
            print(f"# after fusion\n{format_groups(block, nodes)}", file=sys.stderr)
        self._overwrites = self._safe_overwrites(nodes, updates, block.results[:returned])
        row_writes = self._row_writes(updates)
        for node in nodes:
            start = len(self.steps)
            if isinstance(node, Operation) and node in row_writes:
                # It waits for all that can fail. Here its indices are only checked.
                x, indices, _, axis, _ = substitute(Value, self.in_memory, node.args)
                self.steps += backend.map_reduce(*checked_offsets(x, indices, axis)[0])
            elif isinstance(node, Operation):
                self._plan_operation(node)
            else:
                self._plan_group(node)
            if steps := self.steps[start:]:
                self._describe(steps, node)
        self.results = [self.in_memory(value) for value in block.results[:returned]]
        for operation in row_writes:
            start = len(self.steps)
            self.views[operation.results[0]] = self.views[operation.operands[0]]
            self._plan_operation(operation)
            self._describe(self.steps[start:], operation)
        for value, argument in updates:
            if self.views[value] is not self.views[argument]:
                self.steps += self.backend.copy(self.views[value], self.views[argument])

    def _describe(self, steps: Sequence[Step], node: Node) -> None:
        checked, provenance = " or ".join(_origins(self._fallible(node))), _provenance(node)
        for step in steps:
            if isinstance(step, Launch) and (isinstance(node, Group) or not node.regions):
                step.can_fail, step.checked_op = bool(checked), checked
            if isinstance(step, Launch | HostStep) and not step.provenance.ops:
                step.provenance = provenance

    def _safe_overwrites(
        self, nodes: Sequence[Node], updates: Sequence[tuple[Value, Value]], returned: Sequence[Value]
    ) -> dict[Value, Value]:
        """The new values that can go straight into their argument's memory.

        That takes a loop that is the argument's last reader, reads each element only where it writes it, and
        comes after all that can fail: an error must leave the arguments as they were.
        """
        roots: dict[Value, Value] = {}
        last_read: dict[Value, float] = {}
        computed_at: dict[Value, int] = {}
        last_fallible = -1
        for time, node in enumerate(nodes if updates else ()):
            if self._fallible(node):
                last_fallible = time
            if isinstance(node, Group):
                computed_at.update(dict.fromkeys(node.stored, time))
                read_in_order, others = (
                    node.inputs,
                    tuple(x for reader in node.readers for x in reader.operands),
                )
            else:
                read_in_order, others = [], node.operands
                if node.op.restride is not None:
                    roots[node.results[0]] = roots.get(others[0], others[0])
            for value in read_in_order:
                last_read[value] = max(time, last_read.get(value, 0))
            for value in (*others, *(value for value in read_in_order if value in roots)):
                # A read in another order, or through a view, must end before the write begins.
                last_read[roots.get(value, value)] = time + 0.5
        kept = {roots.get(value, value) for value in returned}
        return {
            value: argument
            for value, argument in updates
            if value not in kept and last_fallible < computed_at.get(value, -1) >= last_read.get(argument, 0)
        }

    def _row_writes(self, updates: Sequence[tuple[Value, Value]]) -> list[Operation]:
        """The `put`s that only change rows of the argument that they replace, which spares copying it.

        They run last, so their other operands must be no arguments that have been overwritten by then.
        """
        block, overwritten, writes = self.block, {argument for _, argument in updates}, []
        for value, argument in updates:
            operation = block.producers.get(value)
            if operation is None or operation.op is not put or operation.args[0] is not argument:
                continue
            layout = self.views[argument].layout
            if (
                operation.args[3] == 0
                and not block.consumers[value]
                and block.results.count(value) == 1
                and overwritten.isdisjoint(view_root(block, x)[0] for x in operation.operands[1:])
                and self.backend.lowering_of(operation)
                and layout == Layout.dense(layout.shape, layout.itemsize)
            ):
                writes.append(operation)
        return writes

    def _fallible(self, node: Node) -> list[Operation]:
        """The node's operations that may raise."""
        if isinstance(node, Group):
            forms = zip(node.operations, map(self.backend.scalar_form, node.operations))
            return [*node.lookups, *(operation for operation, form in forms if form and form.can_fail)]
        if lowering := self.backend.lowering_of(node):
            return [node] * lowering.can_fail
        return [node] if node.operands and node.op.restride is None else []

    def allocate(
        self, value: Value, order: Sequence[int] | None = None, is_fused: bool = False
    ) -> BufferView:
        """Choose where a value goes: over the argument that it replaces, into a concat, or a new buffer."""
        if value in self._overwrites:
            view = self.views[self._overwrites[value]]
        elif is_fused and (joining := self._only_concat(value)):
            (whole,), (parts, axis) = joining.results, joining.args
            axis %= len(whole.shape)
            start = sum(part.shape[axis] for part in parts[: parts.index(value)])
            joined = self.views.get(whole) or self.allocate(whole, order)
            view = joined.narrowed(axis, start, value.shape[axis])
        else:
            view = temporary(value.shape, value.type.dtype, order)
        self.views[value] = view
        return view

    def _only_concat(self, value: Value) -> Operation | None:
        """The one use of a loop's result, if that is a concatenation: the loop can then write into it."""
        users = self.block.consumers[value]
        if len(users) != 1 or users[0].op is not concat or value in self.block.results:
            return None
        return (
            users[0] if users[0].operands.count(value) == 1 and self.backend.lowering_of(users[0]) else None
        )

    def in_memory(self, value: Value) -> BufferView:
        """The value's view, with an `iota` written out first, since only fused loops can do without."""
        view = self.views[value]
        return self._copied(view) if view.buffer.role is Role.IOTA else view

    def _copied(self, view: BufferView) -> BufferView:
        dense = temporary(view.shape, view.dtype)
        self.steps += self.backend.copy(view, dense)
        return dense

    def _plan_group(self, group: Group) -> None:
        inputs = group.inputs
        views = tuple(self.views[value].stretched(group.shape) for value in inputs)
        sources = list(views)
        for lookup in group.lookups:
            x, *selection = substitute(Value, self.in_memory, lookup.args)
            checking, table, offsets = prepare_lookup(group.shape, x, *selection)
            sources += [x] * (len(x.shape) == len(group.shape))
            self.steps += self.backend.map_reduce(*checking)
            views += table, offsets
        lowering = group.anchor and self.backend.lowering_of(group.anchor)
        order = lowering.order(len(group.shape)) if lowering else self._loop_order(group, sources)
        body = BoundFormula(
            _formula(group, inputs, self.backend),
            views,
            tuple(self.allocate(value, order, True) for value in group.stored),
            group.anchor.results[0].type.dtype if group.anchor else None,
        )
        if group.anchor and lowering:
            self.steps += lowering.launches(body, *substitute(Value, self.in_memory, group.anchor.args))
            return
        reductions = [
            Reduction(operation.op.reduces_with, self.allocate(operation.results[0], order))
            for operation in group.reductions
            if operation.op.reduces_with
        ]
        self.steps += self.backend.map_reduce(group.shape, order, body, group.axes or (), reductions)

    def _loop_order(self, group: Group, sources: Sequence[BufferView]) -> Sequence[int]:
        """That of its inputs, unless a kernel that reads its only result would first have to copy that."""
        order = _majority_order(group.shape, sources)
        if len(group.stored) == 1 and not group.reductions:
            for user in self.block.consumers[group.stored[0]]:
                if (lowering := self.backend.lowering_of(user)) and lowering.operand_order:
                    return lowering.operand_order(order)
        return order

    def _plan_operation(self, operation: Operation) -> None:
        op, result = operation.op, operation.results[0] if operation.results else None
        if result is not None and result.constant is not None:
            self.views[result] = constant(result.constant, result.type.dtype)
        elif result is not None and op is iota:
            self.views[result] = BufferView(
                Buffer(Role.IOTA), Layout.dense(result.shape, 8), result.type.dtype
            )
        elif result is not None and op.restride is not None:
            source = self.views[operation.operands[0]]
            layout = op.restride(source.layout, *operation.args[1:])
            if layout is None or (self.backend.needs_alignment and layout.itemsize > source.layout.itemsize):
                source = self._copied(source)
                layout = op.restride(source.layout, *operation.args[1:])
            assert layout is not None
            self.views[result] = BufferView(source.buffer, layout, result.type.dtype)
        elif is_native_region(operation):
            self.steps += region_steps(self, operation)
        elif result is not None and (lowering := self.backend.lowering_of(operation)):
            operands = [self.views[value] for value in operation.operands]
            order = (
                lowering.order(len(result.shape))
                if lowering.is_arithmetic
                else _majority_order(result.shape, operands)
            )
            out = self.views.get(result) or self.allocate(result, order)
            self.steps += lowering.launches(out, *substitute(Value, self.in_memory, operation.args))
        else:
            inputs = [self.in_memory(value) for value in operation.operands]
            for value in operation.results:
                dtype = value.type.dtype
                self.views[value] = BufferView(
                    Buffer(Role.HOST), Layout.dense(value.shape, dtype.itemsize), dtype
                )
            self.steps.append(
                HostStep(
                    operation.origin,
                    self.backend.array_kernel(operation, self._run_region),
                    inputs,
                    [self.views[v] for v in operation.results],
                )
            )

    def plan_region(self, region: Block, arguments: Sequence[BufferView], updated: Sequence[int]) -> Planner:
        region, _ = owned_results(prepare_for_kernels(region, ()), [False] * len(region.results), updated)
        return Planner(region, arguments, updated, self.backend, self._run_region)


def _origins(operations: Sequence[Operation]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([each.origin or each.op.name for each in operations]))


def _provenance(node: Node) -> Provenance:
    members = node.members if isinstance(node, Group) else [node]
    read = node.inputs if isinstance(node, Group) and not node.readers else members[0].operands
    return Provenance(
        _origins(members),
        tuple({freeze(value.shape): value.shape for value in read}.values()),
        members[-1].results[0].shape if members[-1].results else (),
    )


def _formula(group: Group, inputs: Sequence[Value], backend: Backend) -> Formula:
    """The loop body. Its parameters: the anchor's result, `inputs`, and a table and offsets per lookup."""
    given = [*(group.anchor.results if group.anchor else ()), *inputs]
    computed = [operation.results[0] for operation in (*group.lookups, *group.operations)]
    tables = range(len(given), len(given) + 2 * len(group.lookups), 2)
    numbers = {value: number for number, value in (*enumerate(given), *enumerate(computed, tables.stop))}
    steps: list[Any] = [(fetch, (table, table + 1), ()) for table in tables]
    for operation in group.operations:
        operands = tuple(numbers[value] for value in operation.operands)
        steps.append((operation.op.scalar_form, operands, operation.args[len(operands) :]))
    outputs = (*group.stored, *(reduction.operands[0] for reduction in group.reductions))
    forms = (backend.scalar_form(operation) for operation in group.operations)
    is_long = any(form and form.instructions in _VECTOR_MATH for form in forms)
    return Formula(tuple(steps), tuple(numbers[value] for value in outputs), is_long)


def _majority_order(shape: Sequence[int], inputs: Sequence[BufferView]) -> tuple[int, ...]:
    """The memory order of most full inputs. A tie goes to channels-last for images, else to row-major."""
    rank = len(shape)
    spanned = [axis for axis, size in enumerate(shape) if size > 1]
    orders = Counter(
        tuple(axis for axis in memory_order(x) if axis in spanned)
        for x in inputs
        if x.buffer.role is not Role.IOTA and all(x.strides[axis] for axis in spanned)
    )
    best = max(
        orders, key=lambda order: (orders[order], (list(order) != spanned) == (rank > 3)), default=spanned
    )
    return (*(axis for axis in range(rank) if axis not in spanned), *best)
