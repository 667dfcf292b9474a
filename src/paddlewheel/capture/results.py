"""Rebuilding a traced function's result from the tensors of a later call."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from typing import Any

from paddlewheel.capture.classify import is_constant
from paddlewheel.capture.numbers import RecordedNumber
from paddlewheel.capture.state.trace_journal import GraphBreak
from paddlewheel.capture.structure import flatten_node, unflatten_node
from paddlewheel.ir.dims import Dim
from paddlewheel.ir.graph import find
from paddlewheel.ir.symbolic import SymFloat, SymInt, value_at, varies
from paddlewheel.recording.recorder import Recorder
from paddlewheel.tensor.sparse import is_single_tensor
from paddlewheel.tensor.tape import is_leaf
from paddlewheel.tensor.tensor import Tensor
from paddlewheel.tensor.views import View

_Builder = Callable[[list[Tensor], tuple[Any, ...]], Any]


class ResultBuilder:
    """Chooses the graph's `outputs` for a traced `result`, and rebuilds that result at each call.

    Tensors are numbered: the recorder's captures, then `outputs`, then views of either. `preexisting` has the
    ids of the objects that are the same at every call, and `arguments` of those that the call's key
    describes.
    """

    def __init__(
        self, result: Any, recorder: Recorder, preexisting: Container[int], arguments: Container[int]
    ) -> None:
        returned = {id(tensor): recorder.symbolic(tensor) for tensor in _tensors_in(result, preexisting)}
        tensors = {id(tensor): tensor for tensor in returned.values()}
        positions = {
            id(capture.current): position for position, capture in enumerate(recorder.captures.values())
        }
        # A result has to be a view only if its memory can be reached in another way too.
        chains = [_view_chain(tensor) for tensor in tensors.values()]
        references = Counter([*positions, *(id(chain[0]) for chain in chains)])
        outputs: dict[int, Tensor] = {}
        views: dict[int, tuple[Tensor, View]] = {}
        for chain in chains:
            first, *rest = chain if references[id(chain[0])] > 1 else chain[-1:]
            outputs[id(first)] = first
            views |= {id(tensor): (tensor, tensor._view) for tensor in rest if tensor._view}
        self.outputs = [tensor for key, tensor in outputs.items() if key not in positions]
        for tensor in (*self.outputs, *(tensor for tensor, _ in views.values())):
            if tensor._tracked and is_leaf(tensor):  # callers expect its `grad` to be filled
                raise GraphBreak("it returns a new tensor that collects gradients")
            positions[id(tensor)] = len(positions)
        if not all(_can_be_derived(tensor, view) for tensor, view in views.values()):
            raise GraphBreak("it returns a view that has a history of its own, or depends on data")
        self._views = [(view, positions[id(view.base)], tensor._tracked) for tensor, view in views.values()]
        self._steps_vary = varies([view.steps for _, view in views.values()])
        self._build = _builder(
            result, {key: positions[id(x)] for key, x in returned.items()}, preexisting, arguments
        )

    def __call__(self, tensors: list[Tensor], sizes: tuple[Any, ...]) -> Any:
        """The result, given the captures and the outputs. `sizes` gives symbolic numbers their values."""
        for view, base, is_tracked in self._views:
            if self._steps_vary:
                view = replace(view, steps=value_at(view.steps, sizes))
            tensor = view.derive(tensors[base])
            tensor._tracked &= is_tracked
            tensors.append(tensor)
        return self._build(tensors, sizes)


def _view_chain(tensor: Tensor) -> list[Tensor]:
    """The tensors from the one that owns the memory to this one, each a view of the one before."""
    return [tensor] if tensor._view is None else [*_view_chain(tensor._view.base), tensor]


def _can_be_derived(tensor: Tensor, view: View) -> bool:
    """Whether taking the view's steps again, outside the graph, gives the same tensor and history."""
    has_own_history = tensor._tracked and not view.differentiable
    return not has_own_history and not find(Dim, view.steps)


def _tensors_in(value: Any, preexisting: Container[int]) -> Iterator[Tensor]:
    if is_single_tensor(value):
        yield value
    elif id(value) not in preexisting:
        for part in flatten_node(value) or ():
            yield from _tensors_in(part, preexisting)


def _builder(
    value: Any, positions: dict[int, int], preexisting: Container[int], arguments: Container[int]
) -> _Builder:
    """A function from the numbered tensors to `value`. `positions` has each tensor's number, by its id."""
    if is_single_tensor(value):
        position = positions[id(value)]
        if isinstance(value, RecordedNumber):
            return lambda tensors, _: tensors[position]._data.item()
        return lambda tensors, _: tensors[position]
    if type(value) in (SymInt, SymFloat):
        return lambda _, sizes: value_at(value, sizes)
    if is_constant(value) or id(value) in preexisting:
        return lambda *_: value
    kind, parts = type(value), flatten_node(value)
    if parts is None or (id(value) in arguments and not isinstance(value, tuple)):
        raise GraphBreak(f"it returns a {kind.__name__} that a graph cannot make again")
    builders = [_builder(part, positions, preexisting, arguments) for part in parts]
    return lambda tensors, sizes: unflatten_node(kind, [build(tensors, sizes) for build in builders])
