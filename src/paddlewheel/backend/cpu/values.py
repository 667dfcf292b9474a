"""The values of the CPU's kernel language: elements, pointers and variables, and arithmetic on indices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from paddlewheel.backend.common.builder import BOOL, FLOAT32, FLOAT64, INT64, BaseElement, Index
from paddlewheel.ir.dtypes import DType

if TYPE_CHECKING:
    from paddlewheel.backend.cpu.builder import Builder


@cache
def type_name(dtype: DType, lanes: int = 1) -> str:
    name = {BOOL: "i1", FLOAT32: "float", FLOAT64: "double"}.get(dtype) or f"i{dtype.itemsize * 8}"
    return name if lanes == 1 else f"<{lanes} x {name}>"


class Element(BaseElement):
    """A scalar or a vector of LLVM's."""

    __slots__ = ()
    builder: Builder

    @property
    def typed(self) -> str:
        """The value as an operand in LLVM IR, such as `i64 %v3`."""
        return f"{type_name(self.dtype, self.lanes)} {self.text}"

    @property
    def is_constant(self) -> bool:
        return not self.text.startswith("%")

    def derive(self, instruction: str, dtype: DType | None = None) -> Element:
        """Append an instruction whose result has as many lanes as this, and by default its dtype."""
        return Element(self.builder, self.builder.assign(instruction), dtype or self.dtype, self.lanes)

    def convert(self, instruction: str, dtype: DType) -> Element:
        """One of LLVM's conversions, such as `zext`, to `dtype`."""
        return self.derive(f"{instruction} {self.typed} to {type_name(dtype, self.lanes)}", dtype)

    def bitcast(self, dtype: DType) -> Element:
        """The same bits as another dtype."""
        return self.convert("bitcast", dtype)


@dataclass(slots=True)
class Pointer:
    builder: Builder
    text: str

    @property
    def typed(self) -> str:
        return f"ptr {self.text}"

    def __add__(self, offset: Index) -> Pointer:
        """`offset` counts bytes."""
        if _is_zero(offset):
            return self
        instruction = f"getelementptr i8, {self.typed}, {self.builder.element(offset).typed}"
        return Pointer(self.builder, self.builder.assign(instruction))

    def word(self, index: Index = 0) -> Element:
        """Load an entry of the int64 array that starts here."""
        return self.builder.load(self + index * 8, INT64)

    def set_word(self, index: Index, value: Index) -> None:
        self.builder.store(self + index * 8, self.builder.element(value))


class Variable:
    """A value that loops and branches may change. LLVM keeps it in registers."""

    def __init__(self, builder: Builder, initial: Any) -> None:
        self._builder, self._like = builder, builder.element(initial)
        self._slot = builder.assign(f"alloca {type_name(self._like.dtype, self._like.lanes)}", on_entry=True)
        self.value = self._like

    @property
    def value(self) -> Element:
        return self._like.derive(f"load {type_name(self._like.dtype, self._like.lanes)}, ptr {self._slot}")

    @value.setter
    def value(self, value: Any) -> None:
        self._builder.write(f"store {self._builder.align(value, self._like)[0].typed}, ptr {self._slot}")


def dot(indices: Sequence[Index], strides: Sequence[Index]) -> Index:
    """The byte offset `sum(index * stride)`. Terms that are known to be zero write no code."""
    terms = [index * stride for index, stride in zip(indices, strides) if not _is_zero(index, stride)]
    return sum(terms[1:], terms[0]) if terms else 0


def _is_zero(*factors: Index) -> bool:
    return any(isinstance(factor, int) and not factor for factor in factors)


def unravel(number: Index, extents: Sequence[Index]) -> list[Index]:
    """The row-major coordinates of `number`."""
    coordinates = []
    for extent in reversed(extents[1:]):
        coordinates.append(number % extent)
        number = number // extent
    return [number, *reversed(coordinates)] if extents else []
