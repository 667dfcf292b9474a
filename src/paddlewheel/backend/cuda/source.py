"""A small language for kernels: typed scalars, memory, loops. It writes CUDA C++."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddlewheel.backend.common.buffers import Address
from paddlewheel.backend.common.launch import Fixed, Launch
from paddlewheel.backend.common.scalars import is_float, is_signed
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import substitute

BOOL, INT64, FLOAT32, FLOAT64 = DType.BOOL, DType.INT64, DType.FLOAT32, DType.FLOAT64
THREADS = 256  # in every block
_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long long"}


def type_name(dtype: DType) -> str:
    """Narrow floats are carried as their bits."""
    named = {BOOL: "bool", FLOAT32: "float", FLOAT64: "double"}.get(dtype)
    return named or f"{'signed' if is_signed(dtype) else 'unsigned'} {_INTEGERS[dtype.itemsize]}"


def _binary(symbol: str, wraps: bool = False, gives: DType | None = None) -> tuple[Any, Any]:
    """With `wraps`, integers are computed without their sign: C++ leaves a signed overflow undefined."""

    def apply(source: Source, left: Any, right: Any) -> Element:
        x, y = source.align(left, right)
        through = (
            f"(unsigned {_INTEGERS[max(x.dtype.itemsize, 4)]})" if wraps and not is_float(x.dtype) else ""
        )
        return source.assign(f"{through}{x} {symbol} {through}{y}", gives or x.dtype)

    return lambda x, y: apply(x.source, x, y), lambda y, x: apply(y.source, x, y)


@dataclass(eq=False, slots=True)
class Element:
    """A value in a register. Python's numbers take its dtype."""

    source: Source
    text: str
    dtype: DType
    is_constant: bool = False

    def __str__(self) -> str:
        return self.text

    def __neg__(self) -> Element:
        return self.source.assign(f"-{self}", self.dtype) if is_float(self.dtype) else 0 - self

    def __invert__(self) -> Element:
        return self.source.assign(f"{'!' if self.dtype is BOOL else '~'}{self}", self.dtype)

    def __bool__(self) -> bool:
        raise TypeError("a kernel's value has no truth while the kernel is written; use `when` or `where`")

    __add__, __radd__ = _binary("+", wraps=True)
    __sub__, __rsub__ = _binary("-", wraps=True)
    __mul__, __rmul__ = _binary("*", wraps=True)
    __truediv__, __rtruediv__ = __floordiv__, __rfloordiv__ = _binary("/")  # integers round toward zero
    __mod__, __rmod__ = _binary("%")
    __and__, __rand__ = _binary("&")
    __or__, __ror__ = _binary("|")
    __xor__, __rxor__ = _binary("^")
    __rshift__, __rrshift__ = _binary(">>")
    __lt__, __gt__ = _binary("<", gives=BOOL)
    __le__, __ge__ = _binary("<=", gives=BOOL)
    __eq__, __ne__ = _binary("==", gives=BOOL)[0], _binary("!=", gives=BOOL)[0]


class Source:
    """One kernel under construction: `kernel(status, bases, *words)`.

    Its words hold no address, only slots of the table `bases`, so a graph of launches serves any memory.
    """

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._words, self._numbers = 0, itertools.count()
        self.block, self.thread = Element(self, "block", INT64), Element(self, "thread", INT64)

    @classmethod
    def of(cls, launch: Launch) -> Source:
        source = cls()
        launch.kernel(source, *substitute((int, Address), source._receive, launch.arguments))
        return source

    def text(self, name: str) -> str:
        words = "".join(f", const long long w{number}" for number in range(self._words))
        head = f'extern "C" __global__ void __launch_bounds__({THREADS}) '
        head += f"{name}(int* status, char* const* bases{words}) {{"
        return "\n".join(
            [head, "const long long block = blockIdx.x, thread = threadIdx.x;", *self.lines, "}\n"]
        )

    def _receive(self, leaf: Any) -> Any:
        if type(leaf) is int:
            self._words += 1
            return Element(self, f"w{self._words - 1}", INT64)
        if isinstance(leaf, Address):
            return self.assign(f"bases[{self._receive(0)}] + {self._receive(0)}", INT64)
        return int(leaf) if isinstance(leaf, Fixed) else leaf

    def write(self, line: str) -> None:
        self.lines.append(line)

    def name(self) -> str:
        return f"v{next(self._numbers)}"

    # Values

    def assign(self, expression: str, dtype: DType) -> Element:
        name, kind = self.name(), type_name(dtype)
        self.write(f"{kind} {name} = ({kind})({expression});")
        return Element(self, name, dtype)

    def update(self, variable: Element, value: Any) -> None:
        """Change what `assign` made, from inside a loop or a branch."""
        self.write(f"{variable} = {self.align(value, variable)[0]};")

    def variable(self, initial: Any, dtype: DType) -> Element:
        return self.assign(
            str(initial if isinstance(initial, Element) else self.constant(initial, dtype)), dtype
        )

    def constant(self, value: Any, dtype: DType = INT64) -> Element:
        if is_float(dtype):  # by its bits, which spell infinities and NaN too
            bits = np.array(value, dtype.numpy).view(f"i{dtype.itemsize}")
            text = (
                f"__int_as_float({bits})"
                if dtype is FLOAT32
                else f"__longlong_as_double({int(bits) % 2**64}ULL)"
            )
        else:
            text = f"(({type_name(dtype)}){int(value) % 2**64}ULL)"
        return Element(self, text, dtype, is_constant=True)

    def align(self, *operands: Any) -> list[Element]:
        dtype = next((x.dtype for x in operands if isinstance(x, Element)), INT64)
        assert all(x.dtype is dtype for x in operands if isinstance(x, Element)), (
            "operands of different dtypes"
        )
        return [x if isinstance(x, Element) else self.constant(x, dtype) for x in operands]

    def where(self, condition: Element, then: Any, otherwise: Any) -> Element:
        x, y = self.align(then, otherwise)
        return self.assign(f"{condition} ? {x} : {y}", x.dtype)

    def least(self, first: Element, second: Any) -> Element:
        return self.where(first < second, first, second)

    def unravel(self, number: Element, extents: Sequence[Any], is_short: bool) -> list[Element]:
        """Row-major coordinates. A GPU divides several times faster if `number` is known to fit 32 bits."""
        through, coordinates = "(unsigned)" * is_short, []
        for extent in reversed(extents[1:]):
            outer = self.assign(f"{through}{number} / {through}{extent}", INT64)
            coordinates.append(number - outer * extent)
            number = outer
        return [number, *reversed(coordinates)] if extents else []

    # Memory, at int64 addresses

    def load(self, at: Element, dtype: DType) -> Element:
        return self.assign(f"*(const {type_name(DType.UINT8 if dtype is BOOL else dtype)}*){at}", dtype)

    def store(self, at: Element, value: Element) -> None:
        self.write(f"*({type_name(value.dtype)}*){at} = {value};")

    def synchronise(self) -> None:
        """All threads of the block must come here."""
        self.write("__syncthreads();")

    # Control flow

    @contextmanager
    def when(self, condition: Element) -> Iterator[None]:
        self.write(f"if ({condition}) {{")
        yield
        self.write("}")

    @contextmanager
    def loop(self) -> Iterator[Callable[[Element], None]]:
        """Repeats the block. Gives a function that leaves the loop if its argument is true."""
        self.write("for (;;) {")
        yield lambda condition: self.write(f"if ({condition}) break;")
        self.write("}")

    def range(self, start: Any, stop: Any, step: Any = 1) -> Iterator[Element]:
        """A loop of the kernel: the body of `for i in source.range(...)` is written once."""
        index = self.name()
        self.write(f"for (long long {index} = {start}; {index} < {stop}; {index} += {step}) {{")
        yield Element(self, index, INT64)
        self.write("}")

    def nest(self, extents: Sequence[Any]) -> Iterator[list[Element]]:
        if not extents:
            yield []
            return
        for index in self.range(0, extents[0]):
            for rest in self.nest(extents[1:]):
                yield [index, *rest]
