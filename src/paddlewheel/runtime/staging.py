"""A recording as a function on eager tensors, with one node on the tape and a compiled backward pass.

Eager ops and `to_static` functions both run this way.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from paddlewheel.ir.dims import Extent
from paddlewheel.ir.graph import Block, Value, dependencies, extract
from paddlewheel.ops.casting import assign
from paddlewheel.recording.recorder import Capture, Recorder
from paddlewheel.runtime.executable import Executable
from paddlewheel.runtime.plan_cache import Families
from paddlewheel.runtime.residuals import worth_saving
from paddlewheel.runtime.runner import Runner
from paddlewheel.support import probes
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.support.forks import ForkSafeLock
from paddlewheel.support.probes import Event
from paddlewheel.tensor.backward import backpropagate
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.row_sparse import Part, RowSparse, as_sparse_as_known
from paddlewheel.tensor.saved import FREED, SavedTensor, modified
from paddlewheel.tensor.tape import Edge, Node, as_owned, attach, edge_of, snapshot
from paddlewheel.tensor.tensor import Tensor, alias, wrap, wrap_value

Request = tuple[tuple[bool, ...], tuple[bool, ...]]
"""Which outputs have a gradient, and which inputs want one."""

BackwardPass = tuple[Executable, list[int], list[tuple[int, bool]]]
"""With the saved tensors that it takes before the seeds, and each result's input and `_borrowed`.

The rows of row-sparse gradients come last, and count on from the last input."""
_recording = ForkSafeLock(delays_forks=True)
"""Backward passes are recorded on demand, into the forward pass's recorder."""


class StagedFunction:
    """Runs what `recorder` holds, from `inputs` to `outputs`. `name` is the op's, for an eager call.

    An eager op is recorded with symbolic sizes, and each call then has `sizes`, as for an `Executable`.
    """

    def __init__(
        self,
        recorder: Recorder,
        inputs: Sequence[Capture],
        outputs: Sequence[Tensor],
        name: str = "",
        effects: bool = True,
    ) -> None:
        self.recorder, self.name = recorder, name
        self.inputs = [capture.initial for capture in inputs]
        self._stable = {capture.initial._data for capture in inputs if capture.outer.persistable}
        written = [index for index, capture in enumerate(inputs) if capture.is_written]
        # A write that changes a tensor's history is one more output, which is written in the eager way.
        self._rewritten = [
            index for index in written if inputs[index].current._edge != self.inputs[index]._edge
        ]
        self._updated = [index for index in written if index not in self._rewritten]
        self.outputs = [
            snapshot(x) for x in (*outputs, *(inputs[index].current for index in self._rewritten))
        ]
        self._tracked = [index for index, output in enumerate(self.outputs) if output._tracked]

        arguments = [x._data for x in self.inputs]
        results = [x._data for x in self.outputs]
        updates = [inputs[index].current._data for index in self._updated]
        self.saved: list[Value] = []
        forward = tuple(recorder.operations)  # without the effects of gradients, which are recorded next
        if self._tracked:
            self._plan_backward(arguments, results, extract(forward, arguments, results + updates, effects))
        internal = [value for value in self.saved if value not in arguments and value not in results]
        positions = {
            value: index for index, value in reversed(list(enumerate(arguments + results + internal)))
        }
        self._saved_at = [positions[value] for value in self.saved]
        self._output_count, self._visible = len(results), len(arguments) + len(results)
        self._overwritten = [index for index in written if arguments[index] in self.saved]
        block = extract(forward, arguments, results + internal + updates, effects)
        self.forward = Executable(
            block,
            self._stable,
            self._updated,
            owned=len(results),
            counts_writes=not name,  # an op's own updates, such as an optimizer's, are not counted
            name=name or "a to_static function",
        )
        self.is_pure = not (self._tracked or self._rewritten)
        """A call is a run of `forward`, and nothing else."""

    def _plan_backward(self, arguments: list[Value], results: list[Value], forward: Block) -> None:
        self._seeds = [self.recorder.argument(x.tensor_type, tracked=True) for x in self.outputs]
        self.first_order: dict[Request, Families] = defaultdict(Families)
        self._higher_order: dict[Request, Families] = defaultdict(Families)
        self._everything = tuple(x._tracked for x in self.outputs), tuple(x._tracked for x in self.inputs)
        self._all_gradients = self._record_gradients(self._everything)
        gradients = [g._data for g in self._all_gradients if g is not None]
        self.tables = [
            index
            for index, g in enumerate(self._all_gradients)
            if g is not None and g._data in self.recorder.row_parts
        ]
        """The inputs whose gradients can be row-sparse."""
        self._row_sparse: dict[tuple[Request, tuple[int, ...]], Families] = defaultdict(Families)
        seeds = {seed._data for seed in self._seeds}

        def needed(available: set[Value]) -> list[Value]:
            _, sources = dependencies(self.recorder.operations, gradients, available | seeds)
            return [value for value in sources if value not in seeds]

        # A gradient that is to be differentiated again must be a function of tensors that have a history.
        drawn = {
            value for operation in forward.operations if operation.effects for value in operation.results
        }
        self._roots = needed({*arguments, *results, *drawn})
        self.saved = list(dict.fromkeys(needed(worth_saving(forward)) + self._roots))

    def _record_gradients(self, request: Request) -> list[Tensor | None]:
        seeded, wanted = request
        with self.recorder.active():
            found = backpropagate(
                [x for x, has_seed in zip(self.outputs, seeded) if has_seed],
                [seed for seed, has_seed in zip(self._seeds, seeded) if has_seed],
                [x for x, is_wanted in zip(self.inputs, wanted) if is_wanted],
                create_graph=True,
                barriers=self.inputs,
            )
        remaining = iter(found)
        return [next(remaining) if is_wanted else None for is_wanted in wanted]

    def _gradients_for(self, request: Request) -> list[Tensor | None]:
        return self._all_gradients if request == self._everything else self._record_gradients(request)

    def __call__(self, tensors: list[Tensor], sizes: tuple[Any, ...] = ()) -> list[Tensor]:
        return self.run(partial(self.forward, sizes=sizes) if sizes else self.forward, tensors, sizes)

    def run(self, forward: Runner, tensors: list[Tensor], sizes: tuple[Any, ...]) -> list[Tensor]:
        """A call whose forward pass is planned already."""
        kept = tensors.copy() if self._overwritten else tensors
        for index in self._overwritten:
            kept[index] = assign(tensors[index])
        outputs = [*map(wrap, forward(tensors))]
        if self._tracked:
            self.record(kept, outputs, sizes)
            del outputs[self._output_count :]
        if self._rewritten:
            for index in reversed(self._rewritten):
                write(tensors[index], outputs.pop())
        return outputs

    def record(self, inputs: list[Tensor], outputs: list[Tensor], sizes: tuple[Any, ...]) -> None:
        """Put a call on the tape. `outputs` ends in what is saved besides inputs and outputs."""
        available, saved, versions = inputs + outputs, [], []
        for position in self._saved_at:
            tensor = available[position]
            if is_visible := position < self._visible:  # users may write to it, or give it other data
                tensor = alias(tensor)
            saved.append(tensor)
            versions.append(tensor._storage.inplace_version if is_visible else None)
        node: StagedNode
        if context.saved_tensor_hooks is None:
            node = StagedNode([*map(edge_of, inputs)], self._output_count)
            node.saved, node.versions = saved, versions
        else:
            node = _HookedNode([*map(edge_of, inputs)], self._output_count)
            node.saved, node.held = [], [*map(SavedTensor, saved)]
        node.staged, node.sizes = self, sizes
        for index in self._tracked:
            output = outputs[index]
            output._edge, output._tracked = (node, index), True

    def stage_first_order(self, request: Request, sizes: tuple[Any, ...]) -> BackwardPass:
        families = self.first_order[request]
        return families.find(sizes) or _recorded(families, sizes, partial(self._first_order, request))

    def stage_row_sparse(
        self, request: Request, tables: tuple[int, ...], sizes: tuple[Any, ...]
    ) -> BackwardPass:
        """The pass that gives the inputs at `tables` their gradients as values and rows."""
        families = self._row_sparse[request, tables]
        return families.find(sizes) or _recorded(families, sizes, partial(self._first_order, request, tables))

    def _first_order(self, request: Request, tables: tuple[int, ...] = ()) -> BackwardPass:
        found = self._gradients_for(request) + [None] * len(tables)
        for position, index in enumerate(tables, len(self.inputs)):
            with self.recorder.active():
                if (g := found[index]) is not None and type(g := as_sparse_as_known(g)) is RowSparse:
                    found[position], found[index] = g._whole()
        gradients = [g._data for g in found if g is not None]
        seeds = [seed._data for seed, has_seed in zip(self._seeds, request[0]) if has_seed]
        _, sources = dependencies(self.recorder.operations, gradients, {*self.saved, *seeds})
        used = [index for index, value in enumerate(self.saved) if value in sources]
        arguments = [self.saved[index] for index in used] + seeds
        block = extract(self.recorder.operations, arguments, gradients, effects=False)
        executable = Executable(
            block, self._stable, owned=0, name=f"the gradient of {self.name or 'a to_static function'}"
        )
        served = [index for index, g in enumerate(found) if g is not None]
        return executable, used, [(index, not is_own) for index, is_own in zip(served, executable.owns)]

    def higher_order(self, node: StagedNode, seeds: list[Tensor], request: Request) -> list[Tensor | None]:
        """The backward pass as a staged function of its own, which can therefore be differentiated."""
        positions = [self.saved.index(value) for value in self._roots]
        origins = [self._saved_at[position] for position in positions]
        edges: list[Edge | None] = [
            *node.edges,
            *((node, index) if x._tracked else None for index, x in enumerate(self.outputs)),
        ]
        roots = [
            attach(alias(saved), edges[origin] if origin < len(edges) else None)
            for saved, origin in zip(node.unpack(positions), origins)
        ]
        families, build = self._higher_order[request], partial(self._stage_higher_order, request, origins)
        staged, served = families.find(node.sizes) or _recorded(families, node.sizes, build)
        gradients = iter(staged(roots + seeds, node.sizes))
        return [next(gradients) if is_served else None for is_served in served]

    def _stage_higher_order(self, request: Request, origins: list[int]) -> tuple[StagedFunction, list[bool]]:
        found, known = self._gradients_for(request), self.inputs + self.outputs
        symbolic = [known[o] if o < len(known) else wrap_value(v) for v, o in zip(self._roots, origins)]
        symbolic += [seed for seed, has_seed in zip(self._seeds, request[0]) if has_seed]
        inputs, outputs = [Capture(x, x, x) for x in symbolic], [g for g in found if g is not None]
        staged = StagedFunction(self.recorder, inputs, outputs, self.name, effects=False)
        return staged, [g is not None for g in found]


def _recorded(families: Families, sizes: tuple[Any, ...], stage: Callable[[], Any]) -> Any:
    """Staging a backward pass may decide on sizes that the forward pass did not, so it has families too."""
    with _recording:
        return families.find(sizes) or families.add(sizes, stage)


class StagedNode(Node):
    """One call of a staged function on the tape, with the residuals that its backward pass needs."""

    staged: StagedFunction
    sizes: tuple[Any, ...]
    saved: list[Tensor] | None
    versions: list[int | None]
    """Of each saved tensor's storage, unless only this node has the tensor."""

    def unpack(self, positions: list[int]) -> list[Tensor]:
        """Saved tensors, checked to be as they were."""
        tensors = []
        for position in positions:
            if self.saved is None:
                raise PreconditionNotMet(FREED, self.staged.name)
            tensor, version = self.saved[position], self.versions[position]
            if version is not None and tensor._storage.inplace_version != version:  # type: ignore[union-attr]
                raise modified(tensor, version, self.staged.name)
            tensors.append(tensor)
        return tensors

    def backward(self, gradients: list[Tensor | None], wanted: tuple[bool, ...]) -> Sequence[Tensor | None]:
        if (probe := probes.active) and probe.wants(Event.OPERATOR):
            name = f"{self.staged.name or 'to_static'}_grad"
            return probe.observe(Event.OPERATOR, name, self.backward, gradients, wanted)
        seeds: Any = gradients  # a node with one result is only visited if that has a gradient
        request: Request = (True,), wanted
        if len(gradients) > 1:
            seeds = [g for g in gradients if g is not None]
            request = tuple([g is not None for g in gradients]), wanted
        if context.grad_enabled:
            return self.staged.higher_order(self, seeds, request)
        found: list[Tensor | None] = [None] * len(wanted)
        if heights := self.staged.tables and self._heights_of_leaves():
            executable, used, served = self.staged.stage_row_sparse(request, tuple(heights), self.sizes)
            found += [None] * len(heights)
        else:
            families = self.staged.first_order[request]
            executable, used, served = families.for_all or self.staged.stage_first_order(request, self.sizes)
        tensors = self.unpack(used) + seeds if used else seeds
        for (index, is_borrowed), array in zip(served, executable.runner(tensors, self.sizes)(tensors)):
            gradient = found[index] = wrap(array)
            gradient._borrowed = is_borrowed
        if heights:
            for index, height in reversed(heights.items()):
                if (rows := found.pop()) is not None and (values := found[index]) is not None:
                    found[index] = RowSparse([Part(as_owned(rows), as_owned(values))], height)
        return found

    def _heights_of_leaves(self) -> dict[int, Extent]:
        """Of the tables that are leaves, by input. Only a leaf takes a row-sparse gradient."""
        heights = {}
        for index in self.staged.tables:
            edge = self.edges[index]
            if (
                edge
                and not edge[0].edges
                and edge[0].receivers
                and (leaf := edge[0].receivers[0]()) is not None
            ):
                heights[index] = leaf.dims[0]
        return heights

    def release(self) -> None:
        self.saved = None


class _HookedNode(StagedNode):
    """Keeps its saved tensors in the form that the user's `saved_tensors_hooks` give them."""

    held: list[SavedTensor]

    def unpack(self, positions: list[int]) -> list[Tensor]:
        if self.saved is None:
            return super().unpack(positions)
        return [self.held[position].restore(self.staged.name) for position in positions]

    def release(self) -> None:
        super().release()
        self.held = []
