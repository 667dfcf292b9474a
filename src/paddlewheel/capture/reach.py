"""Finding the Python state that a function can reach."""

from __future__ import annotations

import array
import contextvars
import dis
import functools
import io
import sys
import types
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.capture.structure import TensorList, annotations_of, is_constant
from paddlewheel.core.ir import Array
from paddlewheel.core.tensor import Tensor

MAX_OBJECTS = 200_000
MAX_ARRAY_BYTES = 16 << 20
"""Past these, checking the state at each call would cost more than a graph saves."""

_LIBRARIES = {*sys.stdlib_module_names, "paddle", "paddlewheel", "numpy", "scipy", "ml_dtypes"}
_SEALED = {"paddlewheel", "logging", "queue", "threading", "multiprocessing", "concurrent", "asyncio"}
"""Packages whose objects change behind a function's back, and not in ways that reach a graph."""
_INERT = (io.IOBase, types.CodeType, types.FrameType, types.TracebackType)
_UNWATCHABLE = (Iterator, bytearray, memoryview, array.array, contextvars.ContextVar, np.ndarray, np.void)
_REFLECTION = {"eval", "exec", "globals", "__import__"}
_MEMOISED = type(functools.cache(print))


class Untraceable(BaseException):
    """A graph cannot stand in for this call. It passes through the `except Exception` of traced code."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)


def is_library(module_name: object) -> bool:
    """Whether a module's code is taken to depend on its arguments alone."""
    return str(module_name).partition(".")[0] in _LIBRARIES


class Reach:
    """The mutable places behind `roots`, apart from those behind objects whose id is in `skip`.

    With `is_strict`, state that cannot be watched is refused, and otherwise passed over.
    """

    def __init__(self, roots: Iterable[Any], skip: Iterable[int] = (), is_strict: bool = True) -> None:
        self._is_strict = is_strict
        self.seen: dict[int, Any] = dict.fromkeys(skip)
        self.names: set[str] = set()
        """Every identifier and string that was met."""
        self.mappings: list[Mapping[Any, Any]] = []
        self.classes: list[type] = []
        self.collections: list[list[Any] | set[Any] | deque[Any]] = []
        self.entries: list[tuple[dict[str, Any], str]] = []
        """Single names in a module's namespace."""
        self.attributes: list[tuple[Any, str]] = []
        self.arrays: list[Array] = []
        self.tensors: list[Tensor] = []
        self.generators: list[Any] = []
        """NumPy's sources of random numbers."""
        self.memoised: list[Any] = []
        self._modules: list[tuple[types.ModuleType, set[str]]] = []
        self._annotated: list[tuple[Tensor, set[str]]] = []
        self._pending = list(roots)
        while self._pending:
            while self._pending:
                self._visit(self._pending.pop())
            self._search_modules()
            self._search_tensors()
        if sum(array.nbytes for array in self.arrays) > MAX_ARRAY_BYTES:
            self._refuse(f"it can reach more than {MAX_ARRAY_BYTES >> 20} MiB of NumPy arrays")

    def _refuse(self, reason: str) -> None:
        if self._is_strict:
            raise Untraceable(reason)

    def _visit(self, value: Any) -> None:
        if type(value) in weakref.ProxyTypes:
            return self._refuse("it can reach a weak proxy")
        if type(value) is str:
            self.names.add(value)
        if is_constant(value) or id(value) in self.seen:
            return
        self.seen[id(value)] = value
        if len(self.seen) + len(self._pending) > MAX_OBJECTS:
            self._refuse(f"it can reach more than {MAX_OBJECTS} Python objects")
        module_name = str(type(value).__module__)
        if isinstance(value, Tensor):
            self.tensors.append(value)
            self._annotated.append((value, set(annotations_of(value))))
        elif isinstance(value, types.ModuleType):
            self._modules.append((value, set()))
        elif isinstance(value, types.FunctionType):
            self._visit_function(value)
        elif isinstance(value, type):
            if not is_library(value.__module__):
                self.classes.append(value)
                self._pending += [*vars(value).values(), *value.__bases__, type(value)]
        elif module_name.startswith("numpy.random"):
            self.generators.append(value)
        elif isinstance(value, TensorList):
            self._visit_contents(value)
        elif not isinstance(value, _INERT) and module_name.partition(".")[0] not in _SEALED:
            self._visit_contents(value)
            self._visit_attributes(value)

    def _visit_function(self, function: types.FunctionType) -> None:
        self._pending += vars(function).values()
        for cell in function.__closure__ or ():
            self._watch_attributes(_Variable(cell), ["value"])
        if is_library(function.__globals__.get("__name__")):
            return
        self._watch_attributes(function, ["__code__", "__defaults__", "__kwdefaults__", "__dict__"])
        used = _names_in(function.__code__)
        if not _REFLECTION.isdisjoint(used.globals - function.__globals__.keys()):
            self._refuse(f"{function.__qualname__} uses one of {', '.join(sorted(_REFLECTION))}")
        self.names |= used.words
        self._watch_entries(function.__globals__, used.globals)
        package = function.__globals__.get("__package__") or ""
        for name in used.imports:  # a relative import may start from any package around the function
            parents = [package.rsplit(".", level)[0] for level in range(package.count(".") + 1)]
            candidates = [name, name.partition(".")[0], *(f"{p}.{name}".rstrip(".") for p in parents)]
            self._pending += map(sys.modules.get, candidates)

    def _visit_contents(self, value: Any) -> None:
        if isinstance(value, dict | types.MappingProxyType):
            self.mappings.append(value)
            self._pending += [*value.keys(), *value.values()]
        elif isinstance(value, list | set | deque):
            self.collections.append(value)
            self._pending += value
        elif isinstance(value, tuple | frozenset):
            self._pending += value
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.arrays.append(value)
        elif isinstance(value, _UNWATCHABLE):
            self._refuse(f"it can reach a {type(value).__name__}, whose changes cannot be seen")
        elif isinstance(value, weakref.ref):
            self._pending.append(value())
        elif isinstance(value, types.BuiltinMethodType | types.MethodWrapperType):
            self._pending.append(None if isinstance(value.__self__, types.ModuleType) else value.__self__)
        elif isinstance(value, _MEMOISED) and not is_library(value.__module__):
            self.memoised.append(value)

    def _visit_attributes(self, value: Any) -> None:
        kind = type(value)
        if isinstance(value, types.MethodType):
            self._pending += [value.__func__, value.__self__]
            return
        self._pending.append(kind)
        self._watch_attributes(value, _slots_of(kind))
        if isinstance(value, Mapping) and is_library(kind.__module__):  # a network has hundreds of these
            self._pending.append(getattr(value, "__dict__", None) or None)
        elif type(getattr(value, "__dict__", None)) is dict:
            self._watch_attributes(value, ["__dict__", "__class__"])

    def _search_modules(self) -> None:
        """A module can be handed from function to function, so any name may be looked up in any of them."""
        for module, searched in self._modules:
            names, namespace = self.names - searched, vars(module)
            searched |= names
            if is_library(namespace.get("__name__")):
                names &= namespace.keys()  # what such a module imports lazily is no change of state
            self._watch_entries(namespace, [name for name in names if not name.startswith("__")])

    def _search_tensors(self) -> None:
        """Parameters carry many settings for optimizers. Only those that some code names are watched."""
        for tensor, unwatched in self._annotated:
            self._watch_attributes(tensor, unwatched & self.names)
            unwatched -= self.names

    def _watch_attributes(self, owner: object, names: Iterable[str]) -> None:
        for name in names:
            self.attributes.append((owner, name))
            self._pending.append(getattr(owner, name, None))

    def _watch_entries(self, namespace: dict[str, Any], names: Iterable[str]) -> None:
        for name in names:
            self.entries.append((namespace, name))
            self._pending.append(namespace.get(name))


class _Variable:
    """A closure cell whose emptiness looks like that of any attribute."""

    def __init__(self, cell: types.CellType) -> None:
        self.cell = cell

    @property
    def value(self) -> Any:
        try:
            return self.cell.cell_contents
        except ValueError:
            raise AttributeError("value") from None

    @value.setter
    def value(self, value: Any) -> None:
        self.cell.cell_contents = value

    @value.deleter
    def value(self) -> None:
        del self.cell.cell_contents


class _Names(NamedTuple):
    globals: set[str]
    imports: set[str]
    words: set[str]


@functools.lru_cache(4096)
def _names_in(code: types.CodeType) -> _Names:
    names = _Names(set(), set(), {*code.co_names, *(c for c in code.co_consts if isinstance(c, str))})
    for instruction in dis.get_instructions(code):
        if instruction.opname.endswith(("_GLOBAL", "_GLOBALS", "LOAD_NAME")):
            if instruction.argval.isidentifier():  # or it is what pytest adds to explain an `assert`
                names.globals.add(instruction.argval)
        elif instruction.opname == "IMPORT_NAME":
            names.imports.add(instruction.argval)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            for outer, inner in zip(names, _names_in(constant)):
                outer |= inner
    return names


def _slots_of(kind: type) -> list[str]:
    """Besides `__slots__`, this finds the fields of `property`, `partial` and other built-in wrappers."""
    members = (item for base in kind.__mro__ for item in vars(base).items())
    return [name for name, member in members if type(member) is types.MemberDescriptorType]
