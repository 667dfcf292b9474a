"""From a function to its syntax tree, and from the rewritten tree to code."""

from __future__ import annotations
import __future__

import ast
import copy
import dis
import functools
import inspect
import linecache
import logging
import types
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from paddlewheel.capture.rewrite.passes.instrumentation import Instrumenter
from paddlewheel.capture.rewrite.passes.outlining import outline_control_flow
from paddlewheel.capture.rewrite.passes.syntax import (
    DEFINITIONS,
    OVERLOADS,
    PREFIX,
    at_line_of,
    bound_names,
    definition,
    in_scope,
    parameters,
)
from paddlewheel.capture.state.bytecode import REWRITTEN

logger = logging.getLogger("paddle.jit.functions")
code_logger = logging.getLogger("paddle.jit.code")

_ASYNCHRONOUS = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_COMPREHENSIONS = {"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"}
_BARE_NAME_BINDERS = (ast.NamedExpr, ast.alias, ast.pattern, ast.ExceptHandler, *DEFINITIONS)
"""These can bind only a bare name, which cannot be rewritten into a store through `OuterVariable`."""
_FRAME_READERS = {"locals", "vars", "dir", "eval", "exec"}


class _Definition(NamedTuple):
    node: ast.FunctionDef | ast.Lambda
    class_name: str
    """The class around the function, which decides how private names are mangled."""


def rewritten_code(function: types.FunctionType, converts_control_flow: bool) -> types.CodeType | None:
    """Code that reports its accesses, and if asked to may branch on tensors. None if there is no source."""
    return _rewritten_code(function.__code__, _file_of(function), converts_control_flow)


def rewritten_text(function: types.FunctionType) -> str | None:
    """The source of what `rewritten_code` gives."""
    found = _find(function.__code__, _file_of(function))
    return found and ast.unparse(_rewritten_tree(function.__code__, found, True))


def _file_of(function: types.FunctionType) -> str:
    filename = function.__code__.co_filename
    if filename.startswith("<frozen "):  # `os` and a few other modules are built into the interpreter
        return function.__globals__.get("__file__", filename)
    linecache.lazycache(filename, function.__globals__)
    return filename


@functools.lru_cache(4096)
def _rewritten_code(code: types.CodeType, file: str, converts_control_flow: bool) -> types.CodeType | None:
    """`file` is part of the key, since equal code can come from different files."""
    found = _find(code, file)
    if converts_control_flow:
        logger.debug("%s %s of %s", "rewrote" if found else "could not rewrite", code.co_qualname, file)
    if found is None:
        return None
    tree = _rewritten_tree(code, found, converts_control_flow)
    if converts_control_flow and code_logger.isEnabledFor(logging.DEBUG):
        code_logger.debug("%s", ast.unparse(tree))
    return _marked(code, _compiled(tree, found.class_name, code))


def _rewritten_tree(code: types.CodeType, found: _Definition, converts_control_flow: bool) -> ast.FunctionDef:
    function = _as_function(found.node)
    converts_control_flow &= not code.co_flags & inspect.CO_GENERATOR and not _jumps_in_finally(function)
    parameter_names = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    positional = [*function.args.posonlyargs, *function.args.args]
    receiver = positional[0].arg if "__class__" in code.co_freevars and positional else None
    local_names = parameter_names | bound_names(function.body) - _declared_outer(function)
    instrumenter = Instrumenter(local_names, receiver, "callee" if converts_control_flow else "plain_callee")
    body = instrumenter.generic_visit(ast.Module(function.body, [])).body  # type: ignore[attr-defined]
    function.body = outline_control_flow(body, parameter_names) if converts_control_flow else body
    return ast.fix_missing_locations(function)


def _find(code: types.CodeType, file: str) -> _Definition | None:
    """The definition that compiles to `code`. Lambdas can share a line, and a file can change on disk."""
    if code.co_flags & _ASYNCHRONOUS:
        return None
    has_test_asserts = "@pytest_ar" in _global_names(code)  # pytest compiled something else than the source
    for found in _definitions("".join(linecache.getlines(file))).get(code.co_firstlineno, ()):
        if getattr(found.node, "name", "<lambda>") != code.co_name or not _can_rewrite(found.node):
            continue
        if has_test_asserts or _instructions(
            _compiled(_as_function(found.node), found.class_name, code)
        ) == _instructions(code):
            return found
    return None


def _can_rewrite(function: ast.FunctionDef | ast.Lambda) -> bool:
    """False if the function looks at its own frame, or binds an outer variable that must be a bare name."""
    outer = _declared_outer(function)
    for node in in_scope(ast.iter_child_nodes(function)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in _FRAME_READERS:
            if node.func.id in ("eval", "exec") or not node.args:
                return False
        elif isinstance(node, _BARE_NAME_BINDERS) and bound_names([node]) & outer:
            return False
    return True


def _declared_outer(function: ast.FunctionDef | ast.Lambda) -> set[str]:
    """The names in the function's `global` and `nonlocal` statements."""
    nodes = in_scope(ast.iter_child_nodes(function))
    return {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}


def _jumps_in_finally(function: ast.FunctionDef) -> bool:
    """A jump out of a `finally` cancels an exception, which a flag instead of the jump would not."""
    clauses = (in_scope(getattr(node, "finalbody", ())) for node in in_scope(function.body))
    return any(isinstance(x, ast.Return | ast.Break | ast.Continue) for clause in clauses for x in clause)


@functools.lru_cache(32)
def _definitions(source: str) -> dict[int, list[_Definition]]:
    """The functions and lambdas of a file, by their first line."""
    found = defaultdict(list)
    try:
        with warnings.catch_warnings(action="ignore"):  # they were given at import
            pending: list[tuple[ast.AST, str]] = [(ast.parse(source), "_")]
    except SyntaxError:
        return {}
    while pending:
        node, class_name = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            first = getattr(node, "decorator_list", None) or [node]
            found[first[0].lineno].append(_Definition(node, class_name))
        class_name = node.name if isinstance(node, ast.ClassDef) else class_name
        pending += [(child, class_name) for child in ast.iter_child_nodes(node)]
    return found


def _as_function(node: ast.FunctionDef | ast.Lambda) -> ast.FunctionDef:
    """A copy to rewrite. Defaults and decorators have had their effect already."""
    node = copy.deepcopy(node)
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    body = node.body if isinstance(node.body, list) else at_line_of([ast.Return(node.body)], node)
    return ast.copy_location(definition(getattr(node, "name", "anonymous"), node.args, body), node)


def _compiled(function: ast.FunctionDef, class_name: str, like: types.CodeType) -> types.CodeType:
    """Compile `function` inside a class and a function, to get the name mangling and closure of `like`."""
    function = copy.copy(function)
    function.name = f"{PREFIX}function"  # or a recursive call would find this name, not the global one
    module: Any = ast.parse(f"class {class_name}: pass")
    module.body[0].body = [definition("scope", parameters([*like.co_freevars, OVERLOADS]), [function])]
    flags = like.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings(action="ignore"):
        code = compile(ast.fix_missing_locations(module), like.co_filename, "exec", flags, dont_inherit=True)
    for _ in ("class", "scope", "function"):
        code = next(_inner_codes(code))
    return code


def _inner_codes(code: types.CodeType) -> Iterator[types.CodeType]:
    return (constant for constant in code.co_consts if isinstance(constant, types.CodeType))


def _global_names(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(*map(_global_names, _inner_codes(code)))


def _instructions(code: types.CodeType) -> list[object]:
    """The instructions of `code` for a comparison, without what depends on the module around it."""
    instructions: list[object] = [code.co_varnames]
    for instruction in dis.get_instructions(code):
        if isinstance(instruction.argval, types.CodeType):
            instructions.append(
                _instructions(instruction.argval)
                if instruction.argval.co_flags & inspect.CO_NEWLOCALS
                else None
            )
        elif instruction.opname not in ("PUSH_NULL", "EXTENDED_ARG", "NOP"):
            instructions.append(
                (
                    instruction.opname.replace("METHOD", "ATTR"),
                    instruction.opcode in dis.hasjrel or instruction.argval,
                )
            )
    return instructions


def _marked(original: types.CodeType, code: types.CodeType) -> types.CodeType:
    """Mark each rewritten code object, and name it after the user's function, for tracebacks."""
    is_generated = any(name.startswith(PREFIX) for name in (code.co_name, *code.co_varnames[:1]))
    if not is_generated and code.co_name not in _COMPREHENSIONS:
        return code
    constants = [_marked(original, c) if isinstance(c, types.CodeType) else c for c in code.co_consts]
    return code.replace(
        co_name=original.co_name, co_qualname=original.co_qualname, co_consts=(*constants, REWRITTEN)
    )
