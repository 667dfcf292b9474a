"""A kernel's recipe: text that determines its code in any process, and is far quicker to make than that code.

It is the launch's specialisation and a fingerprint of this package's source. A kernel that depends on
anything else, such as a scalar form that a user defined, has no recipe.
"""

from __future__ import annotations

import dataclasses
import enum
import hashlib
import marshal
import os
import sys
from collections.abc import Iterator
from functools import cache
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

import paddlewheel
from paddlewheel.backend.common.launch import Constexpr
from paddlewheel.ir.op import Op

_ROOT = os.path.dirname(paddlewheel.__file__) + os.sep
_SOURCE_FOLDERS = tuple(_ROOT + name + os.sep for name in ("backend", "ir", "ops"))  # of all that kernels use
_LITERALS = {type(None), bool, int, Constexpr, str}
_CLOCK_SLACK = 2.0  # seconds; some file systems keep times that coarsely


class _Foreign(Exception):
    """The package's source does not determine what this value does."""


def recipe_of(specialisation: object) -> str | None:
    """The recipe for a launch's specialisation, if it has one."""
    if (fingerprint := source_fingerprint()) is None:
        return None
    try:
        return repr((fingerprint, sys.version, np.__version__, _describe(specialisation)))
    except (_Foreign, RecursionError):  # a closure may hold itself
        return None


def _describe(value: Any) -> object:
    """`value` as nested tuples of literals."""
    kind = type(value)
    if kind in _LITERALS:
        return value
    if isinstance(value, tuple):
        return tuple([item if type(item) in _LITERALS else _describe(item) for item in value])
    if value is int:
        return ("run time",)
    if kind is float or kind is np.ndarray or isinstance(value, np.number):
        array = np.asarray(value)
        if not array.dtype.hasobject:
            return kind.__name__, array.dtype.str, array.shape, array.tobytes()
    if kind is FunctionType and value.__code__.co_filename.startswith(_SOURCE_FOLDERS):
        captured = tuple(cell.cell_contents for cell in value.__closure__ or ())
        defaults = value.__defaults__, tuple((value.__kwdefaults__ or {}).items())
        return _code_digest(value), _describe(captured), _describe(defaults)
    if kind is BuiltinFunctionType and value.__module__ == "_operator":
        return value.__module__, value.__name__
    if kind is type:
        return _own_name(value)
    if isinstance(value, enum.Enum):
        return _own_name(kind), value.name
    if isinstance(value, Op):
        return _own_name(kind), value.name, _describe(value.scalar_form)
    if dataclasses.is_dataclass(kind):
        return _own_name(kind), *(_describe(getattr(value, field.name)) for field in dataclasses.fields(kind))
    raise _Foreign


def _own_name(kind: type) -> tuple[str, str]:
    if not kind.__module__.startswith("paddlewheel."):
        raise _Foreign
    return kind.__module__, kind.__qualname__


@cache
def _code_digest(function: FunctionType) -> bytes:
    """Names do not tell lambdas apart. Later versions of marshal's format vary with reference counts."""
    return hashlib.sha256(marshal.dumps(function.__code__, 2)).digest()


@cache
def source_fingerprint() -> str | None:
    """A hash of the package's source. None in a frozen program, or if a file changed since the import."""
    if not __file__.endswith(".py") or not os.path.isfile(__file__):
        return None
    digest = hashlib.sha256()
    try:
        for path in (path for folder in _SOURCE_FOLDERS for path in _sources(folder)):
            with open(path, "rb", buffering=0) as file:
                digest.update(os.fsencode(path) + b"\0" + file.readall() + b"\0")
                status = os.fstat(file.fileno())
            if max(status.st_mtime, status.st_ctime) > paddlewheel.IMPORTED_AT - _CLOCK_SLACK:
                return None
    except OSError:
        return None
    return digest.hexdigest()


def _sources(folder: str) -> Iterator[str]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.endswith(".py"):
            yield entry.path
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry.path)
