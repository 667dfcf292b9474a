"""Caches without locks: a cached property, and a table that evicts by use."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # type checkers know the original by name
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Python 3.11's has one lock for all instances, which a forked child may inherit held.

        Here two threads may both compute the value, and both get the one that was stored first.
        """

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.attrname, self.func(instance))


class RecentlyUsed(dict[Any, Any]):
    """A cache that evicts by use, at no cost to a hit: `cache.get(key) or cache.recall(key)`.

    When it is full, its entries are set aside. Those that are not recalled until it is full again are
    dropped.
    """

    __slots__ = ("_capacity", "_set_aside")

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._set_aside: dict[Any, Any] = {}

    def recall(self, key: object) -> Any:
        """The entry that was set aside, or None."""
        value = self._set_aside.pop(key, None) if self._set_aside else None
        return value if value is None else self.add(key, value)

    def add(self, key: object, value: Any) -> Any:
        """Returns `value`."""
        if len(self) >= self._capacity:
            self._set_aside = self.copy()
            dict.clear(self)
        self[key] = value
        return value

    def all_values(self) -> list[Any]:
        return list({**self._set_aside, **self}.values())

    def clear(self) -> None:
        super().clear()
        self._set_aside = {}
