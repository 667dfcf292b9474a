"""Python's rules for variables, attributes and items, spelled out so that each place is reported.

Properties and special methods on the way are called through `context.callee`, so they report too.
"""

from __future__ import annotations

import functools
import threading
import types
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from paddlewheel.capture.state.journal import admit, current, is_old, read, used, write
from paddlewheel.capture.state.libraries import is_library
from paddlewheel.capture.state.locations import (
    ABSENT,
    CONTAINERS,
    Attribute,
    Contents,
    Element,
    Entry,
    Location,
    Member,
    Variable,
    is_a,
)
from paddlewheel.capture.state.profiling import suspended, unprofiled
from paddlewheel.capture.structure import is_constant, is_engine_field, is_plain, is_same
from paddlewheel.support import probes
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

_IMMUTABLE_TYPE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_FIELDS = (types.MemberDescriptorType, types.GetSetDescriptorType)
_ARRAY_HEADER = {"shape", "dtype", "ndim", "size"}


def assign(place: Location, value: Any) -> None:
    """Report a store. One that changes nothing now is only a read: it may change something next time."""
    if is_old(place.holder) and not is_same(read(place), value):
        write(place)


def variable(probe: Any) -> Location:
    """The variable that `probe` returns. Python's compiler has worked out its scope."""
    if probe.__closure__:
        return Variable.of(probe.__closure__[0], f"`{probe.__code__.co_freevars[0]}`")
    return Entry(admit(probe.__globals__), probe.__code__.co_names[0])


def member(kind: type, name: str, after: type | None = None) -> Any:
    """`name` in the first class of `kind` that has it, or in the first that comes `after` a given one."""
    key = id(kind), name, after
    if not current.journals:
        current.members = {}
    if key not in current.members:
        found = ABSENT
        for base in kind.__mro__[0 if after is None else kind.__mro__.index(after) + 1 :]:
            # The profiler wraps `Layer.__call__`, which must not cost the graphs that it is to time.
            is_fixed = base.__flags__ & _IMMUTABLE_TYPE or (
                name == "__call__" and is_library(base.__module__)
            )
            found = vars(base).get(name, ABSENT) if is_fixed else read(Member(base, name))
            if found is not ABSENT:
                break
        current.members[key] = found, kind
    return current.members[key][0]


def namespace(owner: Any) -> dict[str, Any] | None:
    """The dict of an object's own attributes, if it has one."""
    if is_a(owner, types.ModuleType):
        return admit(vars(owner))
    if is_a(owner, type) or not (type(owner).__dictoffset__ or is_a(owner, threading.local)):
        return None
    if (place := Attribute(owner, "__dict__")) not in current.journals[-1].reads:
        read(Attribute(owner, "__class__"))
        return read(place)
    return owner.__dict__


def read_all_attributes(owner: Any) -> list[Any]:
    """For code that reads attributes whose names are not known. Returns their values."""
    values = list((used(namespace(owner)) or {}).values())
    for base in type(owner).__mro__:
        slots = [name for name, field in vars(base).items() if type(field) is types.MemberDescriptorType]
        values += [used(read(Attribute(owner, name))) for name in slots if not name.startswith("__")]
    return values


def read_deeply(objects: list[Any], follows_paths: bool) -> None:
    """All attributes of `objects`, and with `follows_paths` those of their attributes in turn."""
    seen = set()
    for value in objects:
        is_inert = is_a(value, (type, types.ModuleType, types.FunctionType)) or is_plain(value)
        if id(value) not in seen and not is_inert:
            seen.add(id(value))
            attributes = read_all_attributes(value)
            objects += attributes if follows_paths else ()


def read_function(function: types.FunctionType) -> None:
    for name in ("__code__", "__defaults__", "__kwdefaults__"):
        used(read(Attribute(function, name)))


def invoke(method: Any, owner: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call what `member` found, as a method of `owner`."""
    if hasattr(type(method), "__get__"):
        method = type(method).__get__(method, owner, type(owner))
    return context.callee(method)(*args, **kwargs)


def _is_unwatched(owner: Any, name: str) -> bool:
    is_engine_state = owner is context or owner is probes or (is_a(owner, Tensor) and is_engine_field(name))
    return is_engine_state or is_constant(owner)


def get_attribute(owner: Any, name: str) -> Any:
    if _is_unwatched(owner, name):
        return getattr(owner, name)
    getter = member(type(owner), "__getattribute__")
    try:
        if type(getter) is types.WrapperDescriptorType:
            return get_stored(getter, owner, name)
        return invoke(getter, owner, name)
    except AttributeError:
        fallback = member(type(owner), "__getattr__")
        if fallback is ABSENT:
            raise
    return invoke(fallback, owner, name)


def get_stored(getter: Callable[[Any, str], Any], owner: Any, name: str) -> Any:
    """`getter(owner, name)`, for a built-in `__getattribute__`."""
    found = locate(owner, name)
    if found is not ABSENT and not is_a(found, (property, functools.cached_property)):
        return getter(read_only(owner) if name in ("flat", "data") else owner, name)
    if is_a(found, property) and found.fget and not is_a(owner, (type, super)):
        return context.callee(found.fget)(owner)
    if is_a(found, functools.cached_property) and (attributes := namespace(owner)) is not None:
        write(Entry(attributes, name))
    if is_a(owner, types.ModuleType) and found is ABSENT and is_library(owner.__name__):
        with suspended():  # it may be a submodule that is imported on first use
            value = getattr(owner, name, ABSENT)
        if value is not ABSENT:
            for journal in current.journals:
                journal.reads.pop(Entry(vars(owner), name), None)
            read(Entry(vars(owner), name))
            return admit(value)
    return getter(owner, name)


@unprofiled
def locate(owner: Any, name: str) -> Any:
    """Read the places that decide an attribute, and return what is stored there. It runs no user code."""
    if type(owner) is super:
        return member(owner.__self_class__, name, after=owner.__thisclass__)  # type: ignore[attr-defined]
    if type(owner) is types.MethodType and not hasattr(types.MethodType, name):
        owner = owner.__func__
    if is_a(owner, np.ndarray) and name not in _ARRAY_HEADER:
        return member(type(used(owner)), name)
    found = member(type(owner), name)
    if is_a(found, _FIELDS):
        return namespace(owner) if name == "__dict__" else read(Attribute(owner, name))
    if hasattr(type(found), "__set__"):
        return found
    if is_a(owner, type):
        own = member(owner, name)
    else:
        own = ABSENT if (attributes := namespace(owner)) is None else read(Entry(attributes, name))
    return found if own is ABSENT else own


def set_attribute(owner: Any, name: str, value: Any) -> None:
    """For ABSENT, delete it."""
    method, rest = ("__delattr__", ()) if value is ABSENT else ("__setattr__", (value,))
    if owner is context or is_a(owner, Tensor):  # whose setters are the engine's, and report nothing
        if owner is not context and is_old(owner) and not is_same(getattr(owner, name, ABSENT), value):
            write(Attribute(owner, name))
        getattr(type(owner), method)(owner, name, *rest)
    else:
        invoke(member(type(owner), method), owner, name, *rest)


def set_stored(setter: Callable[..., None], owner: Any, name: str, value: Any = ABSENT) -> None:
    """`setter(owner, name[, value])`, for a built-in `__setattr__` or `__delattr__`."""
    found, rest = member(type(owner), name), () if value is ABSENT else (value,)
    if is_a(found, property) and (accessor := found.fset if rest else found.fdel):
        return context.callee(accessor)(owner, *rest)
    if type(method := member(type(found), "__set__" if rest else "__delete__")) is types.FunctionType:
        return invoke(method, found, owner, *rest)
    if is_a(found, _FIELDS):
        assign(Attribute(owner, name), value)
    elif is_a(owner, type):
        assign(Member(owner, name), value)
        current.members.clear()
    elif (attributes := namespace(owner)) is not None:
        assign(Entry(attributes, name), value)
    return setter(owner, name, *rest)


def get_item(owner: Any, key: Any) -> Any:
    getter = member(type(owner), "__getitem__")
    if getter is ABSENT or is_a(owner, Tensor):
        return owner[key]
    return invoke(getter, owner, key)


def set_item(owner: Any, key: Any, value: Any) -> None:
    """For ABSENT, delete it."""
    name, rest = ("__delitem__", ()) if value is ABSENT else ("__setitem__", (value,))
    if (setter := member(type(owner), name)) is ABSENT:
        raise TypeError(f"{type(owner).__name__!r} object does not support item assignment or deletion")
    invoke(setter, owner, key, *rest)


def read_item(container: Any, key: Any, fills: bool = False) -> None:
    """Report a look-up in a built-in container. With `fills`, a `defaultdict` adds a key that it lacks."""
    if is_a(container, dict) and _is_constant_key(key):
        read(Entry(container, key))
    elif is_a(container, list) and type(key) is int:
        read(Element(container, key))
    else:
        used(container)
    if fills and is_a(container, defaultdict) and key not in container:
        write(Entry(container, key))


def _is_constant_key(key: Any) -> bool:
    return is_constant(key) or (type(key) is tuple and all(map(_is_constant_key, key)))


def read_only(value: Any) -> Any:
    """NumPy has many ways to write to an array. It gets old ones read-only, so that it raises instead."""
    if type(value) is tuple:
        return tuple(map(read_only, value))
    if is_a(value, np.ndarray) and is_old(value):
        value = value.view()
        value.flags.writeable = False
    return value


def mutating(value: Any) -> Any:
    """Report that `value` is the left side of an operator such as `+=`."""
    if is_a(value, (*CONTAINERS, bytearray)):
        write(Contents(value))
    return value
