"""The methods that give a tensor in another dtype, or on another device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddle._arguments import DTypeLike
from paddle.device import PlaceLike, gpu_number, moved, names_device
from paddle.tensor._elementwise import named
from paddle.tensor.methods import extends_tensor
from paddlewheel.ir.dtypes import DType, as_dtype
from paddlewheel.ops import casting
from paddlewheel.ops.casting import as_type
from paddlewheel.tensor.tensor import Tensor

_OWN_NAMES = "bool uint8 int8 int16 int32 int64 bfloat16 float16 float32 float64 complex64 complex128"
_SHORTHANDS = {
    **{name: as_dtype(name) for name in f"{_OWN_NAMES} long half double".split()},
    "int": DType.INT32,
    "float": DType.FLOAT32,
    "byte": DType.UINT8,
    "char": DType.INT8,
    "short": DType.INT16,
    "cfloat": DType.COMPLEX64,
    "cdouble": DType.COMPLEX128,
}


@extends_tensor
class _Casting(Tensor):
    def astype(self, dtype: DTypeLike) -> Tensor:
        """The tensor in another dtype; itself, if it has that already."""
        return as_type(self, as_dtype(dtype))

    def to(
        self,
        *targets: Any,
        device: PlaceLike = None,
        dtype: DTypeLike | None = None,
        other: Tensor | None = None,
        blocking: bool | None = None,
        non_blocking: bool = False,
        copy: bool = False,
    ) -> Tensor:
        """The tensor with another dtype or device, or with those of another tensor."""
        for target in (*targets, other):
            if isinstance(target, Tensor):
                dtype, device = target.dtype, target.place
            elif names_device(target):
                device = target
            elif not isinstance(target, bool | None):  # a bool is `blocking`, a hint
                dtype = target
        copy = copy or isinstance(dtype, str)  # as in Paddle, even if it names the present dtype
        dtype = self.dtype if dtype is None else as_dtype(dtype)
        return moved(casting.cast(self, dtype) if copy else as_type(self, dtype), device)

    _to = to

    def cpu(self) -> Tensor:
        """The tensor on the CPU; itself, if it is there already."""
        return moved(self, "cpu")

    def cuda(self, device_id: PlaceLike | int = None, blocking: bool = True) -> Tensor:
        """The tensor on a GPU; itself, if it is there already. `blocking` is a hint, without effect."""
        return moved(self, f"gpu:{gpu_number(device_id)}")

    def pin_memory(self, blocking: bool = True) -> Tensor:
        """A hint for copies to a GPU, which has no effect."""
        return self

    def type_as(self, other: Tensor) -> Tensor:
        """The tensor in the dtype of `other`."""
        return as_type(self, other.dtype)


def _shorthand(name: str, dtype: DType) -> Callable[[Tensor], Tensor]:
    def method(self: Tensor) -> Tensor:
        return as_type(self, dtype)

    return named(method, name, f"The tensor as {dtype.label}.", __name__)


for _name, _dtype in _SHORTHANDS.items():
    setattr(Tensor, _name, _shorthand(_name, _dtype))
