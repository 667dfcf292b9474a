"""Tracking Python code that was not rewritten, and so reports nothing, through the profile hook.

That is a function without source, or one that Python calls by itself, such as `__len__`. All that its
bytecode names is taken to be read, and to be written if the code has such a store.
"""

from __future__ import annotations

import builtins
import functools
import inspect
import types
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from paddlewheel.capture.classify import is_constant, is_plain_data
from paddlewheel.capture.state import access, native
from paddlewheel.capture.state.bytecode import is_rewritten, summary_of
from paddlewheel.capture.state.journal import (
    Journal,
    current,
    escape,
    is_preexisting,
    mark_preexisting,
    read,
    require_plain_sizes,
    side_effect,
    write,
)
from paddlewheel.capture.state.libraries import Origin, origin_of
from paddlewheel.capture.state.locations import (
    ABSENT,
    CONTAINERS,
    Attribute,
    Cell,
    ClassAttribute,
    Contents,
    DictEntry,
    is_a,
)
from paddlewheel.capture.state.profile_hook import using_hook
from paddlewheel.ir.dtypes import set_default_float
from paddlewheel.recording.recorder import Recorder
from paddlewheel.support.forks import collector_paused
from paddlewheel.tensor.context import context
from paddlewheel.tensor.generator import Generator
from paddlewheel.tensor.tensor import Tensor

_EXEMPT_MODULES = {"importlib._bootstrap", "warnings", "_py_warnings", Recorder.__module__}
"""What these modules call is not tracked: a graph need not repeat it, and an abort must not cut it short."""
_USE_GLOBAL_STATE = {
    id(inspect.unwrap(function).__code__)
    for function in (
        set_default_float,
        Generator.manual_seed,
        Generator.initial_seed,
        Generator.get_state,
        Generator.set_state,
        Generator.drawing_from,
    )
}
"""The engine's functions whose state is in no graph's key."""
_READS_BY_NAME = {"getattr", "hasattr", "vars", "__dict__", "__getattribute__", "attrgetter"}
_WRITES_BY_NAME = {"setattr", "delattr", "__setattr__", "__delattr__"}


@contextmanager
def journaling(journal: Journal) -> Iterator[None]:
    """Log what this thread does to Python's state in `journal`, and in those that are open already.

    The cycle collector waits meanwhile: its finalisers and callbacks are no part of the recorded code.
    """
    outer = current.journals
    current.journals, current.mro_cache = (*outer, journal), {}
    try:
        with collector_paused(), using_hook(_ProfileHook()):
            yield
    finally:
        current.journals, current.mro_cache = outer, {}


class _ProfileHook:
    """Reports calls that have side effects, and scans each new frame of code that was not rewritten."""

    def __init__(self) -> None:
        self._running: dict[types.FrameType, _FrameScan] = {}

    def __call__(self, frame: types.FrameType, event: str, argument: Any) -> None:
        if event == "call":
            origin = origin_of(frame.f_globals.get("__name__"))
            if origin is not Origin.ENGINE and origin is not Origin.PURE:
                self._enter(frame, origin)
            elif id(frame.f_code) in _USE_GLOBAL_STATE and _is_traced(frame):
                side_effect("it sets the default dtype, or seeds or saves the stream of random numbers")
        elif event == "c_call":
            if native.is_effectful(argument) and _is_traced(frame):
                side_effect(f"{native.EXTERNAL_EFFECT}: it calls {argument.__name__}")
        elif event == "return" and self._running:
            self._running.pop(frame, None)
            if frame.f_back in self._running:
                self._running[frame.f_back].follow([argument])

    def _enter(self, frame: types.FrameType, origin: Origin) -> None:
        if is_rewritten(frame.f_code):
            return
        if origin is Origin.EFFECTFUL:
            if _is_traced(frame):
                side_effect(f"{native.EXTERNAL_EFFECT}: it calls {frame.f_code.co_name}")
        elif (origin is Origin.USER or _has_preexisting_argument(frame)) and _is_traced(frame):
            self._running[frame] = _FrameScan(frame, origin is Origin.USER)


def _has_preexisting_argument(frame: types.FrameType) -> bool:
    code = frame.f_code
    arguments = map(frame.f_locals.get, code.co_varnames[: code.co_argcount])
    return any(
        is_preexisting(x) and not is_a(x, (type, types.FunctionType)) and not is_plain_data(x)
        for x in arguments
    )


def _is_traced(frame: types.FrameType | None) -> bool:
    """Whether `frame` runs for the recorded code, and not for an exempt module or outside a recording."""
    while frame is not None and not is_rewritten(frame.f_code):
        module = str(frame.f_globals.get("__name__"))
        if module in _EXEMPT_MODULES:
            return False
        frame = None if module.startswith("paddlewheel.capture") else frame.f_back
    return context.recorder is not None


class _FrameScan:
    """Reports every read and write that one call could make, going by the names in its bytecode."""

    def __init__(self, frame: types.FrameType, is_user_code: bool) -> None:
        code, variables = frame.f_code, dict(frame.f_locals)
        self._variables = variables
        self._summary, self._is_user_code = summary_of(code), is_user_code
        self._names = self._summary.names | {x for x in variables.values() if type(x) is str}
        self._seen: dict[int, Any] = {}
        receiver = variables.get(code.co_varnames[0]) if code.co_argcount else None
        # The `__init__` of a frozen dataclass uses `__setattr__`, but only on the new object.
        is_constructor = code.co_name == "__init__" and not is_preexisting(receiver)
        self._stores_by_name = not is_constructor and not _WRITES_BY_NAME.isdisjoint(self._summary.names)
        # This marks the method's cells as pre-existing, so it comes before `_read_closure`.
        method = access.mro_lookup(type(receiver), code.co_name)
        if is_user_code:
            self._read_closure([variables.get(name, ABSENT) for name in code.co_freevars])
            self._read_globals(mark_preexisting(frame.f_globals))
            if "type" in self._summary.globals or self._summary.has_handlers:
                require_plain_sizes(f"{code.co_name} is not rewritten, and uses `type` or handles exceptions")
        self.follow([method, *variables.values()])
        if self._summary.stored_cells:
            side_effect(f"it changes Python state: `{min(self._summary.stored_cells)}`")

    def _read_closure(self, values: list[Any]) -> None:
        """A frame shows its closure's values but not the cells, so read every known cell that has one."""
        preexisting = (
            [x for journal in current.journals for x in journal.preexisting.values()] if values else []
        )
        for location in [Cell.of(cell) for cell in preexisting if type(cell) is types.CellType]:
            if any(location.holds(value) for value in values):
                read(location)

    def _read_globals(self, module_globals: dict[str, Any]) -> None:
        for name in self._summary.globals:
            value = read(DictEntry(module_globals, name))
            self.follow([vars(builtins).get(name) if value is ABSENT else value])
        for name in self._summary.stored_globals:
            write(DictEntry(module_globals, name))

    def follow(self, values: Iterable[Any]) -> None:
        """Visit `values`, and all that the code could reach from them."""
        pending = list(values)
        while pending:
            value = pending.pop()
            if id(value) not in self._seen and value is not ABSENT and not is_constant(value):
                self._seen[id(value)] = escape(value)
                pending += self._visit(value)

    def _visit(self, value: Any) -> Iterator[Any]:
        """Report what the code could do to `value`, and yield the objects that it could reach from there."""
        if origin_of(type(value).__module__) is Origin.ENGINE and not is_a(value, Tensor):
            return
        self._report_stores(value)
        if is_a(value, types.FunctionType):
            self._check_function(value)
        elif is_a(value, types.MethodType):
            yield from (value.__func__, value.__self__)
        elif is_a(value, functools.partial):
            yield from (value.func, value.args, value.keywords)
        elif is_a(value, (tuple, frozenset)):
            yield from value
        elif is_a(value, CONTAINERS) and not is_a(value, np.ndarray):
            yield from Contents(value).get()
        elif self._is_user_code and native.is_native(value):
            native.check_without_arguments(value)
        for name in self._names:
            if not name.startswith("__") or name == "__class__":
                found = access.getattr_static(value, name)
                is_method = is_a(found, types.MethodDescriptorType) and not is_a(value, (type, super))
                yield found.__get__(value) if is_method else found
        computes_names = not _READS_BY_NAME.isdisjoint(self._summary.names)
        if computes_names and is_preexisting(value) and not is_a(value, (type, types.FunctionType)):
            attributes = access.read_all_attributes(value)
            yield from () if is_a(value, types.ModuleType) else attributes

    def _check_function(self, function: types.FunctionType) -> None:
        origin = origin_of(function.__globals__.get("__name__"))
        if origin is Origin.USER:
            access.read_function(function)
        elif self._is_user_code and origin in (Origin.STATEFUL, Origin.EFFECTFUL):
            side_effect(f"code that has no source calls {function.__qualname__}, which depends on state")

    def _report_stores(self, value: Any) -> None:
        summary = self._summary
        mutators = [name for name in native.MUTATORS & summary.names if hasattr(type(value), name)]
        mutators += native.ARRAY_MUTATORS & summary.names if is_a(value, np.ndarray) else ()
        if is_a(value, CONTAINERS) and (summary.stores_items or mutators):
            write(Contents(value))
        if is_a(value, (type, types.ModuleType)) and origin_of(_module_name(value)) is not Origin.USER:
            return
        if is_a(value, (types.FunctionType, types.BuiltinFunctionType)):
            return
        attributes = access.instance_dict(value)
        if attributes is not None and self._stores_by_name:
            write(Contents(attributes))
        for parameter, name in summary.stored_attributes:
            if parameter is not None and self._variables.get(parameter) is not value:
                continue
            if is_a(value, type):
                write(ClassAttribute(value, name))
            elif is_a(value, Tensor) or is_a(
                access.mro_lookup(type(value), name), types.MemberDescriptorType
            ):
                write(Attribute(value, name))
            elif attributes is not None:
                write(DictEntry(attributes, name))


def _module_name(value: Any) -> str:
    return value.__module__ if is_a(value, type) else value.__name__
