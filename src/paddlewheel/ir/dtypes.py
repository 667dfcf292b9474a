"""Element types and the rules that combine them."""

from __future__ import annotations

import enum
import importlib
from contextlib import suppress
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.support.caching import cached_property
from paddlewheel.support.errors import InvalidType

Number: TypeAlias = bool | int | float | complex


class Kind(enum.IntEnum):
    """Families of dtypes; a mix of two takes the later one."""

    BOOL = 0
    INTEGER = 1
    FLOAT = 2
    COMPLEX = 3


class DType(enum.Enum):
    """An element type. The numbers are Paddle's, and appear in pickles."""

    BOOL = 1
    UINT8 = 2
    INT8 = 3
    UINT16 = 4
    INT16 = 5
    UINT32 = 6
    INT32 = 7
    UINT64 = 8
    INT64 = 9
    FLOAT32 = 10
    FLOAT64 = 11
    COMPLEX64 = 12
    COMPLEX128 = 13
    FLOAT16 = 15
    BFLOAT16 = 16
    FLOAT8_E4M3FN = 17
    FLOAT8_E5M2 = 18

    __hash__ = object.__hash__  # Enum's own is written in Python, and dtypes key every dispatch

    def __str__(self) -> str:
        return f"paddle.{self.label}"

    __repr__ = __str__

    def __int__(self) -> int:
        return self.value

    @cached_property
    def label(self) -> str:
        return self.name.lower()

    @cached_property
    def kind(self) -> Kind:
        words = {"bool": Kind.BOOL, "int": Kind.INTEGER, "float": Kind.FLOAT, "complex": Kind.COMPLEX}
        return next(kind for word, kind in words.items() if word in self.label)

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        if hasattr(np, self.label):
            return np.dtype(self.label)
        return np.dtype(getattr(importlib.import_module("ml_dtypes"), self.label))  # slow to import

    @cached_property
    def itemsize(self) -> int:
        return self.numpy.itemsize

    @cached_property
    def limits(self) -> Any:
        """NumPy's `finfo` or `iinfo`."""
        if self.is_narrow:
            return importlib.import_module("ml_dtypes").finfo(self.numpy)
        return np.finfo(self.numpy) if self.is_inexact else np.iinfo(self.numpy)

    @cached_property
    def is_inexact(self) -> bool:
        """Float or complex: the dtypes that have gradients."""
        return self.kind >= Kind.FLOAT

    @cached_property
    def is_narrow(self) -> bool:
        """A float of fewer than 32 bits, which is stored as such but computed in float32."""
        return self.kind is Kind.FLOAT and self not in (DType.FLOAT32, DType.FLOAT64)

    @property
    def wide(self) -> DType:
        """The dtype in which this one is computed: float32 for a narrow float, and otherwise itself."""
        return DType.FLOAT32 if self.is_narrow else self

    @property
    def real(self) -> DType:
        """The dtype of the real part."""
        return {DType.COMPLEX64: DType.FLOAT32, DType.COMPLEX128: DType.FLOAT64}.get(self, self)

    @property
    def complex(self) -> DType:
        """The narrowest complex dtype that holds this one."""
        return DType.COMPLEX128 if self.real is DType.FLOAT64 else DType.COMPLEX64


_BY_LABEL = {dtype.label: dtype for dtype in DType}
_default_float = DType.FLOAT32


class _ByNumpy(dict[np.dtype[Any], DType]):
    def __missing__(self, dtype: np.dtype[Any]) -> DType:
        if dtype.name not in _BY_LABEL:
            raise InvalidType(f"a tensor cannot hold elements of type {dtype}")
        return self.setdefault(dtype, _BY_LABEL[dtype.name])


BY_NUMPY = _ByNumpy()
from_numpy = BY_NUMPY.__getitem__
"""The DType that stores its elements exactly as a NumPy dtype does."""


def as_dtype(spelling: object) -> DType:
    """Any way that users name a dtype.

    As in Paddle, names are NumPy's, so "int" and "float" have 64 bits, but uint16 stands for bfloat16.
    """
    if type(spelling) is DType:
        return spelling
    if type(spelling) is str and spelling in _BY_LABEL and spelling != "uint16":
        return _BY_LABEL[spelling]
    if isinstance(spelling, str):
        label = spelling.removeprefix("paddle.").lower()
        if label not in _BY_LABEL:
            with suppress(TypeError, ValueError, SyntaxError):
                label = np.dtype(spelling).name
    elif isinstance(spelling, type | np.dtype):
        label = np.dtype(spelling).name
    else:
        label = ""
    if label not in _BY_LABEL:
        raise InvalidType(f"{spelling!r} is not a dtype; use one of {', '.join(_BY_LABEL)}")
    return DType.BFLOAT16 if label == "uint16" else _BY_LABEL[label]


def default_float() -> DType:
    """The dtype that Python floats and new parameters take."""
    return _default_float


def set_default_float(dtype: DType) -> None:
    global _default_float
    _default_float = dtype


@cache
def promote(first: DType, second: DType) -> DType:
    """The dtype in which tensors of these two dtypes are combined."""
    low, high = sorted((first, second), key=lambda dtype: dtype.kind)
    if low is high or (low.kind < high.kind and not low.is_inexact):
        return high
    if low.is_narrow or high.is_narrow:
        low, high = low.wide, high.wide
    promoted = from_numpy(np.promote_types(low.numpy, high.numpy))
    return promoted if promoted.kind is high.kind else DType.INT64  # NumPy: uint64 with int64 is a float


def promote_weakly(strong: DType, weak: DType) -> DType:
    """As `promote`, but `weak` (a number or a 0-D tensor) counts only if it is of a later kind."""
    if weak.kind <= strong.kind:
        return strong
    return strong.complex if strong.kind is Kind.FLOAT else weak


def dtype_of_number(number: Number) -> DType:
    """The dtype that a Python number takes when nothing else decides."""
    if isinstance(number, float):
        return _default_float
    if isinstance(number, int):
        return DType.BOOL if isinstance(number, bool) else DType.INT64
    return _default_float.complex
