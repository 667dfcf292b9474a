"""The math library that the ops' scalar forms call: `m` in `lambda m, x: m.sqrt(x)`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from paddlewheel.backend.common.builder import FLOAT32, BaseBuilder, is_float, is_signed
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.support.errors import DIVISION_BY_ZERO, Fault

_ROUNDING = {"down": "floor", "up": "ceil", "toward_zero": "trunc", "to_even": "rint"}


def fits_registers(dtype: DType) -> bool:
    """Whether kernels can hold the dtype in an element. Complex numbers and float8 they cannot."""
    return dtype.kind is not Kind.COMPLEX and not (dtype.is_narrow and dtype.itemsize == 1)


class ScalarForm(NamedTuple):
    """What writing an op's scalar form once has shown: its length, and whether it checks its data."""

    instructions: int
    can_fail: bool


class ScalarRules(ABC):
    """Each method writes code for what the op's NumPy kernel computes.

    It may raise NotImplementedError instead, which leaves the op to that kernel. A back end supplies the
    abstract methods, and its elements have `is_constant`.
    """

    can_fail = False

    def __init__(self, builder: BaseBuilder[Any]) -> None:
        self.builder, self.where = builder, builder.where

    @abstractmethod
    def math(self, name: str, *operands: Any) -> Any:
        """The function that has this name in the C library."""

    @abstractmethod
    def _fail_unless(self, condition: Any, fault: Fault, *shown: Any) -> None:
        """Set the kernel's status where `condition` is false. The kernel runs on."""

    @abstractmethod
    def _widen(self, x: Any) -> Any:
        """A narrow float as float32."""

    @abstractmethod
    def _narrow(self, x: Any, dtype: DType) -> Any:
        """A float32 as a narrow float, rounded to nearest even."""

    @abstractmethod
    def _convert(self, x: Any, dtype: DType) -> Any:
        """A cast between two different dtypes, neither of them a narrow float."""

    def like(self, x: Any, value: float) -> Any:
        """A constant of the type of `x`."""
        return self.builder.constant(value, x.dtype, x.lanes)

    def require(self, condition: Any, value: Any, fault: Fault, *shown: Any) -> Any:
        """`value`, and a failed run unless `condition` holds. `shown` fill in the fault's reason."""
        self.can_fail = True
        self._fail_unless(condition, fault, *shown)
        return value

    def cast(self, x: Any, dtype: DType) -> Any:
        if x.dtype is dtype:
            return x
        if x.dtype.is_narrow:
            return self.cast(self._widen(x), dtype)
        if dtype.is_narrow:
            return self._narrow(self.cast(x, FLOAT32), dtype)
        return self._convert(x, dtype)

    def sqrt(self, x: Any) -> Any:
        return self.math("sqrt", x)

    def abs(self, x: Any) -> Any:
        return self.math("fabs", x) if is_float(x.dtype) else self.where(x < 0, -x, x)

    def round(self, x: Any, mode: str) -> Any:
        return self.math(_ROUNDING[mode], x) if is_float(x.dtype) else x

    def maximum(self, x: Any, y: Any) -> Any:
        """A NaN on either side gives NaN, as in NumPy."""
        if y.is_constant:  # `y == y` folds away, which leaves one comparison
            return self.where(~(x <= y) & (y == y), x, y)
        return self.where(x != x, x, self.where(x > y, x, y))

    def minimum(self, x: Any, y: Any) -> Any:
        if y.is_constant:
            return self.where(~(x >= y) & (y == y), x, y)
        return self.where(x != x, x, self.where(x < y, x, y))

    def power(self, x: Any, y: Any) -> Any:
        if not is_float(x.dtype):
            raise NotImplementedError
        return self.math("pow", x, y)

    def divmod(self, x: Any, y: Any) -> tuple[Any, Any]:
        """As in Python, the quotient rounds down. An integer division by zero fails the run."""
        if is_float(x.dtype):
            return self._float_divmod(x, y)
        self.require(y != 0, y, DIVISION_BY_ZERO)
        if not is_signed(x.dtype):
            divisor = self.where(y == 0, 1, y)
            return x // divisor, x % divisor
        divisor = self.where((y == 0) | (y == -1), 1, y)  # x / 0 and INT_MIN / -1 would trap
        quotient, remainder = self.where(y == -1, -x, x // divisor), x % divisor
        overshot = (remainder != 0) & ((remainder ^ y) < 0)
        return self.where(overshot, quotient - 1, quotient), self.where(overshot, remainder + y, remainder)

    def _float_divmod(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Through the exact remainder, as `floor(x / y)` is one too high where the division rounds up."""
        remainder = self.math("fmod", x, y)
        overshot = (remainder != 0) & ((remainder < 0) != (y < 0))
        quotient = self.round((x - remainder) / y, "to_even")
        quotient = self.where(overshot, quotient - 1, quotient)
        quotient = self.where(quotient == 0, self.math("copysign", quotient, x / y), quotient)
        remainder = self.where(
            remainder == 0,
            self.math("copysign", remainder, y),
            self.where(overshot, remainder + y, remainder),
        )
        return self.where(y == 0, x / y, quotient), remainder
