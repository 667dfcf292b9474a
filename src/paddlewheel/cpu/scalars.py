"""What the ops' scalar forms are written against: `m` in `lambda m, x: m.sqrt(x)`."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

from paddlewheel.core.dtypes import DType, Kind
from paddlewheel.core.op import Op
from paddlewheel.cpu.builder import (
    BOOL,
    FLOAT32,
    INT32,
    INT64,
    Builder,
    Element,
    Variable,
    is_float,
    is_signed,
    type_name,
)
from paddlewheel.cpu.target import Target
from paddlewheel.cpu.vector_math import from_c_library, function

_ROUNDING = {"down": "floor", "up": "ceil", "toward_zero": "trunc", "to_even": "rint"}


class Scalars:
    """Each method gives what the NumPy kernel does, or raises NotImplementedError to leave the op to it."""

    def __init__(self, builder: Builder, status: Variable, mask: Element | None = None) -> None:
        self.builder, self.status, self.mask = builder, status, mask
        self.where = builder.where
        self.can_fail = False

    def like(self, x: Element, value: float) -> Element:
        return self.builder.constant(value, x.dtype, x.lanes)

    def require(self, condition: Element, value: Element) -> Element:
        """`value`, and a failed run unless `condition` holds. The interpreter then raises the op's error."""
        self.can_fail = True
        failed = ~condition if self.mask is None else ~condition & self.mask
        self.status.value |= self.builder.any(failed).convert("zext", INT64)
        return value

    def math(self, name: str, *operands: Element) -> Element:
        return function(name, *operands)

    def sqrt(self, x: Element) -> Element:
        return self.builder.intrinsic("sqrt", x)

    def abs(self, x: Element) -> Element:
        return self.builder.intrinsic("fabs", x) if is_float(x.dtype) else self.where(x < 0, -x, x)

    def round(self, x: Element, mode: str) -> Element:
        return self.builder.intrinsic(_ROUNDING[mode], x) if is_float(x.dtype) else x

    def maximum(self, x: Element, y: Element) -> Element:
        if y.is_constant:  # it folds to one comparison
            return self.where(~(x <= y) & (y == y), x, y)
        return self.where(x != x, x, self.where(x > y, x, y))

    def minimum(self, x: Element, y: Element) -> Element:
        if y.is_constant:
            return self.where(~(x >= y) & (y == y), x, y)
        return self.where(x != x, x, self.where(x < y, x, y))

    def power(self, x: Element, y: Element) -> Element:
        if not is_float(x.dtype):
            raise NotImplementedError
        return function("pow", x, y)

    def divmod(self, x: Element, y: Element) -> tuple[Element, Element]:
        """Python's: the quotient rounds down."""
        if is_float(x.dtype):
            return self._float_divmod(x, y)
        self.require(y != 0, y)
        if not is_signed(x.dtype):
            divisor = self.where(y == 0, 1, y)
            return x // divisor, x % divisor
        divisor = self.where((y == 0) | (y == -1), 1, y)  # the processor traps on both
        quotient, rest = self.where(y == -1, -x, x // divisor), x % divisor
        overshot = (rest != 0) & ((rest ^ y) < 0)
        return self.where(overshot, quotient - 1, quotient), self.where(overshot, rest + y, rest)

    def _float_divmod(self, x: Element, y: Element) -> tuple[Element, Element]:
        """Through the exact remainder, as `floor(x / y)` is one too high where the division rounds up."""
        rest = from_c_library("fmod", x, y)
        overshot = (rest != 0) & ((rest < 0) != (y < 0))
        quotient = self.round((x - rest) / y, "to_even")
        quotient = self.where(overshot, quotient - 1, quotient)
        quotient = self.where(quotient == 0, self.builder.intrinsic("copysign", quotient, x / y), quotient)
        rest = self.where(
            rest == 0, self.builder.intrinsic("copysign", rest, y), self.where(overshot, rest + y, rest)
        )
        return self.where(y == 0, x / y, quotient), rest

    def cast(self, x: Element, dtype: DType) -> Element:
        if x.dtype is dtype:
            return x
        if x.dtype.is_narrow:
            return self.cast(self._widen(x), dtype)
        if dtype.is_narrow:
            return self._narrow(self.cast(x, FLOAT32), dtype)
        if dtype is BOOL:
            return x != 0
        if is_float(x.dtype) and is_float(dtype):
            return x.convert("fptrunc" if dtype is FLOAT32 else "fpext", dtype)
        if is_float(dtype):
            return x.convert("sitofp" if is_signed(x.dtype) else "uitofp", dtype)
        if is_float(x.dtype):
            through = INT32 if dtype.itemsize < 4 else INT64 if dtype is DType.UINT32 else dtype
            whole = x.convert("fptosi" if is_signed(through) else "fptoui", through)
            return self.cast(whole.derive(f"freeze {whole.typed}"), dtype)  # out of range is poison to LLVM
        if x.dtype is BOOL or x.dtype.itemsize < dtype.itemsize:
            return x.convert("sext" if is_signed(x.dtype) else "zext", dtype)
        return x.convert("bitcast" if x.dtype.itemsize == dtype.itemsize else "trunc", dtype)

    def _halves(self, x: Element) -> str:
        if not self.builder.target.converts_float16:
            raise NotImplementedError
        return "half" if x.lanes == 1 else f"<{x.lanes} x half>"

    def _widen(self, x: Element) -> Element:
        if x.dtype is DType.BFLOAT16:
            return (x.convert("zext", INT32) << 16).bits(FLOAT32)
        halves = self.builder.assign(f"bitcast {x.typed} to {self._halves(x)}")
        return x.derive(f"fpext {self._halves(x)} {halves} to {type_name(FLOAT32, x.lanes)}", FLOAT32)

    def _narrow(self, x: Element, dtype: DType) -> Element:
        if dtype is DType.BFLOAT16:
            bits = x.bits(INT32)
            to_even = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
            return self.where(x != x, 0x7FC0, to_even).convert("trunc", dtype)
        halves = self.builder.assign(f"fptrunc {x.typed} to {self._halves(x)}")
        return x.derive(f"bitcast {self._halves(x)} {halves} to {type_name(dtype, x.lanes)}", dtype)


def fits_registers(dtype: DType) -> bool:
    return dtype.kind is not Kind.COMPLEX and not (dtype.is_narrow and dtype.itemsize == 1)


class ScalarForm(NamedTuple):
    instructions: int
    can_fail: bool


@cache
def probe(
    target: Target, op: Op[..., Any], dtypes: tuple[DType, ...], attributes: tuple[Any, ...]
) -> ScalarForm | None:
    """Write the op's scalar form once, to see if it has one. `dtypes` start with the result's."""
    if op.scalar_form is None or not all(map(fits_registers, dtypes)):
        return None
    builder = Builder(target, 0)
    scalars = Scalars(builder, builder.variable(0))
    try:
        op.scalar_form(scalars, *(builder.constant(0, dtype) for dtype in dtypes[1:]), *attributes)
    except NotImplementedError:
        return None
    return ScalarForm(builder.length, scalars.can_fail)
