"""An entry of the trace cache: a compiled graph, and the guards under which it can stand in for a call."""

from __future__ import annotations

from collections.abc import Callable
from operator import is_
from typing import Any

from paddlewheel.capture.arguments import Arguments
from paddlewheel.capture.classify import is_strided_view
from paddlewheel.capture.results import ResultBuilder
from paddlewheel.capture.rewrite import converted
from paddlewheel.capture.state.guard import Guard
from paddlewheel.capture.state.trace_journal import GraphBreak, TraceJournal
from paddlewheel.capture.structure import tree_leaves, tree_map
from paddlewheel.capture.tracer import Tracer
from paddlewheel.runtime.staging import StagedFunction
from paddlewheel.support import probes
from paddlewheel.support.probes import Event
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tape import is_leaf
from paddlewheel.tensor.tensor import Tensor, storage_of


class GuardedTrace:
    """Traces a call of `function`. Later calls go through `matches`, `inputs` and `__call__`.

    Tracing computes nothing. If it fails, Python's state is as before, so the call can start over eagerly.
    """

    def __init__(self, function: Callable[..., Any], arguments: Arguments, full_graph: bool) -> None:
        self._objects = [function, *arguments.objects]
        tracer = Tracer(full_graph)
        journal, given = tracer.journal, _with_dynamic_shapes(arguments, tracer)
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
        _require_guardable(tracer, journal, arguments)
        self._bind_inputs(tracer, journal, arguments)
        self._staged = StagedFunction(tracer, list(tracer.captures.values()), self._results.outputs)
        tracer.forget_arguments()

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
            all(map(is_, [function, *arguments.objects], self._objects))
            and self._aliasing_of(arguments) == self._aliasing
            and all(
                tensor._storage is storage and storage.version == version and not storage.exported
                for tensor, (storage, version) in zip(self._observed, self._versions)
            )
            and self._guard.holds()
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

    def __call__(self, inputs: list[Tensor]) -> Any:
        if (probe := probes.active) and probe.wants(Event.OPERATOR):
            return probe.observe(Event.OPERATOR, "to_static", self, inputs)
        return self._results(inputs + self._staged(inputs))


def _with_dynamic_shapes(arguments: Arguments, tracer: Tracer) -> Arguments:
    """`arguments`, with a symbolic tensor for each that is to be traced with unknown sizes."""
    if not arguments.dynamic_shapes:
        return arguments
    tensors = [tensor for tensor in arguments.tensors if id(tensor) in arguments.dynamic_shapes]
    recorded = {id(x): tracer.dynamic_argument(x, arguments.dynamic_shapes[id(x)]) for x in tensors}

    def replaced(value: Any) -> Any:
        is_affected = any(id(leaf) in recorded for leaf in tree_leaves(value))
        return tree_map(lambda leaf: recorded.get(id(leaf), leaf), value) if is_affected else value

    kwargs = {name: replaced(value) for name, value in arguments.kwargs.items()}
    return Arguments(tuple(map(replaced, arguments.args)), kwargs)


def _require_guardable(tracer: Tracer, journal: TraceJournal, arguments: Arguments) -> None:
    """Raise `GraphBreak` if the graph could differ from eager mode in a way that no guard would notice."""
    if not journal.preexisting.keys().isdisjoint(arguments.dynamic_shapes):
        raise GraphBreak("it also finds an argument in another way, which has the argument's real sizes")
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
