"""A snapshot of Python state: it tells quickly whether anything has changed, and can undo the change."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, repeat
from operator import attrgetter, is_
from typing import Any

import numpy as np

from paddlewheel.capture.reach import Reach
from paddlewheel.capture.structure import constant_key, is_constant

_ABSENT = object()
_signature = attrgetter("_data.shape", "_data.dtype", "stop_gradient", "persistable")


class Guard:
    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        mappings = [*reach.mappings, *map(vars, reach.classes)]
        self._empty = [container for container in (*mappings, *reach.collections) if not len(container)]
        self._views: list[Collection[Any]] = list(filter(len, reach.collections))
        self._name_views: list[Collection[Any]] = []
        """Keys that are all strings, for which a list's `==` is exact, and quicker than `is`."""
        for keys, values in map(_views_of, filter(len, mappings)):
            self._views.append(values)
            (self._name_views if set(map(type, keys)) == {str} else self._views).append(keys)
        self._names = list(chain.from_iterable(self._name_views))
        self._namespaces, self._globals = _columns(reach.entries)
        self._owners, self._attributes = _columns(reach.attributes)
        self._lengths = list(map(len, self._views))
        self._values = list(self._current())
        self._signatures = list(map(_signature, reach.tensors))
        self._arrays = [(array, _content(array)) for array in reach.arrays]

    def _current(self) -> Iterator[Any]:
        return chain(
            chain.from_iterable(self._views),
            map(dict.get, self._namespaces, self._globals, repeat(_ABSENT)),
            map(getattr, self._owners, self._attributes, repeat(_ABSENT)),
        )

    def holds(self) -> bool:
        """Whether the state is as it was. This runs at every call, so its loops are left to C."""
        if any(map(len, self._empty)) or list(map(len, self._views)) != self._lengths:
            return False
        if list(chain.from_iterable(self._name_views)) != self._names:
            return False
        if not all(map(is_, self._current(), self._values)):
            current = list(self._current())
            if not _all_same(current, self._values):
                return False
            self._values = current
        return list(map(_signature, self.reach.tensors)) == self._signatures and all(
            _content(array) == content for array, content in self._arrays
        )


class Backup:
    """Copies of the places in `reach`. Restoring them touches only what has changed."""

    def __init__(self, reach: Reach) -> None:
        self._mappings = [(mapping, dict(zip(*_views_of(mapping)))) for mapping in reach.mappings]
        self._classes = [(kind, dict(vars(kind))) for kind in reach.classes]
        self._collections = [(collection, list(collection)) for collection in reach.collections]
        self._entries = [(space, name, space.get(name, _ABSENT)) for space, name in reach.entries]
        self._attributes = [(owner, name, getattr(owner, name, _ABSENT)) for owner, name in reach.attributes]
        self._arrays = [(array, array.copy()) for array in reach.arrays]
        self._tensors = [(tensor, dict(vars(tensor))) for tensor in reach.tensors]

    def restore(self) -> None:
        for mapping, items in self._mappings:
            if isinstance(mapping, dict):
                _restore_items(mapping, items)
        for kind, items in self._classes:
            for name in {*vars(kind), *items}:
                if vars(kind).get(name, _ABSENT) is not items.get(name, _ABSENT):
                    _assign(type, kind, name, items.get(name, _ABSENT))
        for collection, elements in self._collections:
            if not _all_same(list(collection), elements):
                collection.clear()
                (collection.update if isinstance(collection, set) else collection.extend)(elements)
        for namespace, name, value in self._entries:
            if value is _ABSENT:
                namespace.pop(name, None)
            else:
                namespace[name] = value
        for owner, name, value in self._attributes:
            if not _same(getattr(owner, name, _ABSENT), value):
                _assign(object, owner, name, value)
        for array, copy in self._arrays:
            if array.shape == copy.shape and _content(array) != _content(copy):
                array[...] = copy
        for tensor, items in self._tensors:
            for name in ("_tracked", "_edge", "_grad", "_grad_is_zero", "persistable"):
                vars(tensor).pop(name, None)
                if name in items:
                    vars(tensor)[name] = items[name]


def _views_of(mapping: Mapping[Any, Any]) -> tuple[Collection[Any], Collection[Any]]:
    """Live views, whatever a subclass has made of `keys` and `values`."""
    base: Any = next(kind for kind in (OrderedDict, dict, type(mapping)) if isinstance(mapping, kind))
    return base.keys(mapping), base.values(mapping)


def _columns(pairs: Sequence[tuple[Any, str]]) -> tuple[list[Any], list[str]]:
    return [owner for owner, _ in pairs], [name for _, name in pairs]


def _content(array: np.ndarray[Any, Any]) -> tuple[object, ...]:
    return array.shape, array.dtype, array.tobytes()


def _same(first: Any, second: Any) -> bool:
    if first is second or type(first) is not type(second):
        return first is second
    if type(first) is tuple:
        return _all_same(first, second)
    return is_constant(first) and constant_key(first) == constant_key(second)


def _all_same(first: Sequence[Any], second: Sequence[Any]) -> bool:
    return len(first) == len(second) and all(map(_same, first, second))


def _restore_items(mapping: dict[Any, Any], items: dict[Any, Any]) -> None:
    keys, values = _views_of(mapping)
    if _all_same([*keys, *values], [*items, *items.values()]):
        return
    base: Any = OrderedDict if isinstance(mapping, OrderedDict) else dict
    for key in keys - items.keys():
        base.__delitem__(mapping, key)
    if not _all_same(list(keys), list(items)):
        base.clear(mapping)
    for key, value in items.items():
        base.__setitem__(mapping, key, value)


def _assign(base: Any, owner: object, name: str, value: object) -> None:
    """Set or delete an attribute without running the owner's own `__setattr__` a second time."""
    if value is _ABSENT:
        base.__delattr__(owner, name)
    else:
        base.__setattr__(owner, name, value)
