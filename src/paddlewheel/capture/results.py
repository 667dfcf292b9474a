"""How to make a traced function's result again, from the tensors of a later call."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterator
from typing import Any

from paddlewheel.capture.numbers import RecordedNumber
from paddlewheel.capture.state.guard import Untraceable
from paddlewheel.capture.structure import assemble, is_constant, parts_of
from paddlewheel.ir.dims import Dim
from paddlewheel.ir.graph import find
from paddlewheel.recording.recorder import Recorder
from paddlewheel.tensor.tape import is_leaf
from paddlewheel.tensor.tensor import Tensor
from paddlewheel.tensor.views import View

Maker = Callable[[list[Tensor]], Any]


class Results:
    """Tensors are numbered: the recorder's captures, then `outputs`, then views of either.

    `kept` has the ids of the objects that are the same at every call, and `passed` of those that came as
    arguments.
    """

    def __init__(self, result: Any, recorder: Recorder, kept: Container[int], passed: Container[int]) -> None:
        returned = {id(tensor): recorder.symbolic(tensor) for tensor in _tensors_in(result, kept)}
        tensors = {id(tensor): tensor for tensor in returned.values()}
        places = {id(capture.current): place for place, capture in enumerate(recorder.captures.values())}
        # A view needs to be one only if its memory can be reached in another way.
        lineages = [_lineage(tensor) for tensor in tensors.values()]
        holders = Counter([*places, *(id(lineage[0]) for lineage in lineages)])
        outputs: dict[int, Tensor] = {}
        views: dict[int, tuple[Tensor, View]] = {}
        for lineage in lineages:
            first, *rest = lineage if holders[id(lineage[0])] > 1 else lineage[-1:]
            outputs[id(first)] = first
            views |= {id(tensor): (tensor, tensor._view) for tensor in rest if tensor._view}
        self.outputs = [tensor for key, tensor in outputs.items() if key not in places]
        for tensor in (*self.outputs, *(tensor for tensor, _ in views.values())):
            if tensor._tracked and is_leaf(tensor):  # callers expect its `grad` to be filled
                raise Untraceable("it returns a new tensor that collects gradients")
            places[id(tensor)] = len(places)
        if not all(_can_be_derived(tensor, view) for tensor, view in views.values()):
            raise Untraceable("it returns a view that has a history of its own, or depends on data")
        self._views = [(view, places[id(view.base)], tensor._tracked) for tensor, view in views.values()]
        self._make = _maker(result, {key: places[id(x)] for key, x in returned.items()}, kept, passed)

    def __call__(self, tensors: list[Tensor]) -> Any:
        """The result, given the captures and the outputs."""
        for view, base, is_tracked in self._views:
            tensor = view.derive(tensors[base])
            tensor._tracked &= is_tracked
            tensors.append(tensor)
        return self._make(tensors)


def _lineage(tensor: Tensor) -> list[Tensor]:
    """From the tensor that owns the memory to this one, each a view of the one before."""
    return [tensor] if tensor._view is None else [*_lineage(tensor._view.base), tensor]


def _can_be_derived(tensor: Tensor, view: View) -> bool:
    has_own_history = tensor._tracked and not view.differentiable
    return not has_own_history and not list(find(Dim, view.steps))


def _tensors_in(value: Any, kept: Container[int]) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif id(value) not in kept:
        for part in parts_of(value) or ():
            yield from _tensors_in(part, kept)


def _maker(value: Any, places: dict[int, int], kept: Container[int], passed: Container[int]) -> Maker:
    if isinstance(value, Tensor):
        place = places[id(value)]
        if isinstance(value, RecordedNumber):
            return lambda tensors: tensors[place]._data.item()
        return lambda tensors: tensors[place]
    if is_constant(value) or id(value) in kept:
        return lambda _: value
    kind, parts = type(value), parts_of(value)
    if parts is None or (id(value) in passed and not isinstance(value, tuple)):
        raise Untraceable(f"it returns a {kind.__name__} that a graph cannot make again")
    makers = [_maker(part, places, kept, passed) for part in parts]
    return lambda tensors: assemble(kind, [make(tensors) for make in makers])
