"""Which functions are rewritten, and what is called in their place."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable
from typing import Any

from paddlewheel.capture.effects import profiled
from paddlewheel.capture.reach import is_library
from paddlewheel.capture.rewrite import runtime
from paddlewheel.capture.rewrite.source import rewritten_code
from paddlewheel.capture.rewrite.substitutes import substitute_for
from paddlewheel.capture.rewrite.syntax import RUNTIME
from paddlewheel.core.context import context

ignored_modules: set[str] = set()
"""Their functions, and those of their submodules, are called as they are."""


def converted(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` for use under a recorder: it, and all that it calls, may branch and loop on tensors."""

    def call(*args: Any, **kwargs: Any) -> Any:
        with context.using(rewriter=_callee):
            return _callee(function)(*args, **kwargs)

    return call


def _callee(function: Any) -> Any:
    kind = type(function)
    if (substitute := substitute_for(function)) is not None:
        return substitute
    if kind is types.FunctionType:
        return _function(function)
    if kind is types.MethodType:
        return types.MethodType(_callee(function.__func__), function.__self__)
    if kind is functools.partial:
        return functools.partial(_callee(function.func), *function.args, **function.keywords)
    method = next((vars(base)["__call__"] for base in kind.__mro__ if "__call__" in vars(base)), None)
    if type(method) is types.FunctionType:
        return types.MethodType(_function(method), function)
    return function


def _function(function: types.FunctionType) -> types.FunctionType:
    module = str(function.__globals__.get("__name__"))
    if getattr(function, "_not_to_static", False):
        return function
    if is_library(module):
        return _around_rewritten(function) if hasattr(function, "__wrapped__") else function
    if any(f"{module}.".startswith(f"{name}.") for name in ignored_modules):
        return function
    with profiled(None):  # reading the source is no effect of the traced function
        code = rewritten_code(function)
    if code is None:
        return function
    return _rebuilt(function, code, {**_cells(function), RUNTIME: types.CellType(runtime)})


def _around_rewritten(wrapper: Any) -> types.FunctionType:
    """A library's decorator, such as `no_grad`, stays as it is, but what it wraps may be the user's."""
    cells, wrapped = _cells(wrapper), wrapper.__wrapped__
    inner = _callee(wrapped)
    if inner is wrapped:
        return wrapper
    holders = [name for name, cell in cells.items() if _holds(cell, wrapped)]
    return _rebuilt(wrapper, wrapper.__code__, cells | dict.fromkeys(holders, types.CellType(inner)))


def _holds(cell: types.CellType, value: object) -> bool:
    try:
        return cell.cell_contents is value
    except ValueError:
        return False


def _cells(function: types.FunctionType) -> dict[str, types.CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or ()))


def _rebuilt(
    function: types.FunctionType, code: types.CodeType, cells: dict[str, types.CellType]
) -> types.FunctionType:
    """Other code over the same globals, closure and defaults."""
    closure = tuple(cells[name] for name in code.co_freevars)
    rebuilt = types.FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    rebuilt.__kwdefaults__ = function.__kwdefaults__
    return rebuilt
