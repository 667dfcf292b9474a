"""The scalar forms of ops, in CUDA C++."""

from __future__ import annotations

from paddlewheel.backend.common.scalars import ScalarRules, is_float
from paddlewheel.backend.cuda.source import BOOL, FLOAT32, INT64, Element, Source
from paddlewheel.ir.dtypes import DType


class Scalars(ScalarRules):
    def __init__(self, source: Source) -> None:
        self.source, self.where = source, source.where

    def like(self, x: Element, value: float) -> Element:
        return self.source.constant(value, x.dtype)

    def require(self, condition: Element, value: Element) -> Element:
        self.can_fail = True
        self.source.write(f"if (!{condition}) *status = 1;")
        return value

    def math(self, name: str, *operands: Element) -> Element:
        aligned = self.source.align(*operands)
        dtype = aligned[0].dtype
        return self.source.assign(f"{name}{'f' * (dtype is FLOAT32)}({', '.join(map(str, aligned))})", dtype)

    def cast(self, x: Element, dtype: DType) -> Element:
        if x.dtype is dtype:
            return x
        if x.dtype.is_narrow:
            return self.cast(self.source.assign(f"from_{x.dtype.label}({x})", FLOAT32), dtype)
        if dtype.is_narrow:
            return self.source.assign(f"to_{dtype.label}({self.cast(x, FLOAT32)})", dtype)
        if is_float(x.dtype) and not is_float(dtype) and dtype is not BOOL and dtype.itemsize < 8:
            x = self.cast(x, INT64)  # a GPU would saturate where NumPy wraps
        return self.source.assign(x.text, dtype)
