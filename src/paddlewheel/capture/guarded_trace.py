"""An entry of the trace cache: a compiled graph, and the guards under which it can stand in for a call."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from paddlewheel.capture.arguments import Arguments
from paddlewheel.capture.classify import is_strided_view
from paddlewheel.capture.results import ResultBuilder
from paddlewheel.capture.rewrite import converted
from paddlewheel.capture.stand_ins import stand_in_for
from paddlewheel.capture.state.guard import Guard
from paddlewheel.capture.state.trace_journal import GraphBreak, TraceJournal
from paddlewheel.capture.tracer import Tracer
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.expressions import as_tuple, call
from paddlewheel.ir.graph import Block
from paddlewheel.ir.guards import environment
from paddlewheel.ir.op import Op
from paddlewheel.ir.symbolic import varies
from paddlewheel.runtime.plan_cache import Families
from paddlewheel.runtime.staging import StagedFunction
from paddlewheel.runtime.symbols import History, SymbolicSizes
from paddlewheel.support import probes
from paddlewheel.support.probes import Event
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tape import is_leaf
from paddlewheel.tensor.tensor import Tensor, storage_of

_ALWAYS_DEFINED = (None, as_tuple, operator.getitem, operator.eq, operator.pos, min, max)


class GuardedTrace:
    """Traces a call of `function`. Later calls go through `matches`, `inputs` and `__call__`.

    Tracing computes nothing. If it fails, Python's state is as before, so the call can start over eagerly.
    With a `history`, the sizes that have varied are symbolic, and the trace serves a family of signatures.
    """

    def __init__(
        self, function: Callable[..., Any], arguments: Arguments, full_graph: bool, history: History | None
    ) -> None:
        self._objects = [function, *arguments.objects]
        self._is_symbolic = history is not None
        self.last_use = 0
        """For the cache, which drops the trace that was used longest ago."""
        self.family = Families()
        """It holds the signatures that would have recorded the same graph."""
        record = partial(self._record, function, arguments, full_graph, history)
        self.family.add(arguments.signature if self._is_symbolic else (), record)

    def _record(
        self, function: Callable[..., Any], arguments: Arguments, full_graph: bool, history: History | None
    ) -> bool:
        tracer = Tracer(full_graph)
        replacements = _replacements(arguments, history, tracer)
        journal, given = tracer.journal, arguments.replacing(replacements)
        journal.add_arguments(self._objects, [*arguments.keyed, *given.keyed])
        modes = dict(vars(context))
        with context.using(**modes):
            result = tracer.run(converted(function), given)
            if vars(context) != modes:
                raise GraphBreak("it leaves a mode changed, such as that of gradients")
        with tracer.active():
            self._results = ResultBuilder(result, tracer, journal.preexisting, journal.arguments)
        self._guard = Guard(journal)
        if not self._guard.holds():
            raise GraphBreak("the Python state that it reads changed while it was recorded")
        if not replacements.keys().isdisjoint([*journal.preexisting, *map(id, given.tensors)]):
            raise GraphBreak("it also finds an argument in another way, which has the argument's real sizes")
        if self._is_symbolic:
            if any(_has_callback(operation.args) for operation in tracer.operations):
                raise GraphBreak("its graph calls a Python function")
            _guard_computations()
            tracer.restore_arguments({id(new): old for new, old in zip(given.tensors, arguments.tensors)})
        _require_guardable(tracer, journal, arguments)
        self._bind_inputs(tracer, journal, arguments)
        self._staged = StagedFunction(tracer, list(tracer.captures.values()), self._results.outputs)
        tracer.forget_arguments()
        return True

    def _bind_inputs(self, tracer: Tracer, journal: TraceJournal, arguments: Arguments) -> None:
        """Note where each of the graph's inputs comes from: an argument, or Python's state."""
        positions = {id(tensor): position for position, tensor in enumerate(arguments.tensors)}
        captures = list(tracer.captures.values())
        self._captured: list[Any] = [None if id(c.outer) in positions else c.outer for c in captures]
        self._from_arguments = [
            (n, positions[id(c.outer)]) for n, c in enumerate(captures) if id(c.outer) in positions
        ]
        self._written = [n for n, capture in enumerate(captures) if capture.is_written]
        self._differentiates = tracer.differentiates
        self._observed = list(tracer.observed.values())
        self._versions = [(storage, storage.version) for storage in map(storage_of, self._observed)]
        self._state_tensors = {id(tensor): position for position, tensor in enumerate(journal.tensors)}
        self._aliasing = self._aliasing_of(arguments)

    def _aliasing_of(self, arguments: Arguments) -> list[int | None]:
        """For each tensor argument, its position among the tensors found in Python state, or None."""
        return list(map(self._state_tensors.get, map(id, arguments.tensors)))

    def matches(self, function: Callable[..., Any], arguments: Arguments) -> bool:
        """Check the guards: whether a call with the traced call's key would record the same graph."""
        return (
            all(map(operator.is_, [function, *arguments.objects], self._objects))
            and self._aliasing_of(arguments) == self._aliasing
            and self._is_data_unchanged()
            and self._guard.holds()
        )

    def mismatch(self, function: Callable[..., Any], arguments: Arguments) -> str:
        """Which guard `matches` found to fail, in words."""
        for now, before in zip([function, *arguments.objects], self._objects):
            if now is not before:
                return f"it got another {type(now).__name__} object"
        if self._aliasing_of(arguments) != self._aliasing:
            return "an argument is also found in Python state, or no longer is"
        if not self._is_data_unchanged():
            return "the data of a tensor that Python read changed"
        return self._guard.failure()

    def _is_data_unchanged(self) -> bool:
        return all(
            tensor._storage is storage and storage.version == version and not storage.exported
            for tensor, (storage, version) in zip(self._observed, self._versions)
        )

    def inputs(self, arguments: Arguments) -> list[Tensor] | None:
        """The graph's inputs, or None if they share memory or history that the graph takes to be separate."""
        inputs = self._captured.copy()
        for position, argument in self._from_arguments:
            inputs[position] = arguments.tensors[argument]
        if self._written and self._writes_to_shared_memory(inputs):
            return None
        if self._differentiates and sum(x._tracked for x in inputs) > 1 and not all(map(is_leaf, inputs)):
            return None  # one input may be a function of another
        return inputs

    def _writes_to_shared_memory(self, inputs: list[Tensor]) -> bool:
        storages: list[object] = [tensor._storage for tensor in inputs + self._observed if tensor._storage]
        return len(set(storages)) < len(storages) and any(
            storages.count(inputs[position]._storage) > 1 for position in self._written
        )

    def __call__(self, inputs: list[Tensor], signature: tuple[Any, ...]) -> Any:
        if (probe := probes.active) and probe.wants(Event.OPERATOR):
            return probe.observe(Event.OPERATOR, "to_static", self, inputs, signature)
        sizes = signature if self._is_symbolic else ()
        return self._results(inputs + self._staged(inputs, sizes), sizes)


def symbolic_shapes(arguments: Arguments, history: History) -> dict[int, Dims]:
    """By position, the shapes in which some size has varied. It needs a `ShapeEnvironment`."""
    sizes = SymbolicSizes(arguments.signature, history)
    shapes = {position: sizes.shape(position) for position in arguments.replaceable}
    return {position: shape for position, shape in shapes.items() if varies(shape)}


def _replacements(arguments: Arguments, history: History | None, tracer: Tracer) -> dict[int, Tensor]:
    """By a tensor's id, what the function gets in its place: one with unknown or with symbolic sizes."""
    tensors, unknown = arguments.tensors, arguments.dynamic_shapes
    if history is None:
        return {id(x): tracer.dynamic_argument(x, unknown[id(x)]) for x in tensors if id(x) in unknown}
    return {
        id(tensors[position]): stand_in_for(tensors[position], shape, is_strided_view(tensors[position]))
        for position, shape in symbolic_shapes(arguments, history).items()
    }


def _has_callback(attribute: object) -> bool:
    """Whether a graph calls Python code, whose closure may hold a symbolic size."""
    if isinstance(attribute, Block):
        return any(_has_callback(operation.args) for operation in attribute.operations)
    if isinstance(attribute, list | tuple):
        return any(map(_has_callback, attribute))
    return callable(attribute) and not isinstance(attribute, Op)


def _guard_computations() -> None:
    """Keep out the sizes at which Python's arithmetic would raise, or would give another type."""
    symbols = environment()
    for expression, value in list(symbols.values.items()):
        if expression.function not in _ALWAYS_DEFINED:
            symbols.pinned(call(isinstance, expression, type(value)))


def _require_guardable(tracer: Tracer, journal: TraceJournal, arguments: Arguments) -> None:
    """Raise `GraphBreak` if the graph could differ from eager mode in a way that no guard would notice."""
    known = set(map(id, journal.tensors + arguments.tensors))
    if not known.issuperset([*tracer.captures, *tracer.observed]):
        raise GraphBreak(
            "it uses a tensor that it creates as a variable, or finds in a way that has no guard"
        )
    if any(storage_of(tensor).exported for tensor in tracer.observed.values()):
        raise GraphBreak("it reads a tensor whose memory is shared with NumPy or DLPack")
    for capture in tracer.captures.values():
        outer = capture.outer
        if capture.initial._tracked != (outer._tracked and outer.dtype.is_inexact):
            raise GraphBreak("it changes `stop_gradient` of a tensor from outside")
        if capture.is_written and is_strided_view(outer):
            raise GraphBreak("it writes to a strided view from outside")
