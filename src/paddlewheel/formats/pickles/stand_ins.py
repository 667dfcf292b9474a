"""Stand-ins: plain data in place of objects whose class would have to be imported, or whose code run."""

from __future__ import annotations

import copyreg
import enum
import sys
from typing import Any, ClassVar, NamedTuple, NoReturn

from paddlewheel.formats.pickles.graph import GlobalName
from paddlewheel.support.errors import Unimplemented

_HOOKS = {"__del__", "__getattribute__", "__new__", "__setstate__", "__slots__"}


class Recipe(NamedTuple):
    """How the file made the object. `function` is None if that was by its class's `__new__`."""

    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any] | None = None
    state: Any = None
    """The pickled state, if it is not a dict of attributes."""
    slots: tuple[str, ...] | None = None
    """The names of the attributes that are slots in the real class."""


class StandIn:
    """Has the attributes and items of the real object but none of its code, and is saved as the real one.

    Each real class or function gets a subclass of the same name, which stands for it.
    """

    __slots__ = ()
    _stands_for: ClassVar[GlobalName]
    _recipe: Recipe

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self()

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise Unimplemented(_only_data(self), "load")

    def __getattr__(self, name: str) -> Any:
        if isinstance(self, dict) and name in self:  # as in the many dicts of settings
            return self[name]
        if name == "value" and len(self._recipe.args) == 1:  # as of an enum member
            return self._recipe.args[0]
        raise AttributeError(f"no attribute {name!r}: {_only_data(self)}")


def _only_data(stand_in: StandIn) -> str:
    return f"this stands in for {type(stand_in)._stands_for}, since a checkpoint is loaded without its code"


class ObjectStandIn(StandIn):
    __slots__ = ("__dict__", "_recipe")

    def __eq__(self, other: Any) -> bool:
        if isinstance(other, ObjectStandIn):
            return self is other or _contents(self) == _contents(other)
        real = GlobalName(type(other).__module__, type(other).__qualname__)
        return _contents(self) == (real, (), None, getattr(other, "__dict__", None))

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        fields = [*map(repr, self._recipe.args), *(f"{key}={value!r}" for key, value in vars(self).items())]
        return f"<stand-in for {type(self)._stands_for}({', '.join(fields)})>"


def _contents(x: ObjectStandIn) -> tuple[Any, ...]:
    return type(x)._stands_for, x._recipe.args, x._recipe.state, vars(x)


class DictStandIn(StandIn, dict[Any, Any]):
    __slots__ = ("__dict__", "_recipe")
    __hash__: ClassVar[Any] = object.__hash__


class ListStandIn(StandIn, list[Any]):
    __slots__ = ("__dict__", "_recipe")
    __hash__: ClassVar[Any] = object.__hash__


class TupleStandIn(StandIn, tuple[Any, ...]):
    """A namedtuple. Its pickle lacks the names of the fields, so they are known only if its class is."""

    _fields: ClassVar[tuple[str, ...]] = ()

    @property
    def _recipe(self) -> Recipe:  # type: ignore[override]
        return Recipe(None, tuple(self))

    def __getattr__(self, name: str) -> Any:
        return self[self._fields.index(name)] if name in self._fields else super().__getattr__(name)


def stand_in_class(name: GlobalName, base: type[StandIn]) -> type[StandIn]:
    members = (
        {"_stands_for": name, "_fields": fields_of(name)} if base is TupleStandIn else {"_stands_for": name}
    )
    return type(name.name.rpartition(".")[2], (base,), members)


def imported_class(name: GlobalName) -> type | None:
    """The class, if the program has imported it already. Only dicts are looked into, so no code runs."""
    found: Any = sys.modules.get(name.module)
    for part in name.name.split("."):
        if issubclass(type(found), type):
            found = vars(found).get(part)
        elif issubclass(type(found), type(sys)):
            found = object.__getattribute__(found, "__dict__").get(part)
        else:
            return None
    return found if issubclass(type(found), type) else None


def fields_of(name: GlobalName) -> tuple[str, ...]:
    real = imported_class(name)
    bases = real.__mro__ if real is not None and issubclass(real, tuple) else ()
    return next((vars(base)["_fields"] for base in bases if "_fields" in vars(base)), ())


def imported_member(name: GlobalName, value: Any, by_name: bool = False) -> enum.Enum | None:
    """The real member of an enum that is imported already, or None. A stand-in would fail an `is` test."""
    real = imported_class(name)
    if real is None or not issubclass(real, enum.Enum) or type(value) not in (int, float, str, bool):
        return None
    return vars(real)["_member_map_" if by_name else "_value2member_map_"].get(value)


def as_imported_dataclass(value: Any) -> Any:
    """The real object for a stand-in of a dataclass that is imported already, and otherwise `value`.

    It only gets its fields. A class with code that unpickling or dropping an instance would run is left out.
    """
    if not isinstance(value, ObjectStandIn) or value._recipe != Recipe(None, ()):
        return value
    real = imported_class(type(value)._stands_for)
    bases = () if real is None else real.__mro__[-2::-1]
    members = {name: member for base in bases for name, member in vars(base).items()}
    if real is None or "__dataclass_fields__" not in members or members.keys() & _HOOKS:
        return value
    if not vars(value).keys() <= members["__dataclass_fields__"].keys():  # others could hide its methods
        return value
    instance: Any = object.__new__(real)
    vars(instance).update(vars(value))
    return instance


def set_state(stand_in: Any, state: Any) -> None:
    """Give a stand-in its pickled state: as attributes if it is a dict or a pair `(dict, slots)` of them."""
    is_slotted = type(state) is tuple and len(state) == 2 and _is_attributes(state[1])
    if _is_attributes(state):
        vars(stand_in).update(state)
    elif is_slotted and (state[0] is None or _is_attributes(state[0])):
        vars(stand_in).update(state[0] or {}, **state[1])
        stand_in._recipe = stand_in._recipe._replace(slots=tuple(state[1]))
    else:
        stand_in._recipe = stand_in._recipe._replace(state=state)


def _is_attributes(state: Any) -> bool:
    return type(state) is dict and bool(state) and all(type(key) is str for key in state)


def reduced(stand_in: StandIn) -> tuple[Any, ...]:
    """What the real object's `__reduce__` would give, with the attributes and items as they are now."""
    function, args, kwargs, state, slots = stand_in._recipe
    if function is None and kwargs:
        function, args = vars(copyreg)["__newobj_ex__"], (type(stand_in), args, kwargs)
    elif function is None:
        function, args = vars(copyreg)["__newobj__"], (type(stand_in), *args)
    attributes = dict(vars(stand_in))
    if slots is not None:
        slotted = {key: attributes.pop(key) for key in slots if key in attributes}
        state = attributes or None, slotted
    elif state is None:
        state = attributes or None
    members = iter(stand_in) if isinstance(stand_in, list) else None
    return function, args, state, members, iter(dict.items(stand_in)) if isinstance(stand_in, dict) else None
