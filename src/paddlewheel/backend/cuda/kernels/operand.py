"""Formulas inside a kernel: how their operands are loaded and stored."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView, Role
from paddlewheel.backend.common.formula import Body
from paddlewheel.backend.common.launch import Fixed
from paddlewheel.backend.cuda.builder import Element, Source
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.ir.dtypes import DType

SHORT = 2**31
"""Counts below it are unravelled in 32 bits, with room for the threads past their end."""


class Operand(NamedTuple):
    """A tensor as a kernel's argument."""

    start: Any
    """An address, or for `Role.POSITIONS` an offset."""
    strides: tuple[Any, ...]
    dtype: DType
    is_position: bool = False
    is_table: bool = False

    @classmethod
    def of(cls, tensor: BufferView, strides: Sequence[int] | None = None) -> Operand:
        is_position = tensor.buffer.role is Role.POSITIONS
        start = tensor.layout.offset if is_position else tensor.address
        steps = tuple(stride or Fixed(0) for stride in (tensor.strides if strides is None else strides))
        return cls(start, steps, tensor.dtype, is_position, tensor.is_table)

    def at(self, coordinates: Sequence[Any]) -> Element:
        pairs = zip(coordinates, self.strides, strict=True)
        return sum((index * stride for index, stride in pairs if isinstance(stride, Element)), self.start)

    def load(self, source: Source, coordinates: Sequence[Any]) -> Any:
        """For a table, a function of offsets."""
        at = self.at(coordinates)
        if self.is_table:
            return lambda offset: source.load(at + offset, self.dtype)
        return at >> 3 if self.is_position else source.load(at, self.dtype)

    def store(self, source: Source, coordinates: Sequence[Any], value: Element) -> None:
        source.store(self.at(coordinates), value)


def run(source: Source, body: Body, coordinates: Sequence[Any], *produced: Element) -> list[Element]:
    """One element's worth: load, compute, store. Returns the outputs that are to be reduced."""
    loaded = [operand.load(source, coordinates) for operand in body.inputs]
    values = body.formula.evaluate(Scalars(source), [*produced, *loaded])
    for operand, value in zip(body.outputs, values):
        operand.store(source, coordinates, value)
    return values[len(body.outputs) :]
