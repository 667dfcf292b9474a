"""The scalar forms of ops, on LLVM's vectors."""

from __future__ import annotations

from paddlewheel.backend.common.builder import BOOL, FLOAT32, FLOAT64, INT32, INT64, is_float, is_signed
from paddlewheel.backend.common.scalars import ScalarRules
from paddlewheel.backend.cpu.builder import Builder
from paddlewheel.backend.cpu.values import Element, Variable, type_name
from paddlewheel.backend.cpu.vector_math import function
from paddlewheel.ir.dtypes import DType
from paddlewheel.support.errors import DIVISION_BY_ZERO, Fault

_LARGEST_QUICK_DIVISOR = 2**40


class Scalars(ScalarRules):
    """Failures are noted in `status`. Lanes outside `mask` hold no data, and cannot fail."""

    builder: Builder

    def __init__(self, builder: Builder, status: Variable, mask: Element | None = None) -> None:
        super().__init__(builder)
        self.status, self.mask = status, mask

    def math(self, name: str, *operands: Element) -> Element:
        return function(name, *operands)

    def divmod(self, x: Element, y: Element) -> tuple[Element, Element]:
        """No processor divides vectors of integers, but float64 does that exactly below 2**53."""
        x, y = self.builder.align(x, y)
        if x.lanes == 1 or not self._converts_vectors_of(x.dtype):
            return super().divmod(x, y)
        divisor = self.require(y != 0, self.where(y == 0, 1, y), DIVISION_BY_ZERO)
        if x.dtype is not INT64:
            return self._exact_divmod(x, divisor)
        # An estimate that errs toward zero cannot overflow, and leaves a rest that is small enough.
        ratio = self.cast(x, FLOAT64) * (1 - 2**-50) / self.cast(divisor, FLOAT64)
        estimate = self.cast(ratio, INT64)
        more, rest = self._exact_divmod(x - estimate * divisor, divisor)
        quotient, remainder = self.builder.variable(estimate + more), self.builder.variable(rest)
        is_quick = self.builder.is_within(y + _LARGEST_QUICK_DIVISOR, 2 * _LARGEST_QUICK_DIVISOR)
        with self.builder.when(self.builder.any(~is_quick)):
            quotient.value, remainder.value = super().divmod(x, y)
        return quotient.value, remainder.value

    def _converts_vectors_of(self, dtype: DType) -> bool:
        """Whether this is an integer type that goes to and from float64 a vector at a time."""
        if dtype is INT64:
            return self.builder.target.has("avx512dq") or self.builder.target.is_arm
        return dtype in (DType.INT8, DType.UINT8, DType.INT16, INT32)

    def _exact_divmod(self, x: Element, y: Element) -> tuple[Element, Element]:
        whole = self.round(self.cast(x, FLOAT64) / self.cast(y, FLOAT64), "down")
        quotient = self.cast(whole, x.dtype)
        if x.dtype is INT32:  # the lowest integer over -1 does not fit, and wraps round
            quotient = self.where(y == -1, -x, quotient)
        return quotient, x - quotient * y

    def _fail_unless(self, condition: Element, fault: Fault, *shown: Element) -> None:
        """The interpreter runs the block again, and so finds the error with all its details."""
        failed = ~condition if self.mask is None else ~condition & self.mask
        self.status.value |= self.builder.any(failed).convert("zext", INT64)

    def _convert(self, x: Element, dtype: DType) -> Element:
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
            return (x.convert("zext", INT32) << 16).bitcast(FLOAT32)
        halves = self.builder.assign(f"bitcast {x.typed} to {self._halves(x)}")
        return x.derive(f"fpext {self._halves(x)} {halves} to {type_name(FLOAT32, x.lanes)}", FLOAT32)

    def _narrow(self, x: Element, dtype: DType) -> Element:
        if dtype is DType.BFLOAT16:
            bits = x.bitcast(INT32)
            to_even = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
            return self.where(x != x, 0x7FC0, to_even).convert("trunc", dtype)
        halves = self.builder.assign(f"fptrunc {x.typed} to {self._halves(x)}")
        return x.derive(f"bitcast {self._halves(x)} {halves} to {type_name(dtype, x.lanes)}", dtype)
