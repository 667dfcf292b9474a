"""What the CPU's and the GPU's kernel languages share.

Kernel code is written by running Python: an operator on an element appends an instruction to the element's
builder and returns a new element. Operands are coerced here, and a back end spells the instructions.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeAlias, TypeVar

from paddlewheel.ir.dtypes import DType

BOOL, INT32, INT64, FLOAT32, FLOAT64 = DType.BOOL, DType.INT32, DType.INT64, DType.FLOAT32, DType.FLOAT64

Index: TypeAlias = Any
"""An int64 element, or a Python int that the kernel is specialised on."""


def is_float(dtype: DType) -> bool:
    """Whether kernels do float arithmetic in this dtype. Narrow floats are only carried as their bits."""
    return dtype in (FLOAT32, FLOAT64)


def is_signed(dtype: DType) -> bool:
    return dtype.label.startswith("int")


def _operator(symbol: str, result: DType | None = None) -> tuple[Any, Any]:
    """A binary operator's method and its reflected form. The result has the operands' dtype by default."""

    def forward(left: BaseElement, right: Any) -> Any:
        x, y = left.builder.align(left, right)
        return left.builder.binary(symbol, x, y, result or x.dtype)

    def reflected(right: BaseElement, left: Any) -> Any:
        x, y = right.builder.align(left, right)
        return right.builder.binary(symbol, x, y, result or x.dtype)

    return forward, reflected


@dataclass(eq=False, slots=True)
class BaseElement:
    """A scalar or a vector in registers, with Python's operators in C's meaning.

    So `//` and `%` round toward zero. Integers wrap on overflow. The other operand may be a Python number.
    """

    builder: Any
    text: str
    """How the generated code names the value: a register or a literal."""
    dtype: DType
    lanes: int = 1

    def __neg__(self) -> Self:
        return self.builder.negate(self) if is_float(self.dtype) else 0 - self

    def __invert__(self) -> Self:
        return self.builder.invert(self)

    def __bool__(self) -> bool:
        raise TypeError("a kernel's value has no truth while the kernel is written; use `when` or `where`")

    __add__, __radd__ = _operator("+")
    __sub__, __rsub__ = _operator("-")
    __mul__, __rmul__ = _operator("*")
    __truediv__, __rtruediv__ = _operator("/")
    __floordiv__, __rfloordiv__ = _operator("//")
    __mod__, __rmod__ = _operator("%")
    __and__, __rand__ = _operator("&")
    __or__, __ror__ = _operator("|")
    __xor__, __rxor__ = _operator("^")
    __lshift__, __rlshift__ = _operator("<<")
    __rshift__, __rrshift__ = _operator(">>")
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = (
        _operator(symbol, BOOL)[0] for symbol in ("<", "<=", ">", ">=", "==", "!=")
    )


E = TypeVar("E", bound=BaseElement)


class BaseBuilder(ABC, Generic[E]):
    """One function under construction, as lines of text."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def write(self, line: str) -> None:
        self.lines.append(line)

    @abstractmethod
    def constant(self, value: Any, dtype: DType = INT64, lanes: int = 1) -> E: ...

    @abstractmethod
    def binary(self, symbol: str, x: E, y: E, result: DType) -> E:
        """The Python operator `symbol` on aligned operands."""

    @abstractmethod
    def negate(self, x: E) -> E:
        """`-x` for a float, which differs from `0 - x` at zero."""

    @abstractmethod
    def invert(self, x: E) -> E:
        """Bitwise not; for a bool, logical not."""

    @abstractmethod
    def where(self, condition: Any, then: Any, otherwise: Any) -> Any: ...

    @abstractmethod
    def range(self, start: Index, stop: Index, step: Index = 1) -> Iterator[E]:
        """A loop of the kernel: the body of `for i in builder.range(...)` is written once."""

    def splat(self, x: E, lanes: int) -> E:
        """A scalar in each lane of a vector. A language with vectors overrides this."""
        assert x.lanes == lanes
        return x

    def element(self, value: Any) -> E:
        """An element as it is, or a Python bool or int as a constant."""
        if isinstance(value, BaseElement):
            return value  # type: ignore[return-value]
        return self.constant(value, BOOL if type(value) is bool else INT64)

    def align(self, *operands: Any) -> list[E]:
        """The operands as elements of one type: numbers take the elements' dtype, and scalars are splat."""
        dtype, lanes = None, 1
        for x in operands:
            if isinstance(x, BaseElement):
                assert dtype is None or x.dtype is dtype, "operands of different dtypes"
                dtype, lanes = x.dtype, max(lanes, x.lanes)
        if dtype is None:
            dtype = self.element(operands[0]).dtype
        aligned: list[Any] = list(operands)
        for number, operand in enumerate(operands):
            if not isinstance(operand, BaseElement):
                aligned[number] = self.constant(operand, dtype, lanes)
            elif operand.lanes != lanes:
                aligned[number] = self.splat(aligned[number], lanes)
        return aligned

    def nest(self, bounds: Sequence[tuple[Index, Index]]) -> Iterator[list[E]]:
        """Nested loops from each one's start and stop, outermost first. Gives the list of their indices."""
        if not bounds:
            yield []
            return
        for index in self.range(*bounds[0]):
            for rest in self.nest(bounds[1:]):
                yield [index, *rest]
