"""Which functions are rewritten, and what is called instead of each kind of callable."""

from __future__ import annotations

import functools
import logging
import types
from collections.abc import Callable
from typing import Any

from paddlewheel.capture.classify import is_plain_data
from paddlewheel.capture.rewrite import overloads
from paddlewheel.capture.rewrite.overloads.comprehensions import item_by_item
from paddlewheel.capture.rewrite.passes.syntax import OVERLOADS
from paddlewheel.capture.rewrite.source import rewritten_code
from paddlewheel.capture.state import access, journal, native
from paddlewheel.capture.state.bytecode import is_rewritten
from paddlewheel.capture.state.libraries import Origin, origin_of
from paddlewheel.capture.state.locations import Cell, closure_cells, is_a
from paddlewheel.capture.state.profile_hook import without_hook
from paddlewheel.tensor.context import context

ignored_modules: set[str] = set()
"""Their functions, and those of their submodules, keep their control flow as it is written."""


def converted(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` for use under a recorder: it, and all that it calls, may branch and loop on tensors."""

    def call(*args: Any, **kwargs: Any) -> Any:
        with context.using(rewriter=_callee):
            return overloads.callee(function)(*args, **kwargs)

    return call


@without_hook
def _callee(function: Any) -> Any:
    """What to call instead of `function`. It is `context.rewriter` while a converted function runs."""
    kind = type(function)
    if kind is types.FunctionType:
        return _python_callee(function)
    if kind is types.MethodType and not native.is_native(function.__func__):
        if is_a(function.__self__, logging.Logger):  # it does nothing unless its level says so
            journal.query(level := function.__self__.getEffectiveLevel, level())
        return types.MethodType(_callee(function.__func__), function.__self__)
    if kind is functools.partial:
        journal.escape(function)
        return functools.partial(overloads.callee(function.func), *function.args, **function.keywords)
    if type(method := access.mro_lookup(kind, "__call__")) is types.FunctionType:
        return types.MethodType(_python_callee(method), function)
    if not journal.current.journals:
        return function
    return functools.partial(native.call if native.is_native(function) else _construct, function)


def _construct(kind: type, /, *args: Any, **kwargs: Any) -> Any:
    """Instantiate a class step by step, so that its `__new__` and `__init__` report their accesses."""
    origin = origin_of(kind.__module__)
    if origin in (Origin.ENGINE, Origin.PURE) or (origin is Origin.API and is_plain_data((args, kwargs))):
        return kind(*args, **kwargs)
    access.mro_lookup(kind, "__new__")
    instance = _callee(kind.__new__)(kind, *args, **kwargs)
    if is_a(instance, kind):
        access.call_method(access.mro_lookup(type(instance), "__init__"), instance, *args, **kwargs)
    return instance


def _python_callee(function: types.FunctionType) -> Callable[..., Any]:
    if is_rewritten(function.__code__):
        return function
    if function is item_by_item:
        return _rewritten(function, True)
    module = str(function.__globals__.get("__name__"))
    origin, is_journaling = origin_of(module), bool(journal.current.journals)
    if origin is Origin.USER:
        access.read_function(function)
        as_written = any(f"{module}.".startswith(f"{name}.") for name in ignored_modules)
        return function if as_written and not is_journaling else _rewritten(function, not as_written)
    if hasattr(function, "__wrapped__") and (wrapper := _rewrapped(function)):
        return wrapper
    # The profile hook sees a call of an effectful function, and makes it a graph break.
    if not is_journaling or origin in (Origin.ENGINE, Origin.EFFECTFUL):
        return function
    if origin is Origin.PURE:
        return functools.partial(native.call_on_arrays, function) if native.is_numpy(function) else function
    return functools.partial(_call_api, function) if origin is Origin.API else _rewritten(function, False)


def _call_api(function: types.FunctionType, /, *args: Any, **kwargs: Any) -> Any:
    return _for_arguments(function, (args, kwargs))(*args, **kwargs)


@without_hook
def _for_arguments(function: types.FunctionType, arguments: Any) -> types.FunctionType:
    """A function of Paddle's API has to report its accesses only if it gets more than plain data."""
    return function if is_plain_data(arguments) else _rewritten(function, False)


def _rewritten(function: types.FunctionType, converts_control_flow: bool) -> types.FunctionType:
    code = rewritten_code(function, converts_control_flow)
    if code is None:
        return function
    return _rebuilt(function, code, {**closure_cells(function), OVERLOADS: types.CellType(overloads)})


def _rewrapped(wrapper: Any) -> types.FunctionType | None:
    """Copy a library's wrapper, such as that of `no_grad`, so that it calls the rewritten inner function.

    Returns None if the wrapper's closure does not hold that function.
    """
    cells, wrapped = closure_cells(wrapper), wrapper.__wrapped__
    holders = [name for name, cell in cells.items() if Cell.of(cell).holds(wrapped)]
    if not holders:
        return None
    inner = _callee(journal.read(Cell.of(cells[holders[0]])))
    return _rebuilt(wrapper, wrapper.__code__, cells | dict.fromkeys(holders, types.CellType(inner)))


def _rebuilt(
    function: types.FunctionType, code: types.CodeType, cells: dict[str, types.CellType]
) -> types.FunctionType:
    """A function with this code and these cells, and the globals and defaults of `function`."""
    closure = tuple(cells[name] for name in code.co_freevars)
    rebuilt = types.FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    rebuilt.__kwdefaults__ = function.__kwdefaults__
    return rebuilt
