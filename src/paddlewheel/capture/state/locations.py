"""The places that hold Python state: variables, attributes, items, and the contents of containers."""

from __future__ import annotations

import types
from collections import OrderedDict, deque
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np

ABSENT: Any = object()
"""The value of a variable, attribute or key that does not exist."""

CONTAINERS = (list, dict, set, deque, np.ndarray, types.MappingProxyType)


def is_a(value: object, kinds: Any) -> bool:
    """`isinstance`, without the look at `__class__` that could run the user's code."""
    return issubclass(type(value), kinds)


class Location(tuple[type, int, Any]):
    """Two places are equal if they are the same part of the same object, which a tuple compares quickly."""

    reader: ClassVar[Any]
    """`(holder, key, default)` to the value. A guard maps it over many places, so it is best a builtin."""
    holder: Any
    key: Any

    def __new__(cls, holder: Any, key: Any = None) -> Self:
        place = super().__new__(cls, (cls, id(holder), key))
        place.holder, place.key = holder, key
        return place

    @property
    def name(self) -> str:
        """For an error message."""
        return f"`{self.key}`" if isinstance(self.key, str) else f"an item of a {type(self.holder).__name__}"

    def get(self) -> Any:
        return type(self).reader(self.holder, self.key, ABSENT)

    def set(self, value: Any) -> None:
        """Store or, for ABSENT, delete, without running any of the holder's own methods."""
        raise NotImplementedError

    def holds(self, value: Any) -> bool:
        return self.get() is value


class Entry(Location):
    """A key of a dict, which may hold an object's attributes or a module's globals."""

    reader = dict.get

    def set(self, value: Any) -> None:
        base = dict_base(self.holder)
        base.__setitem__(self.holder, self.key, value)
        if value is ABSENT:
            base.__delitem__(self.holder, self.key)


class Attribute(Location):
    """An attribute that no dict holds, such as one of `__slots__`."""

    reader = getattr

    def set(self, value: Any) -> None:
        base: Any = type if is_a(self.holder, type) else object
        base.__setattr__(self.holder, self.key, value)
        if value is ABSENT:
            base.__delattr__(self.holder, self.key)


class Member(Attribute):
    """An attribute in the body of one class."""

    def get(self) -> Any:
        return vars(self.holder).get(self.key, ABSENT)


class Element(Location):
    """A position in a list. Only reads have one; a write counts for the whole list."""

    @staticmethod
    def reader(items: list[Any], index: int, default: Any) -> Any:
        return list.__getitem__(items, index) if -len(items) <= index < len(items) else default


class Variable(Location):
    """A variable that functions share through a closure."""

    reader = getattr
    name = "a variable"

    @classmethod
    def of(cls, cell: types.CellType, name: str = name) -> Self:
        place = cls(cell, "cell_contents")
        place.name = name
        return place

    def get(self) -> Any:
        try:
            return self.holder.cell_contents
        except ValueError:
            return ABSENT

    def set(self, value: Any) -> None:
        self.holder.cell_contents = value
        if value is ABSENT:
            del self.holder.cell_contents


class Contents(Location):
    """All that a container holds, as a tuple. Of a mapping, that is the keys and then the values."""

    @property
    def name(self) -> str:
        return f"a {type(self.holder).__name__}"

    def views(self) -> list[Any]:
        """Live collections of the contents, whatever a subclass has made of `keys` and `values`."""
        if is_a(self.holder, (dict, types.MappingProxyType)):
            base = dict_base(self.holder) if is_a(self.holder, dict) else types.MappingProxyType
            return [base.keys(self.holder), base.values(self.holder)]
        return [self.holder]

    def get(self) -> tuple[Any, ...]:
        if is_a(self.holder, np.ndarray):
            return self.holder.shape, self.holder.dtype, self.holder.tobytes()
        return tuple(chain.from_iterable(self.views()))

    def set(self, value: Any) -> None:
        list.__setitem__(self.holder, slice(None), value)

    def holds(self, value: Any) -> bool:
        return list(map(id, self.get())) == list(map(id, value))


def dict_base(mapping: dict[Any, Any]) -> Any:
    return OrderedDict if is_a(mapping, OrderedDict) else dict


def variables_of(function: types.FunctionType) -> dict[str, types.CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
