"""Journals: logs of what recorded code does to pre-existing objects, those from before the recording.

An object is pre-existing if the code read it from a pre-existing object, starting with its own globals,
closure and arguments. Any other object was made by the code itself, which would make it again in the same
way.

The functions of this module report to every open journal, through the method of the same name.
"""

from __future__ import annotations

import functools
import threading
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from paddlewheel.capture.classify import is_constant
from paddlewheel.capture.state.locations import ABSENT, CONTAINERS, Contents, DictEntry, Location, is_a
from paddlewheel.ir import guards

_ALWAYS_PREEXISTING = (type, types.ModuleType)
_METHODS = (types.BuiltinMethodType, types.MethodWrapperType)
_REFERENTS: dict[Any, Callable[[Any], Iterable[Any]]] = {
    (tuple, frozenset): lambda items: items,
    _METHODS: lambda method: [method.__self__],
    types.MethodType: lambda method: [method.__func__, method.__self__],
    types.FunctionType: lambda function: function.__closure__ or (),
    (staticmethod, classmethod): lambda wrapper: [wrapper.__func__],
    property: lambda accessors: [accessors.fget, accessors.fset, accessors.fdel],
    functools.partial: lambda bound: [bound.func, bound.args, bound.keywords],
    np.ndarray: lambda array: [array.base],
}
"""By type, the references that an object holds for good. If it is pre-existing, so are they."""


@functools.lru_cache(1024)
def _referents_getter(kind: Any) -> Callable[[Any], Iterable[Any]]:
    return next((getter for kinds, getter in _REFERENTS.items() if issubclass(kind, kinds)), lambda _: ())


def _referents(value: Any) -> Iterable[Any]:
    kind: Any = type(value)
    return _referents_getter(kind)(value)


class Journal:
    """Logs reads. A subclass decides what a write means: a graph break, or an entry in an undo log."""

    def __init__(self) -> None:
        self.preexisting: dict[int, Any] = {}
        """The objects by id. Holding them keeps their ids from being used again."""
        self.reads: dict[Location, Any] = {}
        self.writes: dict[Location, Any] = {}
        """For each written location, its value before the first write."""

    def __contains__(self, value: object) -> bool:
        """Whether `value`, or the memory that it views, is pre-existing."""
        if id(value) in self.preexisting or is_a(value, _ALWAYS_PREEXISTING):
            return True
        return is_a(value, np.ndarray) and id(value.base) in self.preexisting  # type: ignore[attr-defined]

    def mark_preexisting(self, value: Any) -> None:
        """Note that `value` is pre-existing, and so is all that it holds for good."""
        if id(value) not in self.preexisting and value is not ABSENT and not is_constant(value):
            self.preexisting[id(value)] = value
            for referent in _referents(value):
                self.mark_preexisting(referent)

    def read(self, location: Location, value: Any) -> None:
        if location not in self.reads and self.logs_reads_of(location):
            self.reads[location] = value
            self.mark_preexisting(value)

    def logs_reads_of(self, location: Location) -> bool:
        """Whether `location` is pre-existing, and still has what it had before the recording."""
        is_written = self.writes and (location in self.writes or Contents(location.holder) in self.writes)
        return not is_written and location.holder in self

    def escape(self, value: Any) -> None:
        """`value` goes to code that may read any of it without a report, as `for` and `sum` do.

        All the contents of a container count as read, at any depth.
        """
        pending = [value]
        while pending:
            value = pending.pop()
            if id(value) not in self.preexisting:
                continue
            if is_a(value, CONTAINERS):
                pending += self._read_contents(value)
            elif is_a(value, (tuple, frozenset, functools.partial, *_METHODS)):
                pending += _referents(value)
            else:
                self.escape_object(value)

    def _read_contents(self, container: Any) -> Iterable[Any]:
        """Log a read of all that `container` holds, and return the items that are pre-existing."""
        location = Contents(container)
        if location in self.reads or is_a(container, np.ndarray):
            return ()
        self.reads[location] = location.get()
        items: Sequence[Any] = self.reads[location]
        if self.writes and is_a(container, dict):  # what the code has put there may not be pre-existing
            keys = items[: len(items) // 2]
            pairs = zip(keys, items[len(keys) :])
            items = [x for pair in pairs if DictEntry(container, pair[0]) not in self.writes for x in pair]
        for item in items:
            self.mark_preexisting(item)
        return items

    def escape_object(self, value: Any) -> None:
        """A pre-existing object that is not a container escapes."""

    def write(self, location: Location) -> None:
        """The code is about to change `location`, or may be."""
        raise NotImplementedError

    def query(self, call: Callable[[], Any], result: Any) -> None:
        """The code depends on `result`, which `call` looks up in state that no location names."""
        self.mark_preexisting(result)
        self.escape(result)

    def side_effect(self, reason: str) -> None:
        """The code is about to do something that a graph would not do again."""

    def opaque_call(self, name: str) -> None:
        """The code is about to call native code of which nothing is known."""


class _ActiveJournals(threading.local):
    """The journals that are open in this thread."""

    journals: tuple[Journal, ...] = ()
    """The trace's journal, if there is a trace, and then one for each region that is being recorded."""
    mro_cache: dict[tuple[Any, ...], Any]
    """The results of `mro_lookup`, whose reads are in those journals already."""


current = _ActiveJournals()


def is_preexisting(value: object) -> bool:
    return any(value in journal for journal in current.journals)


def mark_preexisting(value: Any) -> Any:
    for journal in current.journals:
        journal.mark_preexisting(value)
    return value


def read(location: Location) -> Any:
    """Report a read of `location`, and return its value."""
    value = location.get()
    for journal in current.journals:
        journal.read(location, value)
    return value


def escape(value: Any) -> Any:
    """Report that `value` escapes, and return it."""
    for journal in current.journals:
        if id(value) in journal.preexisting:
            journal.escape(value)
    return value


def write(location: Location) -> None:
    for journal in current.journals:
        journal.write(location)


def query(call: Callable[[], Any], result: Any) -> Any:
    for journal in current.journals:
        journal.query(call, result)
    return result


def side_effect(reason: str) -> None:
    for journal in current.journals:
        journal.side_effect(reason)


def require_plain_sizes(reason: str) -> None:
    """End a trace that has symbolic sizes, since it might not do what one with plain sizes does."""
    if guards.current.environment is not None:
        side_effect(reason)


def opaque_call(name: str) -> None:
    for journal in current.journals:
        journal.opaque_call(name)
