"""The ranges of the dtypes."""

from __future__ import annotations

from dataclasses import dataclass

from paddle._arguments import DTypeLike
from paddle._keywords import also_named
from paddlewheel.ir.dtypes import Kind, as_dtype
from paddlewheel.support.errors import InvalidArgument

__all__ = ["finfo", "iinfo"]


def _as_text(name: str, limits: object) -> str:
    fields = (f"{key}={value:{'g' if type(value) is float else ''}}" for key, value in vars(limits).items())
    return f"paddle.{name}({', '.join(fields)})"


@dataclass(frozen=True)
class FloatLimits:
    min: float
    max: float
    eps: float
    resolution: float
    smallest_normal: float
    tiny: float
    bits: int
    dtype: str

    def __repr__(self) -> str:
        return _as_text("finfo", self)


@dataclass(frozen=True)
class IntegerLimits:
    min: int
    max: int
    bits: int
    dtype: str

    def __repr__(self) -> str:
        return _as_text("iinfo", self)


@also_named(type="dtype")
def finfo(dtype: DTypeLike) -> FloatLimits:
    """The range and the precision of a float dtype, or of the parts of a complex one."""
    real = as_dtype(dtype).real
    if real.kind is not Kind.FLOAT:
        raise InvalidArgument(f"needs a float or complex dtype, but got {real.label}", "finfo")
    limits = real.limits
    low, high, eps, tiny = map(float, (limits.min, limits.max, limits.eps, limits.tiny))
    return FloatLimits(low, high, eps, 10.0 ** -int(limits.precision), tiny, tiny, limits.bits, real.label)


@also_named(type="dtype")
def iinfo(dtype: DTypeLike) -> IntegerLimits:
    """The range of an integer dtype."""
    dtype = as_dtype(dtype)
    if dtype.kind is not Kind.INTEGER:
        raise InvalidArgument(f"needs an integer dtype, but got {dtype.label}", "iinfo")
    return IntegerLimits(dtype.limits.min, dtype.limits.max, dtype.limits.bits, dtype.label)
