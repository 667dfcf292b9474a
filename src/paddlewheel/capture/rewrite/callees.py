"""Which functions are rewritten, and what is called in their place."""

from __future__ import annotations

import functools
import logging
import types
from collections.abc import Callable
from typing import Any

from paddlewheel.capture.rewrite import runtime, substitutes
from paddlewheel.capture.rewrite.source import rewritten_code
from paddlewheel.capture.rewrite.syntax import RUNTIME
from paddlewheel.capture.state import access, journal, native
from paddlewheel.capture.state.bytecode import is_rewritten
from paddlewheel.capture.state.libraries import Origin, origin_of
from paddlewheel.capture.state.locations import Variable, is_a, variables_of
from paddlewheel.capture.state.profiling import unprofiled
from paddlewheel.capture.structure import is_plain
from paddlewheel.tensor.context import context

ignored_modules: set[str] = set()
"""Their functions, and those of their submodules, keep their control flow as it is written."""


def converted(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` for use under a recorder: it, and all that it calls, may branch and loop on tensors."""

    def call(*args: Any, **kwargs: Any) -> Any:
        with context.using(rewriter=_callee):
            return substitutes.callee(function)(*args, **kwargs)

    return call


@unprofiled
def _callee(function: Any) -> Any:
    kind = type(function)
    if kind is types.FunctionType:
        return _function(function)
    if kind is types.MethodType and not native.is_compiled(function.__func__):
        if is_a(function.__self__, logging.Logger):  # it does nothing unless its level says so
            journal.query(level := function.__self__.getEffectiveLevel, level())
        return types.MethodType(_callee(function.__func__), function.__self__)
    if kind is functools.partial:
        journal.used(function)
        return functools.partial(substitutes.callee(function.func), *function.args, **function.keywords)
    if type(method := access.member(kind, "__call__")) is types.FunctionType:
        return types.MethodType(_function(method), function)
    if not journal.current.journals:
        return function
    return functools.partial(native.call if native.is_compiled(function) else _construct, function)


def _construct(kind: type, /, *args: Any, **kwargs: Any) -> Any:
    origin = origin_of(kind.__module__)
    if origin in (Origin.ENGINE, Origin.PURE) or (origin is Origin.API and is_plain((args, kwargs))):
        return kind(*args, **kwargs)
    access.member(kind, "__new__")
    instance = _callee(kind.__new__)(kind, *args, **kwargs)
    if is_a(instance, kind):
        access.invoke(access.member(type(instance), "__init__"), instance, *args, **kwargs)
    return instance


def _function(function: types.FunctionType) -> Callable[..., Any]:
    if is_rewritten(function.__code__):
        return function
    module = str(function.__globals__.get("__name__"))
    origin, is_watched = origin_of(module), bool(journal.current.journals)
    if origin is Origin.USER:
        access.read_function(function)
        is_ignored = any(f"{module}.".startswith(f"{name}.") for name in ignored_modules)
        as_written = is_ignored or getattr(function, "_not_to_static", False)
        return function if as_written and not is_watched else _rewritten(function, not as_written)
    if hasattr(function, "__wrapped__") and (wrapper := _around_rewritten(function)):
        return wrapper
    if not is_watched or origin in (Origin.ENGINE, Origin.EFFECTFUL):  # the profile hook refuses the latter
        return function
    if origin is Origin.PURE:
        return functools.partial(native.call_on_arrays, function) if native.is_numpy(function) else function
    return functools.partial(_call_api, function) if origin is Origin.API else _rewritten(function, False)


def _call_api(function: types.FunctionType, /, *args: Any, **kwargs: Any) -> Any:
    return _for_arguments(function, (args, kwargs))(*args, **kwargs)


@unprofiled
def _for_arguments(function: types.FunctionType, arguments: Any) -> types.FunctionType:
    return function if is_plain(arguments) else _rewritten(function, False)


def _rewritten(function: types.FunctionType, converts_control_flow: bool) -> types.FunctionType:
    code = rewritten_code(function, converts_control_flow)
    if code is None:
        return function
    return _rebuilt(function, code, {**variables_of(function), RUNTIME: types.CellType(runtime)})


def _around_rewritten(wrapper: Any) -> types.FunctionType | None:
    """A library's decorator, such as `no_grad`, stays as it is, but what it wraps may be the user's."""
    cells, wrapped = variables_of(wrapper), wrapper.__wrapped__
    holders = [name for name, cell in cells.items() if Variable.of(cell).holds(wrapped)]
    if not holders:
        return None
    inner = _callee(journal.read(Variable.of(cells[holders[0]])))
    return _rebuilt(wrapper, wrapper.__code__, cells | dict.fromkeys(holders, types.CellType(inner)))


def _rebuilt(
    function: types.FunctionType, code: types.CodeType, cells: dict[str, types.CellType]
) -> types.FunctionType:
    """Other code over the same globals, closure and defaults."""
    closure = tuple(cells[name] for name in code.co_freevars)
    rebuilt = types.FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    rebuilt.__kwdefaults__ = function.__kwdefaults__
    return rebuilt
