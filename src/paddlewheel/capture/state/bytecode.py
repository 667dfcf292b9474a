"""What a function's bytecode tells without running it."""

from __future__ import annotations

import dis
import functools
import types
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any

REWRITTEN = "rewritten by to_static"
"""The last constant of each code object that reports for itself."""


def is_rewritten(code: types.CodeType) -> bool:
    return bool(code.co_consts) and code.co_consts[-1] is REWRITTEN


@dataclass
class Summary:
    """What a code object names and stores, together with the functions inside it."""

    names: set[str] = field(default_factory=set)
    globals: set[str] = field(default_factory=set)
    stored_globals: set[str] = field(default_factory=set)
    stored_variables: set[str] = field(default_factory=set)
    stored_attributes: set[tuple[str | None, str]] = field(default_factory=set)
    """Each with the parameter that it belongs to, or None if that could be any object."""
    stores_items: bool = False

    def note_store(self, target: str, name: str, parameter: str | None) -> None:
        if target == "GLOBAL":
            self.stored_globals.add(name)
        elif target == "DEREF":
            self.stored_variables.add(name)
        elif target == "ATTR":
            self.stored_attributes.add((parameter, name))
        self.stores_items |= target in ("SUBSCR", "SLICE")


def _operands(step: dis.Instruction) -> tuple[Any, ...]:
    """Newer Pythons join two loads or stores in one instruction."""
    return step.argval if type(step.argval) is tuple else (step.argval,)


@functools.lru_cache(4096)
def summary_of(code: types.CodeType) -> Summary:
    summary, codes = Summary(), [code]
    for inner in codes:
        codes += [constant for constant in inner.co_consts if type(constant) is types.CodeType]
        constants = chain(
            inner.co_consts, *(keywords for keywords in inner.co_consts if type(keywords) is tuple)
        )
        summary.names.update(inner.co_names, (text for text in constants if type(text) is str))
        steps = list(dis.get_instructions(inner))
        parameters = set(code.co_varnames[: code.co_argcount] if inner is code else ())
        parameters -= {name for step in steps if "STORE_FAST" in step.opname for name in _operands(step)}
        for before, step in pairwise(steps):
            verb, _, target = step.opname.partition("_")
            if target in ("GLOBAL", "NAME"):
                summary.globals.add(step.argval)
            if verb in ("STORE", "DELETE"):
                owner = _operands(before)[-1] if before.opname.startswith("LOAD_FAST") else None
                summary.note_store(target, step.argval, owner if owner in parameters else None)
            summary.stores_items |= step.opname == "BINARY_OP" and step.argrepr.endswith("=")
    summary.stored_variables &= set(code.co_freevars)
    return summary
