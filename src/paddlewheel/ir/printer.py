"""The IR as text, which `recording/parser.py` reads back.

    (%0: float32[-1, 3], %1: float32[3, 2]) {
      %2: float32[-1, 2] = matmul(%0, %1, False, False)
      yield %2
    }

An unknown size is -1 in a type, and an expression over `size(%value, axis)` and `item(%value, index)` in an
attribute. An operation's regions follow it, indented. Those that are not its last arguments leave the word
`region` in their place.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from paddlewheel.ir.dims import Dim
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, Literal, Operation, Value

_DEEPEST_SIZE = 6  # written out in full, a deep network's sizes could be exponentially long


def format_block(block: Block, notes: Mapping[Any, str] | None = None, full_constants: bool = False) -> str:
    """One line per operation. `notes` adds a comment to an operation, or a name to an argument.

    A long constant is `[...]`, and cannot be read back, unless `full_constants` is set.
    """
    return "\n".join(_Printer(notes or {}, full_constants).block(block, ""))


class _Printer:
    def __init__(self, notes: Mapping[Any, str], full_constants: bool) -> None:
        self.notes, self.full_constants = notes, full_constants
        self.numbers: dict[Value, int] = {}
        self.size_names: dict[Dim, str] = {}
        """For an expression that is the size of an earlier value in this block, that shorter spelling."""

    def block(self, block: Block, indent: str) -> Iterator[str]:
        outer, self.size_names = self.size_names, {}
        yield f"{indent}({', '.join(map(self.definition, block.arguments))}) {{"
        for operation in block.operations:
            yield from self.operation(operation, indent + "  ")
        yield f"{indent}  yield {', '.join(map(self.attribute, block.results))}".rstrip()
        yield f"{indent}}}"
        self.size_names = outer

    def operation(self, operation: Operation, indent: str) -> Iterator[str]:
        listed = list(operation.args)
        while listed and isinstance(listed[-1], Block):
            listed.pop()
        args = ", ".join(map(self.attribute, listed))
        results = ", ".join(map(self.definition, operation.results))
        note = f"  # {self.notes[operation]}" if operation in self.notes else ""
        yield f"{indent}{results}{' = ' if results else ''}{operation.op.name}({args}){note}"
        for region in operation.regions:
            yield from self.block(region, indent + "  ")

    def definition(self, value: Value) -> str:
        for axis, size in enumerate(value.shape):
            if isinstance(size, Dim) and not size.is_leaf:
                self.size_names.setdefault(size, f"size({self.attribute(value)}, {axis})")
        name = f" {self.notes[value]!r}" if value in self.notes else ""
        return f"{self.attribute(value)}{name}: {value.type.dtype.label}{list(value.shape)}"

    def attribute(self, arg: Any, depth: int = 0) -> str:
        if isinstance(arg, Value):
            return f"%{self.numbers.setdefault(arg, len(self.numbers))}"
        if isinstance(arg, Dim):
            return self.size_names.get(arg) or self.size(arg, depth)
        if isinstance(arg, Literal) and self.full_constants:
            return str(arg.array.tolist())
        if isinstance(arg, Block):
            return "region"
        if isinstance(arg, tuple):
            return f"[{', '.join(map(self.attribute, arg))}]"
        return (
            arg.label if isinstance(arg, DType) else repr(arg.item() if isinstance(arg, np.generic) else arg)
        )

    def size(self, dim: Dim, depth: int) -> str:
        if depth == _DEEPEST_SIZE:
            return "..."
        parts = [self.attribute(operand, depth + 1) for operand in dim.operands]
        if dim.function.isalpha():
            return f"{dim.function}({', '.join(parts)})"
        return f"({f' {dim.function} '.join(parts)})"
