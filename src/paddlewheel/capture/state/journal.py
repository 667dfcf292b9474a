"""The log of what recorded code does to objects that are older than the recording.

An object counts as old if the code got it from an old place, starting with its own globals, closure and
arguments. Any other object was made by the code itself, which would make it again in the same way.
"""

from __future__ import annotations

import functools
import threading
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from paddlewheel.capture.state.locations import ABSENT, CONTAINERS, Contents, Entry, Location, is_a
from paddlewheel.capture.structure import is_constant

_ALWAYS_OLD = (type, types.ModuleType)
_METHODS = (types.BuiltinMethodType, types.MethodWrapperType)
_PARTS: dict[Any, Callable[[Any], Iterable[Any]]] = {
    (tuple, frozenset): lambda items: items,
    _METHODS: lambda method: [method.__self__],
    types.MethodType: lambda method: [method.__func__, method.__self__],
    types.FunctionType: lambda function: function.__closure__ or (),
    (staticmethod, classmethod): lambda wrapper: [wrapper.__func__],
    property: lambda accessors: [accessors.fget, accessors.fset, accessors.fdel],
    functools.partial: lambda bound: [bound.func, bound.args, bound.keywords],
    np.ndarray: lambda array: [array.base],
}
"""What an object holds for good, and is therefore as old as it is."""


@functools.lru_cache(1024)
def _parts_getter(kind: Any) -> Callable[[Any], Iterable[Any]]:
    return next((parts for kinds, parts in _PARTS.items() if issubclass(kind, kinds)), lambda _: ())


def _parts_of(value: Any) -> Iterable[Any]:
    kind: Any = type(value)
    return _parts_getter(kind)(value)


class Journal:
    """Subclasses decide what a write means: a trace gives up, and a region keeps the old value."""

    def __init__(self) -> None:
        self.old: dict[int, Any] = {}
        """By id. Holding the objects keeps their ids from being used again."""
        self.reads: dict[Location, Any] = {}
        self.writes: dict[Location, Any] = {}
        """With the value from before the first write."""

    def __contains__(self, value: object) -> bool:
        """Whether `value`, or the memory that it views, is older than the recording."""
        if id(value) in self.old or is_a(value, _ALWAYS_OLD):
            return True
        return is_a(value, np.ndarray) and id(value.base) in self.old  # type: ignore[attr-defined]

    def admit(self, value: Any) -> None:
        """Note that `value` is old."""
        if id(value) not in self.old and value is not ABSENT and not is_constant(value):
            self.old[id(value)] = value
            for part in _parts_of(value):
                self.admit(part)

    def read(self, place: Location, value: Any) -> None:
        if place not in self.reads and self.tracks(place):
            self.reads[place] = value
            self.admit(value)

    def tracks(self, place: Location) -> bool:
        """Whether `place` still has what it had before the recording."""
        is_written = self.writes and (place in self.writes or Contents(place.holder) in self.writes)
        return not is_written and place.holder in self

    def use(self, value: Any) -> None:
        """`value` goes where any of its contents may be read without a report, as in `for` or `sum`."""
        pending = [value]
        while pending:
            value = pending.pop()
            if id(value) not in self.old:
                continue
            if is_a(value, CONTAINERS):
                pending += self._read_contents(value)
            elif is_a(value, (tuple, frozenset, functools.partial, *_METHODS)):
                pending += _parts_of(value)
            else:
                self.escaped(value)

    def _read_contents(self, container: Any) -> Iterable[Any]:
        place = Contents(container)
        if place in self.reads or is_a(container, np.ndarray):
            return ()
        self.reads[place] = place.get()
        items: Sequence[Any] = self.reads[place]
        if self.writes and is_a(container, dict):  # what the code has put there may be new
            keys = items[: len(items) // 2]
            pairs = zip(keys, items[len(keys) :])
            items = [x for pair in pairs if Entry(container, pair[0]) not in self.writes for x in pair]
        for item in items:
            self.admit(item)
        return items

    def escaped(self, value: Any) -> None:
        """An old object that is no container is used as a whole."""

    def write(self, place: Location) -> None:
        """The code is about to change `place`, or may be."""
        raise NotImplementedError

    def query(self, call: Callable[[], Any], result: Any) -> None:
        """The code depends on `result`, which `call` looks up in state that has no place."""
        self.admit(result)
        self.use(result)

    def side_effect(self, reason: str) -> None:
        """The code is about to do something that a graph would not do again."""

    def opaque_call(self, name: str) -> None:
        """The code is about to call something of which nothing is known."""


class _Open(threading.local):
    journals: tuple[Journal, ...] = ()
    """That of the trace, if there is one, and then one for each region that is being recorded."""
    members: dict[tuple[Any, ...], Any]
    """What was found in classes, and so is in those journals already."""


current = _Open()


def is_old(value: object) -> bool:
    return any(value in journal for journal in current.journals)


def admit(value: Any) -> Any:
    for journal in current.journals:
        journal.admit(value)
    return value


def read(place: Location) -> Any:
    value = place.get()
    for journal in current.journals:
        journal.read(place, value)
    return value


def used(value: Any) -> Any:
    for journal in current.journals:
        if id(value) in journal.old:
            journal.use(value)
    return value


def write(place: Location) -> None:
    for journal in current.journals:
        journal.write(place)


def query(call: Callable[[], Any], result: Any) -> Any:
    for journal in current.journals:
        journal.query(call, result)
    return result


def side_effect(reason: str) -> None:
    for journal in current.journals:
        journal.side_effect(reason)


def opaque_call(name: str) -> None:
    for journal in current.journals:
        journal.opaque_call(name)
