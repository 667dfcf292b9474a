"""The ranges of the dtypes."""

from __future__ import annotations

from types import SimpleNamespace
from typing import ClassVar

from paddle._arguments import DTypeLike
from paddle._keywords import also_named
from paddlewheel.ir.dtypes import Kind, as_dtype
from paddlewheel.support.errors import InvalidArgument

__all__ = ["finfo", "iinfo"]


class _Limits(SimpleNamespace):
    """Not a dataclass, since making those would take a millisecond of `import paddle`."""

    _function: ClassVar[str]

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot assign to field {name!r}")

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        fields = (f"{key}={value:{'g' if type(value) is float else ''}}" for key, value in vars(self).items())
        return f"paddle.{self._function}({', '.join(fields)})"


class FloatLimits(_Limits):
    _function = "finfo"
    min: float
    max: float
    eps: float
    resolution: float
    smallest_normal: float
    tiny: float
    bits: int
    dtype: str


class IntegerLimits(_Limits):
    _function = "iinfo"
    min: int
    max: int
    bits: int
    dtype: str


@also_named(type="dtype")
def finfo(dtype: DTypeLike) -> FloatLimits:
    """The range and the precision of a float dtype, or of the parts of a complex one."""
    real = as_dtype(dtype).real
    if real.kind is not Kind.FLOAT:
        raise InvalidArgument(f"needs a float or complex dtype, but got {real.label}", "finfo")
    limits = real.limits
    low, high, eps, tiny = map(float, (limits.min, limits.max, limits.eps, limits.tiny))
    return FloatLimits(
        min=low,
        max=high,
        eps=eps,
        resolution=10.0 ** -int(limits.precision),
        smallest_normal=tiny,
        tiny=tiny,
        bits=limits.bits,
        dtype=real.label,
    )


@also_named(type="dtype")
def iinfo(dtype: DTypeLike) -> IntegerLimits:
    """The range of an integer dtype."""
    dtype = as_dtype(dtype)
    if dtype.kind is not Kind.INTEGER:
        raise InvalidArgument(f"needs an integer dtype, but got {dtype.label}", "iinfo")
    return IntegerLimits(
        min=dtype.limits.min, max=dtype.limits.max, bits=dtype.limits.bits, dtype=dtype.label
    )
