"""The GPU's kernel language: scalars, memory and loops, written as CUDA C++."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddlewheel.backend.common.builder import (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT64,
    BaseBuilder,
    BaseElement,
    Index,
    is_float,
    is_signed,
)
from paddlewheel.backend.common.launch import Launch
from paddlewheel.ir.dtypes import DType
from paddlewheel.support.errors import Fault

THREADS = 256  # in every block
WARP = 32
HEAD, BATCH_WORDS = 3, 1021
_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long long"}
_MAY_OVERFLOW = ("+", "-", "*", "<<")
_MIRRORED = {">": "<", ">=": "<="}


def type_name(dtype: DType) -> str:
    """The C++ type. Narrow floats are carried as their bits."""
    named = {BOOL: "bool", FLOAT32: "float", FLOAT64: "double"}.get(dtype)
    return named or f"{'signed' if is_signed(dtype) else 'unsigned'} {_INTEGERS[dtype.itemsize]}"


@dataclass(eq=False, slots=True)
class Element(BaseElement):
    """A scalar in a thread's register. It formats as its name, so C++ can be written with f-strings."""

    is_constant: bool = False

    def __str__(self) -> str:
        return self.text


class Kernel(BaseBuilder[Element]):
    """A builder for a kernel whose tasks are blocks of `THREADS` threads, and whose one parameter is words.

    The first `HEAD` serve the reports of bad data (see faults.py): the record's address, the kernel's site,
    and whether it writes in place. The launch's own words follow.
    """

    def __init__(self) -> None:
        super().__init__()
        self._words, self._numbers = 0, itertools.count()
        self.faults: dict[Fault, int] = {}
        """What it checks its data for, with the number of each."""
        self.block, self.thread = Element(self, "block", INT64), Element(self, "thread", INT64)

    @classmethod
    def of(cls, launch: Launch) -> Kernel:
        """Run the launch's template, and return the builder that holds its code."""
        kernel = cls()
        launch.kernel(kernel, *launch.bind(kernel._next_word, kernel._next_address))
        return kernel

    def text(self, name: str, is_batch: bool) -> str:
        """In a batch, each member has its number of blocks and then its words. A block looks for its own."""
        search = f"for (; block >= w.at[first - 1]; first += {self._words + 1}) block -= w.at[first - 1];"
        lines = [
            f"struct Words {{ long long at[{HEAD + (BATCH_WORDS if is_batch else self._words)}]; }};",
            f'extern "C" __global__ void __launch_bounds__({THREADS})',
            f"{name}(const __grid_constant__ Words w) {{",
            "long long *const record = global<long long>(w.at[0]), block = blockIdx.x, thread = threadIdx.x;",
            "if (w.at[2] && *record) return;",
            f"int first = {HEAD + is_batch};",
            search * is_batch,
        ]
        return "\n".join([*lines, *self.lines, "}\n"])

    def _next_word(self) -> Element:
        self._words += 1
        return Element(self, f"w.at[first + {self._words - 1}]", INT64)

    def _next_address(self) -> Element:
        return self._next_word() + self._next_word()

    def name(self) -> str:
        return f"v{next(self._numbers)}"

    # Values

    def assign(self, expression: str, dtype: DType) -> Element:
        """Declare a local variable that holds `expression`, converted to `dtype`."""
        name, kind = self.name(), type_name(dtype)
        self.write(f"{kind} {name} = ({kind})({expression});")
        return Element(self, name, dtype)

    def update(self, variable: Element, value: Any) -> None:
        """Overwrite a local variable, from inside a loop or a branch."""
        self.write(f"{variable} = {self.align(value, variable)[0]};")

    def variable(self, initial: Any, dtype: DType) -> Element:
        return self.assign(
            str(initial if isinstance(initial, Element) else self.constant(initial, dtype)), dtype
        )

    def constant(self, value: Any, dtype: DType = INT64, lanes: int = 1) -> Element:
        assert lanes == 1, "a thread has no vectors"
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

    def binary(self, symbol: str, x: Element, y: Element, result: DType) -> Element:
        if symbol in _MIRRORED:
            symbol, x, y = _MIRRORED[symbol], y, x
        # C++ leaves a signed overflow undefined, so integers are computed without their sign, and wrap.
        wraps = symbol in _MAY_OVERFLOW and not is_float(x.dtype)
        cast = f"(unsigned {_INTEGERS[max(x.dtype.itemsize, 4)]})" if wraps else ""
        return self.assign(f"{cast}{x} {'/' if symbol == '//' else symbol} {cast}{y}", result)

    def negate(self, x: Element) -> Element:
        return self.assign(f"-{x}", x.dtype)

    def invert(self, x: Element) -> Element:
        return self.assign(f"{'!' if x.dtype is BOOL else '~'}{x}", x.dtype)

    def where(self, condition: Element, then: Any, otherwise: Any) -> Element:
        x, y = self.align(then, otherwise)
        return self.assign(f"{condition} ? {x} : {y}", x.dtype)

    def min(self, first: Element, second: Any) -> Element:
        return self.where(first < second, first, second)

    def unravel(self, number: Element, extents: Sequence[Any], fits_32_bits: bool) -> list[Element]:
        """Row-major coordinates. A GPU divides several times faster if `number` is known to fit 32 bits."""
        cast, coordinates = "(unsigned)" * fits_32_bits, []
        for extent in reversed(extents[1:]):
            outer = self.assign(f"{cast}{number} / {cast}{extent}", INT64)
            coordinates.append(number - outer * extent)
            number = outer
        return [number, *reversed(coordinates)] if extents else []

    # Memory, at int64 addresses

    def load(self, at: Element, dtype: DType) -> Element:
        return self.assign(f"*global<{type_name(DType.UINT8 if dtype is BOOL else dtype)}>({at})", dtype)

    def store(self, at: Element, value: Element) -> None:
        self.write(f"*global<{type_name(value.dtype)}>({at}) = {value};")

    def synchronise(self) -> None:
        """A barrier, which all threads of the block must reach."""
        self.write("__syncthreads();")

    def shuffle(self, x: Element, distance: int) -> Element:
        """The `x` of the thread whose number differs in the bit `distance`. All of a warp must call it."""
        wide = x.dtype if x.dtype.itemsize >= 4 else DType.INT32
        return self.assign(f"__shfl_xor_sync(0xFFFFFFFF, ({type_name(wide)}){x}, {distance})", x.dtype)

    # Control flow

    @contextmanager
    def when(self, condition: Element) -> Iterator[None]:
        self.write(f"if ({condition}) {{")
        yield
        self.write("}")

    @contextmanager
    def scope(self) -> Iterator[None]:
        """For code that declares shared memory under a name that other code may use too."""
        self.write("{")
        yield
        self.write("}")

    @contextmanager
    def loop(self) -> Iterator[Callable[[Element], None]]:
        """Repeats the block. Gives a function that leaves the loop if its argument is true."""
        self.write("for (;;) {")
        yield lambda condition: self.write(f"if ({condition}) break;")
        self.write("}")

    def range(self, start: Index, stop: Index, step: Index = 1) -> Iterator[Element]:
        index = self.name()
        self.write(f"for (long long {index} = {start}; {index} < {stop}; {index} += {step}) {{")
        yield Element(self, index, INT64)
        self.write("}")
