"""The inputs of programs and of converted functions."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from paddle._arguments import DTypeLike
from paddle.base.mode import default_main_program, is_building_program
from paddlewheel.ir.dims import UNKNOWN, Dim
from paddlewheel.ir.dtypes import DType, as_dtype, default_float
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.support.errors import InvalidArgument, InvalidType, PreconditionNotMet
from paddlewheel.tensor.tensor import Tensor

__all__ = ["InputSpec", "data"]


def data(
    name: str, shape: Sequence[int | None], dtype: DTypeLike | None = None, lod_level: int = 0
) -> Tensor:
    """An input of the default main program, fed under `name`. A size of None or -1 is free.

    As in Paddle, `lod_level` changes nothing: all tensors are dense.
    """
    if not is_building_program():
        raise PreconditionNotMet("needs static mode; call paddle.enable_static() first", "static.data")
    if not isinstance(name, str):
        raise InvalidType(f"`name` must be a str, but got {type(name).__name__}", "static.data")
    dims = tuple(UNKNOWN if size == -1 else size for size in _sizes(shape, "static.data"))
    declared = TensorType(dims, default_float() if dtype is None else as_dtype(dtype))
    return default_main_program().recorder.feed(name, declared)


class InputSpec:
    """The shape and dtype that an input must have. A size of None or -1 stands for any."""

    def __init__(
        self,
        shape: Sequence[Any],
        dtype: DTypeLike | None = "float32",
        name: str | None = None,
        stop_gradient: bool = False,
    ) -> None:
        self.shape = _sizes(shape, "InputSpec")
        self.dtype: DType = default_float() if dtype is None else as_dtype(dtype)
        self.name, self.stop_gradient = name, stop_gradient

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> InputSpec:
        """The description of `tensor`."""
        if not isinstance(tensor, Tensor):
            raise InvalidArgument(f"needs a Tensor, but got {type(tensor).__name__}", "InputSpec.from_tensor")
        return cls(tensor.dims, tensor.dtype, name or tensor.name)

    @classmethod
    def from_numpy(cls, ndarray: Array, name: str | None = None) -> InputSpec:
        """The description of an array."""
        return cls(ndarray.shape, ndarray.dtype, name)

    def batch(self, batch_size: int | Sequence[int]) -> InputSpec:
        """Put an axis of `batch_size` in front, in place."""
        sizes = batch_size if isinstance(batch_size, Sequence) else [batch_size]
        if len(sizes) != 1:
            raise InvalidArgument(f"needs one size, but got {batch_size}", "InputSpec.batch")
        self.shape = _sizes(sizes, "InputSpec.batch") + self.shape
        return self

    def unbatch(self) -> InputSpec:
        """Remove the first axis, in place."""
        if not self.shape:
            raise InvalidArgument("the shape has no axis to remove", "InputSpec.unbatch")
        self.shape = self.shape[1:]
        return self

    def _identity(self) -> tuple[object, ...]:
        return self.shape, self.dtype, self.name, self.stop_gradient

    def __eq__(self, other: object) -> bool:
        return isinstance(other, InputSpec) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return "InputSpec(shape={}, dtype={}, name={}, stop_gradient={})".format(*self._identity())


def _sizes(shape: Sequence[Any], caller: str) -> tuple[int, ...]:
    if not isinstance(shape, list | tuple):
        raise InvalidType(f"`shape` must be a list or a tuple, but got {type(shape).__name__}", caller)
    try:
        sizes = tuple(-1 if size is None or isinstance(size, Dim) else operator.index(size) for size in shape)
    except TypeError:
        raise InvalidType(f"`shape` is {shape}, but must hold integers and None", caller) from None
    if min(sizes, default=0) < -1:
        raise InvalidArgument(f"`shape` is {shape}, but the only negative size is -1", caller)
    return sizes
