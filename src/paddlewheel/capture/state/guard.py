"""What a trace read, in a form that tells quickly whether it would read the same again."""

from __future__ import annotations

import array
import weakref
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, MappingView
from itertools import chain, repeat
from operator import attrgetter, call, is_
from types import MappingProxyType
from typing import Any, NoReturn

import numpy as np

from paddlewheel.capture.state.journal import Journal
from paddlewheel.capture.state.locations import ABSENT, Contents, Location, Member, is_a
from paddlewheel.capture.structure import all_same, is_same
from paddlewheel.support.errors import NeedsData
from paddlewheel.tensor.tensor import Tensor

MAX_ITEMS = 200_000
MAX_ARRAY_BYTES = 16 << 20
"""Past these, checking the state at each call would cost more than a graph saves."""

_UNGUARDABLE = (Iterator, MappingView, bytearray, memoryview, array.array, np.void, *weakref.ProxyTypes)
_signature = attrgetter("_data.shape", "_data.dtype", "stop_gradient", "persistable")


class Untraceable(BaseException):
    """A graph cannot stand in for this call. It passes through the `except Exception` of traced code."""


class TraceJournal(Journal):
    """A write ends the trace before it is made. So there is nothing to undo, whatever other threads do."""

    def __init__(self, refuse: Callable[[BaseException], NoReturn]) -> None:
        super().__init__()
        self._refuse = refuse
        self.passed: dict[int, Any] = {}
        """The arguments' tensors and containers. The key describes them, so they need no guard."""
        self.tensors: list[Tensor] = []
        self.signatures: list[tuple[Any, ...]] = []
        self.queries: list[tuple[Callable[[], Any], Any]] = []
        self._items = self._array_bytes = 0

    def __contains__(self, value: object) -> bool:
        return id(value) in self.passed or super().__contains__(value)

    def admit(self, value: Any) -> None:
        if is_a(value, Tensor) and id(value) not in self.old:
            self.tensors.append(value)
            self.signatures.append(_signature(value))
        super().admit(value)

    def tracks(self, place: Location) -> bool:
        return super().__contains__(place.holder)

    def _read_contents(self, container: Any) -> Iterable[Any]:
        place = Contents(container)
        if place in self.reads:
            return ()
        if not is_a(container, np.ndarray):
            self._items += sum(map(len, place.views()))
            if self._items > MAX_ITEMS:
                self.side_effect(f"it reads containers with more than {MAX_ITEMS} items")
            return super()._read_contents(container)
        self._array_bytes += container.nbytes
        if self._array_bytes > MAX_ARRAY_BYTES or container.dtype.hasobject:
            self.side_effect(f"it reads NumPy arrays of objects, or of more than {MAX_ARRAY_BYTES >> 20} MiB")
        self.reads[place] = place.get()
        return ()

    def escaped(self, value: Any) -> None:
        if is_a(value, _UNGUARDABLE):
            self.side_effect(f"it uses a {type(value).__name__} from outside, whose changes cannot be seen")

    def write(self, place: Location) -> None:
        if place.holder in self:
            self.side_effect(f"it changes Python state: {place.name}")

    def query(self, call: Callable[[], Any], result: Any) -> None:
        self.queries.append((call, result))
        super().query(call, result)

    def side_effect(self, reason: str) -> NoReturn:
        self._refuse(Untraceable(reason))

    def opaque_call(self, name: str) -> NoReturn:
        self._refuse(NeedsData(f"it calls compiled code that may depend on more than its arguments: {name}"))


class Guard:
    """`holds` runs at every call, so the places are sorted into columns that C can loop over."""

    def __init__(self, journal: TraceJournal) -> None:
        self._tensors, self._signatures = journal.tensors, journal.signatures
        self._arrays: list[tuple[Location, Any]] = []
        self._empty: list[Collection[Any]] = []
        self._views: list[Collection[Any]] = []
        self._lengths: list[int] = []
        self._values: list[Any] = []
        rows: dict[Any, list[Any]] = defaultdict(list)
        for place, value in journal.reads.items():
            if type(place) is Contents:
                self._add_contents(place, value)
            elif type(place) is Member:
                rows[MappingProxyType.get].append((vars(place.holder), place.key, value))
            else:
                rows[type(place).reader].append((place.holder, place.key, value))
        self._columns = []
        for reader, triples in rows.items():
            holders, keys, values = zip(*triples)
            self._columns.append((reader, holders, keys, repeat(ABSENT)))
            self._values += values
        self._queries = [call for call, _ in journal.queries]
        self._results = [result for _, result in journal.queries]

    def _add_contents(self, place: Contents, value: tuple[Any, ...]) -> None:
        views = place.views()
        if is_a(place.holder, np.ndarray):
            self._arrays.append((place, value))
        elif value:
            self._views += views
            self._lengths += [len(value) // len(views)] * len(views)
            self._values += value
        else:
            self._empty.append(views[0])

    def holds(self) -> bool:
        """Whether the state is as the trace found it."""
        if any(map(len, self._empty)) or list(map(len, self._views)) != self._lengths:
            return False
        values = list(chain.from_iterable(self._views))
        try:
            for column in self._columns:
                values += map(*column)
        except ValueError:  # a variable of a closure has been deleted
            return False
        if not all(map(is_, values, self._values)):
            if not all_same(values, self._values):
                return False
            self._values = values
        return (
            list(map(_signature, self._tensors)) == self._signatures
            and all(place.get() == content for place, content in self._arrays)
            and all(map(is_same, map(call, self._queries), self._results))
        )
