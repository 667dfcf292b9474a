"""Python's rules for variables, attributes and items, spelled out so that each location is reported.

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

from paddlewheel.capture.classify import is_constant, is_engine_field, is_plain_data, is_same
from paddlewheel.capture.state.journal import current, escape, is_preexisting, mark_preexisting, read, write
from paddlewheel.capture.state.libraries import is_library
from paddlewheel.capture.state.locations import (
    ABSENT,
    CONTAINERS,
    Attribute,
    Cell,
    ClassAttribute,
    Contents,
    DictEntry,
    ListItem,
    Location,
    is_a,
)
from paddlewheel.capture.state.profile_hook import tracing_suspended, without_hook
from paddlewheel.ir.symbolic import varies
from paddlewheel.support import probes
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

_IMMUTABLE_TYPE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_FIELDS = (types.MemberDescriptorType, types.GetSetDescriptorType)
_ARRAY_HEADER = {"shape", "dtype", "ndim", "size"}
"""The attributes of a NumPy array that say nothing of its data."""


def report_store(location: Location, value: Any) -> None:
    """Report a store. One that changes nothing is only a read, so a guard notices when it would matter."""
    if is_preexisting(location.holder) and _changes(read(location), value):
        write(location)


def _changes(old: Any, new: Any) -> bool:
    """A symbolic number always does, since it must not outlive the trace."""
    return old is not new and (varies(new) or not is_same(old, new))


def location_of(thunk: Any) -> Location:
    """The location of the variable that `thunk` returns. Python's compiler has worked out its scope."""
    if thunk.__closure__:
        return Cell.of(thunk.__closure__[0], f"`{thunk.__code__.co_freevars[0]}`")
    return DictEntry(mark_preexisting(thunk.__globals__), thunk.__code__.co_names[0])


def mro_lookup(kind: type, name: str, after: type | None = None) -> Any:
    """Find `name` along the MRO of `kind`, reporting each class that is read. As for `super`, start `after`.

    Returns ABSENT if no class has it.
    """
    key = id(kind), name, after
    if not current.journals:
        current.mro_cache = {}
    if key not in current.mro_cache:
        found = ABSENT
        for base in kind.__mro__[0 if after is None else kind.__mro__.index(after) + 1 :]:
            is_immutable = base.__flags__ & _IMMUTABLE_TYPE
            found = vars(base).get(name, ABSENT) if is_immutable else read(ClassAttribute(base, name))
            if found is not ABSENT:
                break
        current.mro_cache[key] = found, kind
    return current.mro_cache[key][0]


def instance_dict(owner: Any) -> dict[str, Any] | None:
    """The dict of an object's own attributes, if it has one."""
    if is_a(owner, types.ModuleType):
        return mark_preexisting(vars(owner))
    if is_a(owner, type) or not (type(owner).__dictoffset__ or is_a(owner, threading.local)):
        return None
    if (location := Attribute(owner, "__dict__")) not in current.journals[-1].reads:
        read(Attribute(owner, "__class__"))
        return read(location)
    return owner.__dict__


def read_all_attributes(owner: Any) -> list[Any]:
    """Report a read of every attribute, for code that computes their names. Returns their values."""
    values = list((escape(instance_dict(owner)) or {}).values())
    for base in type(owner).__mro__:
        slots = [name for name, field in vars(base).items() if type(field) is types.MemberDescriptorType]
        values += [escape(read(Attribute(owner, name))) for name in slots if not name.startswith("__")]
    return values


def read_deeply(objects: list[Any], follows_paths: bool) -> None:
    """Report all attributes of `objects` as read, and with `follows_paths` those of their values in turn."""
    seen = set()
    for value in objects:
        is_inert = is_a(value, (type, types.ModuleType, types.FunctionType)) or is_plain_data(value)
        if id(value) not in seen and not is_inert:
            seen.add(id(value))
            attributes = read_all_attributes(value)
            objects += attributes if follows_paths else ()


def read_function(function: types.FunctionType) -> None:
    """Report the code and the defaults of a function as read, since they can be assigned."""
    for name in ("__code__", "__defaults__", "__kwdefaults__"):
        escape(read(Attribute(function, name)))


def call_method(method: Any, owner: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call what `mro_lookup` found, as a method of `owner`."""
    if hasattr(type(method), "__get__"):
        method = type(method).__get__(method, owner, type(owner))
    return context.callee(method)(*args, **kwargs)


def _needs_no_guard(owner: Any, name: str) -> bool:
    """Whether the attribute belongs to a constant or to the engine, and so is not the user's state."""
    is_engine_state = owner is context or owner is probes or (is_a(owner, Tensor) and is_engine_field(name))
    return is_engine_state or is_constant(owner)


def get_attribute(owner: Any, name: str) -> Any:
    """`getattr(owner, name)`, with its reads reported."""
    if _needs_no_guard(owner, name):
        return getattr(owner, name)
    getter = mro_lookup(type(owner), "__getattribute__")
    try:
        if type(getter) is types.WrapperDescriptorType:
            return builtin_getattribute(getter, owner, name)
        return call_method(getter, owner, name)
    except AttributeError:
        fallback = mro_lookup(type(owner), "__getattr__")
        if fallback is ABSENT:
            raise
    return call_method(fallback, owner, name)


def builtin_getattribute(getter: Callable[[Any, str], Any], owner: Any, name: str) -> Any:
    """`getter(owner, name)`, for a built-in `__getattribute__`."""
    found = getattr_static(owner, name)
    if found is not ABSENT and not is_a(found, (property, functools.cached_property)):
        return getter(read_only(owner) if name in ("flat", "data") else owner, name)
    if is_a(found, property) and found.fget and not is_a(owner, (type, super)):
        return context.callee(found.fget)(owner)
    if is_a(found, functools.cached_property) and (attributes := instance_dict(owner)) is not None:
        write(DictEntry(attributes, name))
    if is_a(owner, types.ModuleType) and found is ABSENT and is_library(owner.__name__):
        with tracing_suspended():  # it may be a submodule that is imported on first use
            value = getattr(owner, name, ABSENT)
        if value is not ABSENT:
            for journal in current.journals:
                journal.reads.pop(DictEntry(vars(owner), name), None)
            read(DictEntry(vars(owner), name))
            return mark_preexisting(value)
    return getter(owner, name)


@without_hook
def getattr_static(owner: Any, name: str) -> Any:
    """Report the locations that decide an attribute, and return what is stored there. No user code runs."""
    if type(owner) is super:
        return mro_lookup(owner.__self_class__, name, after=owner.__thisclass__)  # type: ignore[attr-defined]
    if type(owner) is types.MethodType and not hasattr(types.MethodType, name):
        owner = owner.__func__
    if is_a(owner, np.ndarray) and name not in _ARRAY_HEADER:
        return mro_lookup(type(escape(owner)), name)
    found = mro_lookup(type(owner), name)
    if is_a(found, _FIELDS):
        return instance_dict(owner) if name == "__dict__" else read(Attribute(owner, name))
    if hasattr(type(found), "__set__"):
        return found
    if is_a(owner, type):
        own = mro_lookup(owner, name)
    else:
        own = ABSENT if (attributes := instance_dict(owner)) is None else read(DictEntry(attributes, name))
    return found if own is ABSENT else own


def set_attribute(owner: Any, name: str, value: Any) -> None:
    """`setattr(owner, name, value)`, or `delattr` for ABSENT, with its write reported."""
    method, rest = ("__delattr__", ()) if value is ABSENT else ("__setattr__", (value,))
    if owner is context or is_a(owner, Tensor):  # their setters are the engine's, and report nothing
        if owner is not context and is_preexisting(owner) and _changes(getattr(owner, name, ABSENT), value):
            write(Attribute(owner, name))
        getattr(type(owner), method)(owner, name, *rest)
    else:
        call_method(mro_lookup(type(owner), method), owner, name, *rest)


def builtin_setattr(setter: Callable[..., None], owner: Any, name: str, value: Any = ABSENT) -> None:
    """`setter(owner, name[, value])`, for a built-in `__setattr__` or `__delattr__`."""
    found, rest = mro_lookup(type(owner), name), () if value is ABSENT else (value,)
    if is_a(found, property) and (accessor := found.fset if rest else found.fdel):
        return context.callee(accessor)(owner, *rest)
    if type(method := mro_lookup(type(found), "__set__" if rest else "__delete__")) is types.FunctionType:
        return call_method(method, found, owner, *rest)
    if is_a(found, _FIELDS):
        report_store(Attribute(owner, name), value)
    elif is_a(owner, type):
        report_store(ClassAttribute(owner, name), value)
        current.mro_cache.clear()
    elif (attributes := instance_dict(owner)) is not None:
        report_store(DictEntry(attributes, name), value)
    return setter(owner, name, *rest)


def get_item(owner: Any, key: Any) -> Any:
    """`owner[key]`, with its reads reported."""
    getter = mro_lookup(type(owner), "__getitem__")
    if getter is ABSENT or is_a(owner, Tensor):
        return owner[key]
    return call_method(getter, owner, key)


def set_item(owner: Any, key: Any, value: Any) -> None:
    """`owner[key] = value`, or `del owner[key]` for ABSENT, with its write reported."""
    name, rest = ("__delitem__", ()) if value is ABSENT else ("__setitem__", (value,))
    if (setter := mro_lookup(type(owner), name)) is ABSENT:
        raise TypeError(f"{type(owner).__name__!r} object does not support item assignment or deletion")
    call_method(setter, owner, key, *rest)


def read_item(container: Any, key: Any, fills: bool = False) -> None:
    """Report a look-up in a built-in container. With `fills`, a `defaultdict` adds a key that it lacks."""
    if is_a(container, dict) and _is_constant_key(key):
        read(DictEntry(container, key))
    elif is_a(container, list) and type(key) is int:
        read(ListItem(container, key))
    else:
        escape(container)
    if fills and is_a(container, defaultdict) and key not in container:
        write(DictEntry(container, key))


def _is_constant_key(key: Any) -> bool:
    return is_constant(key) or (type(key) is tuple and all(map(_is_constant_key, key)))


def read_only(value: Any) -> Any:
    """`value`, with a read-only view for each pre-existing NumPy array.

    NumPy has too many ways to write to an array to report them all, so it is made to raise instead.
    """
    if type(value) is tuple:
        return tuple(map(read_only, value))
    if is_a(value, np.ndarray) and is_preexisting(value):
        value = value.view()
        value.flags.writeable = False
    return value


def report_inplace(value: Any) -> Any:
    """Report that `value` is the left side of an operator such as `+=`."""
    if is_a(value, (*CONTAINERS, bytearray)):
        write(Contents(value))
    return value
