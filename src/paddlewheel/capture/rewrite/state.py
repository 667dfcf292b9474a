"""The Python state that a recorded block changes: variables, attributes, and the items of containers."""

from __future__ import annotations

import types
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import is_
from typing import Any, TypeAlias

from paddlewheel.capture.effects import profiled
from paddlewheel.capture.guard import Guard
from paddlewheel.capture.reach import Reach
from paddlewheel.capture.rewrite.jumps import RESULT
from paddlewheel.capture.tracer import enclosing_tracer, refuse

UNSET: Any = object()
"""The value of a variable, attribute or key that does not exist."""

Dead: TypeAlias = Callable[[], Any] | None
"""A function whose closure holds the variables that nothing reads any more."""


@dataclass(frozen=True)
class Place:
    """A closure cell, one key of a dict, or all the items of a list."""

    holder: Any = field(compare=False)
    identity: int
    key: Any
    name: str = field(compare=False)

    def get(self) -> Any:
        if isinstance(self.holder, list):
            return tuple(self.holder)
        if isinstance(self.holder, dict):
            return dict.get(self.holder, self.key, UNSET)
        with suppress(ValueError):
            return self.holder.cell_contents
        return UNSET

    def set(self, value: Any) -> None:
        if isinstance(self.holder, list):
            self.holder[:] = value
        elif isinstance(self.holder, dict):
            base: Any = OrderedDict if isinstance(self.holder, OrderedDict) else dict
            base.__setitem__(self.holder, self.key, value)
            if value is UNSET:
                base.__delitem__(self.holder, self.key)
        else:
            self.holder.cell_contents = value
            if value is UNSET:
                del self.holder.cell_contents

    def holds(self, value: Any) -> bool:
        if isinstance(self.holder, list):
            return len(self.holder) == len(value) and all(map(is_, self.holder, value))
        return self.get() is value


class Snapshot:
    """The places that `functions` can reach, and their present values."""

    def __init__(self, functions: Sequence[Callable[..., Any]], dead: Dead) -> None:
        with profiled(None):
            reach = Reach(functions, is_strict=enclosing_tracer() is not None)
            self._tensors, reach.tensors = reach.tensors, []  # a guard would bring their views up to date
            self._tracked = [tensor._tracked for tensor in self._tensors]
            self._guard = Guard(reach)
            self._dicts = [mapping for mapping in reach.mappings if isinstance(mapping, dict)]
            places = [*_variables(reach), *(_item(*entry) for entry in reach.entries), *self._items()]
            places += [Place(x, id(x), None, "a list") for x in reach.collections if isinstance(x, list)]
            self._values = {place: place.get() for place in places}
        self._dead = [Place(cell, id(cell), None, "") for cell in (dead and dead.__closure__) or ()]

    def _items(self) -> Iterator[Place]:
        return (_item(mapping, key) for mapping in self._dicts for key in dict.keys(mapping))

    def before(self, place: Place) -> Any:
        return self._values.get(place, UNSET)

    def changed(self) -> list[Place]:
        """Apart from dead variables."""
        return [place for place in self._changed() if place not in self._dead]

    def _changed(self) -> list[Place]:
        with profiled(None):
            added = [place for place in self._items() if place not in self._values]
            return [place for place, value in self._values.items() if not place.holds(value)] + added

    def restore(self) -> None:
        for place in self._changed():
            place.set(self.before(place))
        if not self._guard.holds() or self._tracked != [tensor._tracked for tensor in self._tensors]:
            refuse(
                "a branch or a loop that depends on a tensor changes Python state that a graph cannot hold, "
                "such as a set, a NumPy array or `stop_gradient` of a tensor from outside"
            )

    def unset_dead(self) -> None:
        for place in self._dead:
            place.set(UNSET)

    def replace(self, old: object, new: object) -> None:
        """Wherever `old` is held."""
        for place in self._values:
            if isinstance(place.holder, list):
                place.set([new if item is old else item for item in place.holder])
            elif place.get() is old:
                place.set(new)


def _item(mapping: dict[Any, Any], key: Any) -> Place:
    return Place(mapping, id(mapping), key, f"`{key}`" if isinstance(key, str) else "an item of a dict")


def _variables(reach: Reach) -> Iterator[Place]:
    for function in reach.seen.values():
        if isinstance(function, types.FunctionType):
            for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
                yield Place(cell, id(cell), None, "the result" if name == RESULT else f"`{name}`")
