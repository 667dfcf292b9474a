"""How to make a traced function's result again, from the tensors of a later call."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterator
from typing import Any

from paddlewheel.capture.reach import Untraceable
from paddlewheel.capture.structure import assemble, is_constant, parts_of
from paddlewheel.core.autodiff import is_leaf
from paddlewheel.core.dims import Dim
from paddlewheel.core.ir import find
from paddlewheel.core.recorder import Recorder
from paddlewheel.core.tensor import Tensor
from paddlewheel.core.views import View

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
        holders = Counter([*places, *(id(_base_of(tensor)) for tensor in tensors.values())])
        views = [
            (x, x._view) for x in tensors.values() if x._view is not None and holders[id(_base_of(x))] > 1
        ]
        computed = {id(view.base): view.base for _, view in views} | tensors
        excluded = {*places, *(id(tensor) for tensor, _ in views)}
        self.outputs = [tensor for key, tensor in computed.items() if key not in excluded]
        for tensor in (*self.outputs, *(tensor for tensor, _ in views)):
            if tensor._tracked and is_leaf(tensor):  # callers expect its `grad` to be filled
                raise Untraceable
            places[id(tensor)] = len(places)
        if any(True for _, view in views for _ in find(Dim, view.steps)):
            raise Untraceable
        self._views: list[tuple[View, int, bool]] = [
            (view, places[id(view.base)], tensor._tracked) for tensor, view in views
        ]
        self._make = _maker(result, {key: places[id(x)] for key, x in returned.items()}, kept, passed)

    def __call__(self, tensors: list[Tensor]) -> Any:
        """The result, given the captures and the outputs."""
        for view, base, is_tracked in self._views:
            tensor = view.derive(tensors[base])
            tensor._tracked &= is_tracked
            tensors.append(tensor)
        return self._make(tensors)


def _base_of(tensor: Tensor) -> Tensor:
    return tensor if tensor._view is None else tensor._view.base


def _tensors_in(value: Any, kept: Container[int]) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif id(value) not in kept:
        for part in parts_of(value) or ():
            yield from _tensors_in(part, kept)


def _maker(value: Any, places: dict[int, int], kept: Container[int], passed: Container[int]) -> Maker:
    if isinstance(value, Tensor):
        place = places[id(value)]
        return lambda tensors: tensors[place]
    if is_constant(value) or id(value) in kept:
        return lambda _: value
    kind, parts = type(value), parts_of(value)
    if parts is None or (id(value) in passed and not isinstance(value, tuple)):
        raise Untraceable
    makers = [_maker(part, places, kept, passed) for part in parts]
    return lambda tensors: assemble(kind, [make(tensors) for make in makers])
