"""The locations that hold Python state: dict entries, attributes, list items, cells and whole containers."""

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
    """One part, `key`, of a Python object, `holder`.

    It is the tuple of its class, the holder's id and the key, so that hashing and comparing it are quick.
    """

    reader: ClassVar[Any]
    """Reads it, given `(holder, key, default)`. A guard maps it over many locations, so it is best a builtin.
    """
    holder: Any
    key: Any

    def __new__(cls, holder: Any, key: Any = None) -> Self:
        location = super().__new__(cls, (cls, id(holder), key))
        location.holder, location.key = holder, key
        return location

    @property
    def name(self) -> str:
        """What error messages call it."""
        return f"`{self.key}`" if isinstance(self.key, str) else f"an item of a {type(self.holder).__name__}"

    def get(self) -> Any:
        return type(self).reader(self.holder, self.key, ABSENT)

    def set(self, value: Any) -> None:
        """Store or, for ABSENT, delete, without running any of the holder's own methods."""
        raise NotImplementedError

    def holds(self, value: Any) -> bool:
        return self.get() is value


class DictEntry(Location):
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


class ClassAttribute(Attribute):
    """An attribute in one class's own `__dict__`, whatever its bases have."""

    def get(self) -> Any:
        return vars(self.holder).get(self.key, ABSENT)


class ListItem(Location):
    """A position in a list. Only reads name one: a write is reported for the list's `Contents`."""

    @staticmethod
    def reader(items: list[Any], index: int, default: Any) -> Any:
        return list.__getitem__(items, index) if -len(items) <= index < len(items) else default


class Cell(Location):
    """A closure cell: a variable that several functions share."""

    reader = getattr
    name = "a variable"

    @classmethod
    def of(cls, cell: types.CellType, name: str = name) -> Self:
        location = cls(cell, "cell_contents")
        location.name = name
        return location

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
    """The built-in class whose methods to use on `mapping`, so that a subclass's overrides do not run."""
    return OrderedDict if is_a(mapping, OrderedDict) else dict


def closure_cells(function: types.FunctionType) -> dict[str, types.CellType]:
    """The function's cells, by the names of its free variables."""
    return dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
