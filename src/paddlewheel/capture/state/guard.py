"""Guards: what a trace read of Python's state, in a form that is quick to check at each call."""

from __future__ import annotations

import reprlib
from collections import defaultdict
from collections.abc import Collection
from itertools import chain, repeat
from operator import call, is_
from types import MappingProxyType
from typing import Any

import numpy as np

from paddlewheel.capture.classify import all_same, is_constant, is_same
from paddlewheel.capture.state.locations import ABSENT, ClassAttribute, Contents, Location, is_a
from paddlewheel.capture.state.trace_journal import TraceJournal, tensor_metadata
from paddlewheel.compiler.settings import settings

_METADATA = ("the shape", "the dtype", "`stop_gradient`", "`persistable`")


class Guard:
    """`holds` runs at every call, so the reads are sorted by reader into columns that `map` loops over in C.

    `_values` has what is expected: the contents of the containers in `_views`, then the values of the
    columns.
    """

    def __init__(self, journal: TraceJournal) -> None:
        self._tensors, self._metadata = journal.tensors, journal.metadata
        self._reads = journal.reads if settings.explain else {}  # they take much memory
        self._arrays: list[tuple[Location, Any]] = []
        self._empty: list[Collection[Any]] = []
        self._views: list[Collection[Any]] = []
        self._lengths: list[int] = []
        self._values: list[Any] = []
        rows: dict[Any, list[Any]] = defaultdict(list)
        for location, value in journal.reads.items():
            if type(location) is Contents:
                self._add_contents(location, value)
            elif type(location) is ClassAttribute:
                rows[MappingProxyType.get].append((vars(location.holder), location.key, value))
            else:
                rows[type(location).reader].append((location.holder, location.key, value))
        self._columns = []
        for reader, triples in rows.items():
            holders, keys, values = zip(*triples)
            self._columns.append((reader, holders, keys, repeat(ABSENT)))
            self._values += values
        self._queries = [call for call, _ in journal.queries]
        self._results = [result for _, result in journal.queries]

    def _add_contents(self, location: Contents, value: tuple[Any, ...]) -> None:
        views = location.views()
        if is_a(location.holder, np.ndarray):
            self._arrays.append((location, value))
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
            self._values = values  # equal constants: the next check can go by identity again
        return (
            list(map(tensor_metadata, self._tensors)) == self._metadata
            and all(location.get() == content for location, content in self._arrays)
            and all(map(is_same, map(call, self._queries), self._results))
        )

    def failure(self) -> str:
        """What has changed, in words, once `holds` is false."""
        for location, before in self._reads.items():
            is_array = is_a(location.holder, np.ndarray) and type(location) is Contents
            if not (location.get() == before if is_array else is_same(now := location.get(), before)):
                if is_array or not (is_constant(before) and is_constant(now)):
                    return f"{location.name} changed"
                return f"{location.name} changed from {reprlib.repr(before)} to {reprlib.repr(now)}"
        for tensor, before in zip(self._tensors, self._metadata):
            for subject, old, new in zip(_METADATA, before, tensor_metadata(tensor)):
                if old != new:
                    return f"{subject} of a tensor in Python state changed from {old} to {new}"
        return "Python state that it reads changed, such as a cache, a weak reference or a logger's level"
