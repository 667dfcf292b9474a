"""From functions in LLVM IR to callable machine code, through a cache of object files on disk.

An object file is named after its IR. A function with a recipe also has a note in the cache, which is named
after the recipe and holds the object's name, so that a later process need not write the IR to find it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import llvmlite.binding as llvm

from paddlewheel.backend.common import cache as disk
from paddlewheel.backend.common.builder import Index
from paddlewheel.backend.cpu.builder import Builder
from paddlewheel.backend.cpu.codegen import compile_object, new_machine, on_all_cores
from paddlewheel.backend.cpu.target import Target, host
from paddlewheel.support.forks import ForkSafeLock

_PLACEHOLDER = "unnamed_kernel"

_lock = ForkSafeLock(delays_forks=True)  # a child must not inherit LLVM in the middle of its work
_addresses: dict[str, int] = {}


class Function(NamedTuple):
    """A function that may not have to be written."""

    name: str
    write: Callable[[str], str]
    """Gives the IR of a module that defines the function under the given name."""
    recipe: str | None = None
    """See `common/recipe.py`."""


def load(name: str, builder: Builder, result: Index) -> int:
    """The address of the builder's function, which returns `result`."""
    return load_all([Function(name, lambda symbol: builder.module(symbol, result))], builder.target)[0]


def load_all(functions: Sequence[Function], target: Target) -> list[int]:
    """The address of each function. Those that the cache lacks are compiled side by side."""
    batch = _Batch(target)
    symbols = [batch.add(function) for function in functions]
    with _lock:
        batch.compile()
        batch.link()
    return [_addresses[symbol] for symbol in symbols]


class _Batch:
    """Functions on their way from IR to object files to addresses, by their symbols."""

    def __init__(self, target: Target) -> None:
        self._target, self._compiler = target, repr((target, llvm.llvm_version_info))
        self._texts: dict[str, str] = {}
        self._objects: dict[str, bytes] = {}

    def add(self, function: Function) -> str:
        """Find the function's machine code, or else write its IR. Gives its symbol."""
        note = function.recipe and disk.symbol_for("recipe", function.recipe, self._compiler)
        noted = (disk.read(note) or b"").decode() if note else ""
        if noted and self._find(noted):
            return noted
        text = function.write(_PLACEHOLDER)
        symbol = disk.symbol_for(function.name, text, self._compiler)
        if not self._find(symbol):
            self._texts[symbol] = text.replace(_PLACEHOLDER, symbol, 1)
        if note and not noted:
            disk.write(note, symbol.encode())
        return symbol

    def _find(self, symbol: str) -> bool:
        if symbol in _addresses or symbol in self._objects or symbol in self._texts:
            return True
        if code := disk.read(symbol):
            self._objects[symbol] = code
        return bool(code)

    def compile(self) -> None:
        """The longest go first, so that the threads finish together."""

        def compile_one(symbol: str) -> None:
            self._objects[symbol] = code = compile_object(self._texts[symbol], self._target)
            disk.write(symbol, code)

        if missing := self._texts.keys() - _addresses.keys():  # another thread may have been quicker
            on_all_cores(compile_one, sorted(missing, key=lambda symbol: -len(self._texts[symbol])))

    def link(self) -> None:
        new = [symbol for symbol in self._objects if symbol not in _addresses]
        if new:
            engine = _engine()
            for symbol in new:
                engine.add_object_file(llvm.ObjectFileRef.from_data(self._objects[symbol]))
            engine.finalize_object()
            _addresses.update({symbol: engine.get_function_address(symbol) for symbol in new})


@cache
def _engine() -> llvm.ExecutionEngine:
    machine = new_machine(host())
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
