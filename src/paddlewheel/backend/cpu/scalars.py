"""The scalar forms of ops, on LLVM's vectors."""

from __future__ import annotations

from paddlewheel.backend.common.builder import BOOL, FLOAT32, INT32, INT64, is_float, is_signed
from paddlewheel.backend.common.scalars import ScalarRules
from paddlewheel.backend.cpu.builder import Builder
from paddlewheel.backend.cpu.values import Element, Variable, type_name
from paddlewheel.backend.cpu.vector_math import function
from paddlewheel.ir.dtypes import DType


class Scalars(ScalarRules):
    """Failures are noted in `status`. Lanes outside `mask` hold no data, and cannot fail."""

    builder: Builder

    def __init__(self, builder: Builder, status: Variable, mask: Element | None = None) -> None:
        super().__init__(builder)
        self.status, self.mask = status, mask

    def math(self, name: str, *operands: Element) -> Element:
        return function(name, *operands)

    def _fail_unless(self, condition: Element) -> None:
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
