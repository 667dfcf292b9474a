"""Calls of native code, which cannot report its accesses.

Such a call is known to be pure, or is modelled here, or is made again by the guard, or aborts the trace.
"""

from __future__ import annotations

import builtins
import contextvars
import datetime
import functools
import io
import operator
import random
import types
import weakref
from collections.abc import Callable, Iterator, MappingView
from typing import Any

from paddlewheel.capture.stand_ins import StandIn
from paddlewheel.capture.state import access
from paddlewheel.capture.state.journal import (
    escape,
    is_preexisting,
    opaque_call,
    query,
    read,
    require_plain_sizes,
    side_effect,
    write,
)
from paddlewheel.capture.state.libraries import Origin, origin_of
from paddlewheel.capture.state.locations import ABSENT, CONTAINERS, Contents, DictEntry, is_a
from paddlewheel.capture.state.profile_hook import using_hook
from paddlewheel.ir.symbolic import Symbolic, SymFloat
from paddlewheel.tensor.context import context

EXTERNAL_EFFECT = "it prints, or uses files, clocks, threads or the state of a random generator"

MUTATORS = frozenset(
    """add append appendleft clear difference_update discard extend extendleft insert intersection_update
    move_to_end pop popitem popleft remove reverse rotate setdefault sort symmetric_difference_update update
    __delitem__ __iadd__ __iand__ __imul__ __init__ __ior__ __isub__ __ixor__ __setitem__
    byteswap fill partition put resize setfield setflags""".split()  # noqa: SIM905
)
"""The methods that change a built-in container or a NumPy array."""
ARRAY_MUTATORS = frozenset({"at", "copyto", "fill_diagonal", "out", "place", "put_along_axis", "putmask"})
"""The functions and the keyword by which NumPy writes to an argument."""

_MEMOISED = type(functools.cache(print))
_UNBOUND = (types.MethodDescriptorType, types.WrapperDescriptorType)
_STATEFUL = (Iterator, bytearray, memoryview, contextvars.ContextVar, _MEMOISED)
_BUILTIN_CLASSES = {id(x) for module in (builtins, types) for x in vars(module).values() if is_a(x, type)}
_HARMLESS = {"fspath", "get_ident", "getpid"}
_REFLECTIVE = {eval, exec, __import__, breakpoint}
_READS_ANY_ATTRIBUTE = {"__reduce_ex__", "__getstate__", "format", "format_map", "repr", "str", "dir"}
_CALLS_ITS_FIRST_ARGUMENT = {"filter", "map", "reduce", "starmap", "call"}
_CHANGES_ITS_FIRST_ARGUMENT = frozenset(
    """delitem iadd iand iconcat imul ior isub ixor setitem _count_elements
    heapify heappop heappush heappushpop heapreplace insort_left insort_right""".split()  # noqa: SIM905
)


def is_effectful(builtin: Any) -> bool:
    """Whether a built-in function or bound method deals with the world outside the program."""
    owner = getattr(builtin, "__self__", None)
    if is_a(owner, type):
        return issubclass(owner, datetime.date) and builtin.__name__ in ("now", "utcnow", "today")  # type: ignore[arg-type]
    if origin_of(getattr(builtin, "__module__", None)) is Origin.EFFECTFUL:
        return builtin.__name__ not in _HARMLESS
    return builtin is print or builtin is input or is_a(owner, (io.IOBase, random.Random))


def is_native(value: Any) -> bool:
    """Whether `value` is a callable that starts in native code, and not in a Python function."""
    if is_a(value, (types.FunctionType, functools.partial)) or not callable(value):
        return False
    methods = [value.__new__, value.__init__] if is_a(value, type) else []
    return not any(is_a(method, types.FunctionType) for method in [type(value).__call__, *methods])


def check_without_arguments(function: Any) -> None:
    """`check_callable` for code that was not rewritten, where the call's arguments are not known."""
    name = getattr(function, "__name__", "")
    if is_a(function, (_MEMOISED, weakref.ref)) or function is globals or name in _CHANGES_ITS_FIRST_ARGUMENT:
        side_effect(f"code that has no source calls {name or 'a weak reference'}, which depends on state")
    elif not is_a(function, (*_UNBOUND, staticmethod)):
        check_callable(function)


def check_callable(function: Any) -> None:
    """Report a side effect or an opaque call, unless a graph can stand in for calls of `function`."""
    owner, name = _owner_of(function), getattr(function, "__name__", type(function).__name__)
    module = _module_of(function)
    if any(function is builtin for builtin in _REFLECTIVE):
        side_effect(f"it calls {name}, whose reads and writes cannot be seen")
    elif is_effectful(function) or name in ("fromfile", "tofile"):
        side_effect(f"{EXTERNAL_EFFECT}: it calls {name}")
    elif origin_of(module) is Origin.USER:
        opaque_call(f"`{name}` of {module}")
    elif owner is ABSENT and not _is_pure(module, name):
        side_effect(f"it calls {module}.{name}, which may depend on more than its arguments")
    elif is_preexisting(owner) and _has_hidden_state(owner, module):
        side_effect(f"it uses a {type(owner).__name__} from outside, whose changes cannot be seen")


def _is_pure(module: str, name: str) -> bool:
    return origin_of(module) is Origin.PURE or module in ("collections", "weakref") or name in _HARMLESS


def _has_hidden_state(owner: Any, module: str) -> bool:
    return not is_a(owner, CONTAINERS) and (is_a(owner, _STATEFUL) or origin_of(module) is not Origin.PURE)


def _owner_of(function: Any) -> Any:
    """The instance that a method is bound to, or ABSENT."""
    owner = getattr(function, "__self__", None)
    return ABSENT if owner is None or is_a(owner, (type, types.ModuleType)) else owner


def _module_of(function: Any) -> str:
    """The module that has the native code, even if it is reached through a subclass written in Python."""
    owner = function if is_a(function, type) else getattr(function, "__self__", None)
    if owner is None or is_a(owner, types.ModuleType):
        default = (
            "an extension" if is_a(function, types.BuiltinFunctionType) else _module_of_class(type(function))
        )
        return str(getattr(function, "__module__", None) or default)
    name = "__new__" if owner is function else function.__name__
    for base in (owner.__mro__ if is_a(owner, type) else ()) + type(owner).__mro__:
        if name in vars(base) and not is_a(vars(base)[name], (types.FunctionType, staticmethod)):
            return _module_of_class(base)
    return _module_of_class(type(owner))


def _module_of_class(kind: type) -> str:
    """A class of an extension that names no module claims to be from `builtins`, and is told apart here."""
    is_builtin = id(kind) in _BUILTIN_CLASSES or issubclass(kind, Iterator | MappingView)
    return "an extension" if kind.__module__ == "builtins" and not is_builtin else kind.__module__


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`function(*args, **kwargs)`, with what it reads and writes reported."""
    if is_a(function, _UNBOUND) and args and is_a(args[0], function.__objclass__):
        function, args = function.__get__(args[0], type(args[0])), args[1:]
    if type(function) is types.MethodType and is_a(function.__func__, _MEMOISED):
        function, args = function.__func__, (function.__self__, *args)
    if model := _MODELLED_BUILTINS.get(id(function)):
        return model(*args, **kwargs)
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    if type(function) is types.MethodWrapperType and name in _ATTRIBUTE_METHODS:
        return _ATTRIBUTE_METHODS[name](getattr(function.__objclass__, name), owner, *args)
    if is_a(function, _MEMOISED):
        return _memoised(function, args, kwargs)
    if is_a(function, weakref.ref) or (is_a(owner, contextvars.ContextVar) and name == "get"):
        look_up = functools.partial(function, *args)
        return query(look_up, look_up()) if is_preexisting(function) or is_preexisting(owner) else look_up()
    check_callable(function)
    if is_a(owner, CONTAINERS):
        _report_method(owner, name, args)
    elif name in _CHANGES_ITS_FIRST_ARGUMENT and args:
        access.report_inplace(args[0])
    elif name in _READS_ANY_ATTRIBUTE or is_a(function, operator.attrgetter | operator.methodcaller):
        access.read_deeply([owner, *args, *kwargs.values()], is_a(function, operator.attrgetter))
    if name in _CALLS_ITS_FIRST_ARGUMENT and args and callable(args[0]):
        args = context.callee(args[0]), *args[1:]
    if name in ("sorted", "sort", "min", "max") and kwargs.get("key"):
        kwargs["key"] = context.callee(kwargs["key"])
    result = call_on_arrays(function, *args, **kwargs) if is_numpy(function) else function(*args, **kwargs)
    return escape(result) if name == "get" else result


def _report_method(container: Any, name: str, args: tuple[Any, ...]) -> None:
    """Report what a method of a built-in container reads or writes."""
    is_entry = is_a(container, dict) and args
    if is_entry and name in ("__setitem__", "__delitem__", "pop"):
        access.report_store(DictEntry(container, args[0]), args[-1] if name == "__setitem__" else ABSENT)
    elif is_entry and name == "setdefault":
        if escape(read(DictEntry(container, args[0]))) is ABSENT:
            write(DictEntry(container, args[0]))
    elif name in MUTATORS:
        write(Contents(container))
    elif args and name in ("__getitem__", "get"):
        access.read_item(container, args[0], fills=name == "__getitem__")
    else:
        escape(container)


def is_numpy(function: Any) -> bool:
    return _module_of(function).partition(".")[0] in ("numpy", "scipy")


def call_on_arrays(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call a function of NumPy, which must not write to a pre-existing array."""
    return function(*access.read_only(args), **{name: access.read_only(x) for name, x in kwargs.items()})


def _memoised(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call a `functools.cache` function. For one of the user's, the guard repeats a hit at each call.

    A miss is a side effect, since it would put symbolic tensors in the cache.
    """
    look_up = functools.partial(function, *args, **kwargs)
    if origin_of(function.__module__) is not Origin.USER:
        return look_up()

    def on_event(frame: types.FrameType, event: str, _: Any) -> None:
        if event == "call" and frame.f_code is missed:
            side_effect(f"it changes Python state: the cache of {function.__name__}")

    missed = getattr(function.__wrapped__, "__code__", None)
    with using_hook(on_event):
        result = look_up()
    return query(look_up, result)


def _getattr(owner: Any, name: str, default: Any = ABSENT) -> Any:
    try:
        return escape(access.get_attribute(owner, name))
    except AttributeError:
        if default is ABSENT:
            raise
        return default


def _hasattr(owner: Any, name: str) -> bool:
    try:
        access.get_attribute(owner, name)
    except AttributeError:
        return False
    return True


def _type(first: Any, *rest: Any, **options: Any) -> Any:
    """What stands in for a number or a tensor names the class that it passes for."""
    return first.__class__ if is_a(first, (Symbolic, StandIn)) else type(first, *rest, **options)


def _sum(items: Any, /, start: Any = 0) -> Any:
    if is_a(total := sum(items, start), SymFloat):
        require_plain_sizes("`sum` may round differently for floats that depend on sizes")
    return total


def _next(iterator: Any, *default: Any) -> Any:
    write(Contents(iterator))
    return next(iterator, *default)


_ATTRIBUTE_METHODS: dict[str, Callable[..., Any]] = {
    "__getattribute__": lambda *args: escape(access.builtin_getattribute(*args)),
    "__setattr__": access.builtin_setattr,
    "__delattr__": access.builtin_setattr,
}
_MODELLED_BUILTINS: dict[int, Callable[..., Any]] = {
    id(getattr): _getattr,
    id(hasattr): _hasattr,
    id(setattr): access.set_attribute,
    id(delattr): lambda owner, name: access.set_attribute(owner, name, ABSENT),
    id(vars): lambda owner: escape(access.instance_dict(owner) or vars(owner)),
    id(next): _next,
    id(sum): _sum,
    id(type): _type,
}
