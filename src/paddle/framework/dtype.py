"""The dtypes by name, and the default one."""

from __future__ import annotations

from paddle._arguments import DTypeLike
from paddlewheel.ir.dtypes import DType, as_dtype, default_float, set_default_float
from paddlewheel.support.errors import InvalidType

__all__ = [
    "bfloat16",
    "bool",
    "cdouble",
    "cfloat",
    "complex64",
    "complex128",
    "double",
    "dtype",
    "float",
    "float8_e4m3fn",
    "float8_e5m2",
    "float16",
    "float32",
    "float64",
    "get_default_dtype",
    "half",
    "int",
    "int8",
    "int16",
    "int32",
    "int64",
    "long",
    "set_default_dtype",
    "short",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]

dtype = DType

bool = DType.BOOL
uint8 = DType.UINT8
uint16 = DType.UINT16
uint32 = DType.UINT32
uint64 = DType.UINT64
int8 = DType.INT8
int16 = short = DType.INT16
int32 = int = DType.INT32
int64 = long = DType.INT64
float8_e4m3fn = DType.FLOAT8_E4M3FN
float8_e5m2 = DType.FLOAT8_E5M2
bfloat16 = DType.BFLOAT16
float16 = half = DType.FLOAT16
float32 = float = DType.FLOAT32
float64 = double = DType.FLOAT64
complex64 = cfloat = DType.COMPLEX64
complex128 = cdouble = DType.COMPLEX128


def set_default_dtype(d: DTypeLike) -> None:
    """Choose the float type that Python floats and new parameters take."""
    chosen = as_dtype(d)
    if chosen not in (bfloat16, float16, float32, float64):
        raise InvalidType(
            f"needs bfloat16, float16, float32 or float64, but got {chosen.label}", "set_default_dtype"
        )
    set_default_float(chosen)


def get_default_dtype() -> str:
    """The name of the default float type."""
    return default_float().label
