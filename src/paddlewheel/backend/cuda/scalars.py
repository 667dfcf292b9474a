"""The scalar forms of ops, in CUDA C++."""

from __future__ import annotations

from paddlewheel.backend.common.builder import BOOL, FLOAT32, INT64, is_float
from paddlewheel.backend.common.scalars import ScalarRules
from paddlewheel.backend.cuda.builder import Element, Kernel
from paddlewheel.ir.dtypes import DType
from paddlewheel.support.errors import Fault


class Scalars(ScalarRules):
    builder: Kernel

    def math(self, name: str, *operands: Element) -> Element:
        aligned = self.builder.align(*operands)
        dtype = aligned[0].dtype
        return self.builder.assign(f"{name}{'f' * (dtype is FLOAT32)}({', '.join(map(str, aligned))})", dtype)

    def _fail_unless(self, condition: Element, fault: Fault, *shown: Element) -> None:
        number, (first, second, *_) = (
            self.builder.faults.setdefault(fault, len(self.builder.faults)),
            (*shown, 0, 0),
        )
        self.builder.write(f"if (!{condition}) note_fault(record, w.at[1], {number}, {first}, {second});")

    def _convert(self, x: Element, dtype: DType) -> Element:
        if is_float(x.dtype) and not is_float(dtype) and dtype is not BOOL and dtype.itemsize < 8:
            x = self.cast(x, INT64)  # a GPU would saturate where NumPy wraps
        return self.builder.assign(x.text, dtype)

    def _widen(self, x: Element) -> Element:
        return self.builder.assign(f"from_{x.dtype.label}({x})", FLOAT32)

    def _narrow(self, x: Element, dtype: DType) -> Element:
        return self.builder.assign(f"to_{dtype.label}({x})", dtype)
