"""What a function's bytecode tells without running it."""

from __future__ import annotations

import dis
import functools
import types
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any

REWRITTEN = "rewritten by to_static"
"""The marker of a code object that reports its own accesses, which has it as its last constant."""


def is_rewritten(code: types.CodeType) -> bool:
    return bool(code.co_consts) and code.co_consts[-1] is REWRITTEN


@dataclass
class CodeSummary:
    """What a code object names and stores, together with the functions inside it."""

    names: set[str] = field(default_factory=set)
    globals: set[str] = field(default_factory=set)
    stored_globals: set[str] = field(default_factory=set)
    stored_cells: set[str] = field(default_factory=set)
    stored_attributes: set[tuple[str | None, str]] = field(default_factory=set)
    """Pairs of a parameter and its attribute's name. The parameter is None if the owner could be any object.
    """
    stores_items: bool = False
    has_handlers: bool = False

    def note_store(self, target: str, name: str, parameter: str | None) -> None:
        if target == "GLOBAL":
            self.stored_globals.add(name)
        elif target == "DEREF":
            self.stored_cells.add(name)
        elif target == "ATTR":
            self.stored_attributes.add((parameter, name))
        self.stores_items |= target in ("SUBSCR", "SLICE")


def _operands(instruction: dis.Instruction) -> tuple[Any, ...]:
    """Newer Pythons join two loads or stores in one instruction."""
    return instruction.argval if type(instruction.argval) is tuple else (instruction.argval,)


@functools.lru_cache(4096)
def summary_of(code: types.CodeType) -> CodeSummary:
    """Scan the bytecode of `code` and of the functions inside it."""
    summary, codes = CodeSummary(), [code]
    for inner in codes:
        codes += [constant for constant in inner.co_consts if type(constant) is types.CodeType]
        constants = chain(
            inner.co_consts, *(keywords for keywords in inner.co_consts if type(keywords) is tuple)
        )
        summary.names.update(inner.co_names, (text for text in constants if type(text) is str))
        instructions = list(dis.get_instructions(inner))
        parameters = set(code.co_varnames[: code.co_argcount] if inner is code else ())
        parameters -= {
            name
            for instruction in instructions
            if "STORE_FAST" in instruction.opname
            for name in _operands(instruction)
        }
        for before, instruction in pairwise(instructions):
            verb, _, target = instruction.opname.partition("_")
            if target in ("GLOBAL", "NAME"):
                summary.globals.add(instruction.argval)
            if verb in ("STORE", "DELETE"):
                owner = _operands(before)[-1] if before.opname.startswith("LOAD_FAST") else None
                summary.note_store(target, instruction.argval, owner if owner in parameters else None)
            summary.stores_items |= instruction.opname == "BINARY_OP" and instruction.argrepr.endswith("=")
            summary.has_handlers |= instruction.opname == "PUSH_EXC_INFO"
    summary.stored_cells &= set(code.co_freevars)
    return summary
