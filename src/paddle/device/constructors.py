"""`FloatTensor` and its relatives: `Tensor(...)` for one dtype each."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "BFloat16Tensor",
    "BoolTensor",
    "ByteTensor",
    "CharTensor",
    "DoubleTensor",
    "FloatTensor",
    "HalfTensor",
    "IntTensor",
    "LongTensor",
    "ShortTensor",
]


class _ByDType(type):
    def __instancecheck__(cls: Any, instance: object) -> bool:
        return isinstance(instance, Tensor) and instance.dtype is cls.element


class _Typed(Tensor, metaclass=_ByDType):
    element: ClassVar[DType]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        """As in Paddle, an array or a tensor keeps its own dtype."""
        is_typed = bool(args) and isinstance(args[0], np.ndarray | Tensor)
        return Tensor(*args, **kwargs, dtype=None if is_typed else cls.element)


class BFloat16Tensor(_Typed):
    element = DType.BFLOAT16


class BoolTensor(_Typed):
    element = DType.BOOL


class ByteTensor(_Typed):
    element = DType.UINT8


class CharTensor(_Typed):
    element = DType.INT8


class DoubleTensor(_Typed):
    element = DType.FLOAT64


class FloatTensor(_Typed):
    element = DType.FLOAT32


class HalfTensor(_Typed):
    element = DType.FLOAT16


class IntTensor(_Typed):
    element = DType.INT32


class LongTensor(_Typed):
    element = DType.INT64


class ShortTensor(_Typed):
    element = DType.INT16
