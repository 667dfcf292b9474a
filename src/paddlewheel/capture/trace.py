"""One recording of a function, and the conditions under which it can stand in for a call."""

from __future__ import annotations

from collections.abc import Callable
from operator import is_
from typing import Any

from paddlewheel.capture.nests import leaves, mapped
from paddlewheel.capture.results import Results
from paddlewheel.capture.rewrite import converted
from paddlewheel.capture.state.guard import Guard, TraceJournal, Untraceable
from paddlewheel.capture.structure import Arguments, is_strided_view
from paddlewheel.capture.tracer import Tracer
from paddlewheel.runtime.staging import StagedFunction
from paddlewheel.support import probes
from paddlewheel.support.probes import Event
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tape import is_leaf
from paddlewheel.tensor.tensor import Tensor, storage_of


class Trace:
    """Making one computes nothing. If it fails, Python's state is as before, so the call can start over."""

    def __init__(self, function: Callable[..., Any], arguments: Arguments, full_graph: bool) -> None:
        self._objects = [function, *arguments.objects]
        tracer = Tracer(full_graph)
        state, given = tracer.journal, _generalised(arguments, tracer)
        _enter_arguments(state, self._objects, [*arguments.described, *given.described])
        modes = dict(vars(context))
        with context.using(**modes):
            result = tracer.run(converted(function), given)
            if vars(context) != modes:
                raise Untraceable("it leaves a mode changed, such as that of gradients")
        with tracer.active():
            self._results = Results(result, tracer, state.old, state.passed)
        self._guard = Guard(state)
        if not self._guard.holds():
            raise Untraceable("the Python state that it reads changed while it was recorded")
        _require_faithful(tracer, state, arguments)
        self._bind(tracer, state, arguments)
        self._staged = StagedFunction(tracer, list(tracer.captures.values()), self._results.outputs)
        tracer.forget_arguments()

    def _bind(self, tracer: Tracer, state: TraceJournal, arguments: Arguments) -> None:
        """Note where each of the graph's inputs comes from."""
        places = {id(tensor): place for place, tensor in enumerate(arguments.tensors)}
        captures = list(tracer.captures.values())
        self._captured: list[Any] = [None if id(c.outer) in places else c.outer for c in captures]
        self._passed = [(n, places[id(c.outer)]) for n, c in enumerate(captures) if id(c.outer) in places]
        self._written = [n for n, capture in enumerate(captures) if capture.is_written]
        self._differentiates = tracer.differentiates
        self._observed = list(tracer.observed.values())
        self._versions = [(storage, storage.version) for storage in map(storage_of, self._observed)]
        self._reachable = {id(tensor): place for place, tensor in enumerate(state.tensors)}
        self._shared = self._among_reachable(arguments)

    def _among_reachable(self, arguments: Arguments) -> list[int | None]:
        """For each tensor argument, which of those that the function reaches anyway it is."""
        return list(map(self._reachable.get, map(id, arguments.tensors)))

    def fits(self, function: Callable[..., Any], arguments: Arguments) -> bool:
        """Whether a call with the same key as the traced one would record the same."""
        return (
            all(map(is_, [function, *arguments.objects], self._objects))
            and self._among_reachable(arguments) == self._shared
            and all(
                tensor._storage is storage and storage.version == version and not storage.exported
                for tensor, (storage, version) in zip(self._observed, self._versions)
            )
            and self._guard.holds()
        )

    def inputs(self, arguments: Arguments) -> list[Tensor] | None:
        """The graph's inputs; None if they are related in a way that the graph knows nothing of."""
        inputs = self._captured.copy()
        for place, argument in self._passed:
            inputs[place] = arguments.tensors[argument]
        if self._written and self._writes_to_shared_memory(inputs):
            return None
        if self._differentiates and sum(x._tracked for x in inputs) > 1 and not all(map(is_leaf, inputs)):
            return None  # one input may be a function of another
        return inputs

    def _writes_to_shared_memory(self, inputs: list[Tensor]) -> bool:
        storages: list[object] = [tensor._storage for tensor in inputs + self._observed if tensor._storage]
        return len(set(storages)) < len(storages) and any(
            storages.count(inputs[place]._storage) > 1 for place in self._written
        )

    def __call__(self, inputs: list[Tensor]) -> Any:
        if (probe := probes.active) and probe.wants(Event.OPERATOR):
            return probe.observe(Event.OPERATOR, "to_static", self, inputs)
        return self._results(inputs + self._staged(inputs))


def _generalised(arguments: Arguments, tracer: Tracer) -> Arguments:
    """With a recorded tensor in place of each argument that has unknown sizes."""
    if not arguments.general:
        return arguments
    tensors = [tensor for tensor in arguments.tensors if id(tensor) in arguments.general]
    recorded = {id(x): tracer.generalised(x, arguments.general[id(x)]) for x in tensors}

    def replaced(value: Any) -> Any:
        is_affected = any(id(leaf) in recorded for leaf in leaves(value))
        return mapped(lambda leaf: recorded.get(id(leaf), leaf), value) if is_affected else value

    kwargs = {name: replaced(value) for name, value in arguments.kwargs.items()}
    return Arguments(tuple(map(replaced, arguments.args)), kwargs)


def _enter_arguments(state: TraceJournal, objects: list[Any], described: list[Any]) -> None:
    for value in objects:
        state.admit(value)
        state.use(value)
    for value in described:
        state.passed |= {id(x): x for x in (value, getattr(value, "__dict__", value))}


def _require_faithful(tracer: Tracer, state: TraceJournal, arguments: Arguments) -> None:
    """Refuse a recording that could differ from eager mode in a way that no guard would notice."""
    if not state.old.keys().isdisjoint(arguments.general):
        raise Untraceable("it also finds an argument in another way, which has the argument's real sizes")
    known = set(map(id, state.tensors + arguments.tensors))
    if not known.issuperset([*tracer.captures, *tracer.observed]):
        raise Untraceable(
            "it uses a tensor that it creates as a variable, or finds in a way that has no guard"
        )
    if any(storage_of(tensor).exported for tensor in tracer.observed.values()):
        raise Untraceable("it reads a tensor whose memory is shared with NumPy or DLPack")
    for capture in tracer.captures.values():
        outer = capture.outer
        if capture.initial._tracked != (outer._tracked and outer.dtype.is_inexact):
            raise Untraceable("it changes `stop_gradient` of a tensor from outside")
        if capture.is_written and is_strided_view(outer):
            raise Untraceable("it writes to a strided view from outside")
