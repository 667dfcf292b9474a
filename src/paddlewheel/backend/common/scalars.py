"""What the ops' scalar forms are written against: `m` in `lambda m, x: m.sqrt(x)`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from paddlewheel.ir.dtypes import DType, Kind

_ROUNDING = {"down": "floor", "up": "ceil", "toward_zero": "trunc", "to_even": "rint"}


def is_float(dtype: DType) -> bool:
    """Narrow floats are not: they are carried as their bits."""
    return dtype in (DType.FLOAT32, DType.FLOAT64)


def is_signed(dtype: DType) -> bool:
    return dtype.label.startswith("int")


def fits_registers(dtype: DType) -> bool:
    return dtype.kind is not Kind.COMPLEX and not (dtype.is_narrow and dtype.itemsize == 1)


class ScalarForm(NamedTuple):
    instructions: int
    can_fail: bool


class ScalarRules(ABC):
    """Each method gives what the NumPy kernel does, or raises NotImplementedError to leave the op to it.

    A back end's elements have a `dtype`, `is_constant`, and Python's operators with C's meaning.
    """

    where: Callable[[Any, Any, Any], Any]
    can_fail = False

    @abstractmethod
    def like(self, x: Any, value: float) -> Any:
        """A constant of the type of `x`."""

    @abstractmethod
    def require(self, condition: Any, value: Any) -> Any:
        """`value`, and a failed run unless `condition` holds. The interpreter then raises the op's error."""

    @abstractmethod
    def math(self, name: str, *operands: Any) -> Any:
        """The function that has this name in the C library."""

    @abstractmethod
    def cast(self, x: Any, dtype: DType) -> Any: ...

    def sqrt(self, x: Any) -> Any:
        return self.math("sqrt", x)

    def abs(self, x: Any) -> Any:
        return self.math("fabs", x) if is_float(x.dtype) else self.where(x < 0, -x, x)

    def round(self, x: Any, mode: str) -> Any:
        return self.math(_ROUNDING[mode], x) if is_float(x.dtype) else x

    def maximum(self, x: Any, y: Any) -> Any:
        if y.is_constant:  # it folds to one comparison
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

    def _float_divmod(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Through the exact remainder, as `floor(x / y)` is one too high where the division rounds up."""
        rest = self.math("fmod", x, y)
        overshot = (rest != 0) & ((rest < 0) != (y < 0))
        quotient = self.round((x - rest) / y, "to_even")
        quotient = self.where(overshot, quotient - 1, quotient)
        quotient = self.where(quotient == 0, self.math("copysign", quotient, x / y), quotient)
        rest = self.where(rest == 0, self.math("copysign", rest, y), self.where(overshot, rest + y, rest))
        return self.where(y == 0, x / y, quotient), rest
