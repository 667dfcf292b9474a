"""The IR as text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from paddlewheel.ir.dims import Dim
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, Operation, Value

_DEEPEST_SIZE = 6  # written out in full, a deep network's sizes could be exponentially long


def format_block(block: Block, notes: Mapping[Any, str] | None = None) -> str:
    """One line per operation. `notes` adds a comment to an operation, or a name to an argument."""
    return "\n".join(_Printer(notes or {}).block(block, ""))


class _Printer:
    def __init__(self, notes: Mapping[Any, str]) -> None:
        self.notes = notes
        self.numbers: dict[Value, int] = {}

    def block(self, block: Block, indent: str) -> Iterator[str]:
        yield f"{indent}({', '.join(map(self.definition, block.arguments))}) {{"
        for operation in block.operations:
            yield from self.operation(operation, indent + "  ")
        yield f"{indent}  yield {', '.join(map(self.attribute, block.results))}".rstrip()
        yield f"{indent}}}"

    def operation(self, operation: Operation, indent: str) -> Iterator[str]:
        args = ", ".join(self.attribute(arg) for arg in operation.args if not isinstance(arg, Block))
        results = ", ".join(map(self.definition, operation.results))
        note = f"  # {self.notes[operation]}" if operation in self.notes else ""
        yield f"{indent}{results}{' = ' if results else ''}{operation.op.name}({args}){note}"
        for region in operation.regions:
            yield from self.block(region, indent + "  ")

    def definition(self, value: Value) -> str:
        name = f" {self.notes[value]!r}" if value in self.notes else ""
        return f"{self.attribute(value)}{name}: {value.type.dtype.label}{list(value.shape)}"

    def attribute(self, arg: Any, depth: int = 0) -> str:
        if isinstance(arg, Value):
            return f"%{self.numbers.setdefault(arg, len(self.numbers))}"
        if isinstance(arg, Dim):
            if depth == _DEEPEST_SIZE:
                return "..."
            parts = [self.attribute(operand, depth + 1) for operand in arg.operands]
            if arg.function.isalpha():
                return f"{arg.function}({', '.join(parts)})"
            return f"({f' {arg.function} '.join(parts)})"
        if isinstance(arg, tuple):
            return f"[{', '.join(map(self.attribute, arg))}]"
        return arg.label if isinstance(arg, DType) else repr(arg)
