"""Formulas inside a kernel: how their operands are loaded and stored."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView, Role
from paddlewheel.backend.common.formula import BoundFormula
from paddlewheel.backend.common.launch import Constexpr
from paddlewheel.backend.cuda.builder import Element, Kernel
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.ir.dtypes import DType

INDEX_32_LIMIT = 2**31
"""Counts below it are unravelled in 32 bits, with room for the threads past their end."""


class Operand(NamedTuple):
    """A tensor as a kernel's argument."""

    start: Any
    """An address, or for `Role.IOTA` a byte offset."""
    strides: tuple[Any, ...]
    dtype: DType
    is_iota: bool = False
    is_table: bool = False

    @classmethod
    def of(cls, tensor: BufferView, strides: Sequence[int] | None = None) -> Operand:
        is_iota = tensor.buffer.role is Role.IOTA
        start = tensor.layout.offset if is_iota else tensor.address
        steps = tuple(stride or Constexpr(0) for stride in (tensor.strides if strides is None else strides))
        return cls(start, steps, tensor.dtype, is_iota, tensor.is_table)

    def at(self, coordinates: Sequence[Any]) -> Element:
        """The address of an element. Broadcast axes, whose stride is a constant 0, write no code."""
        pairs = zip(coordinates, self.strides, strict=True)
        return sum((index * stride for index, stride in pairs if isinstance(stride, Element)), self.start)

    def load(self, kernel: Kernel, coordinates: Sequence[Any]) -> Any:
        """An element. For a table it is a function from a byte offset to an element."""
        at = self.at(coordinates)
        if self.is_table:
            return lambda offset: kernel.load(at + offset, self.dtype)
        return at >> 3 if self.is_iota else kernel.load(at, self.dtype)

    def store(self, kernel: Kernel, coordinates: Sequence[Any], value: Element) -> None:
        kernel.store(self.at(coordinates), value)


def run(kernel: Kernel, body: BoundFormula, coordinates: Sequence[Any], *produced: Element) -> list[Element]:
    """Load, compute and store one element. Returns the outputs that are to be reduced."""
    loaded = [operand.load(kernel, coordinates) for operand in body.inputs]
    values = body.formula.evaluate(Scalars(kernel), [*produced, *loaded])
    for operand, value in zip(body.outputs, values):
        operand.store(kernel, coordinates, value)
    return values[len(body.outputs) :]
