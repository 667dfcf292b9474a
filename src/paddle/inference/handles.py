"""The inputs and outputs of a predictor."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from paddle.inference.kinds import DataType
from paddlewheel.core import tensor as engine
from paddlewheel.core.dtypes import from_numpy
from paddlewheel.core.errors import InvalidArgument, InvalidType, PreconditionNotMet, Unimplemented
from paddlewheel.core.ir import Array, TensorType


class Tensor:
    """A handle on one input or output. It stays valid from run to run."""

    def __init__(self, name: str, declared: TensorType) -> None:
        self._name, self._dtype = name, declared.dtype
        self._shape = [size if isinstance(size, int) else -1 for size in declared.dims]
        self._held: engine.Tensor | None = None

    def reshape(self, shape: Sequence[int]) -> None:
        """Set the shape. This is optional, since `copy_from_cpu` takes the shape of its array."""
        if any(size < 0 for size in shape):
            raise InvalidArgument(f"sizes cannot be negative, but got {list(shape)}", "reshape")
        held, self._held, self._shape = self._held, None, [int(size) for size in shape]
        if held is not None and held._data.size == np.prod(self._shape):
            self._held = engine.wrap(np.asarray(held._data).reshape(self._shape))

    def copy_from_cpu(self, data: Array) -> None:
        """Take a copy of a NumPy array, which must have the dtype that the model declares."""
        if not isinstance(data, np.ndarray):
            raise InvalidType(f"needs a NumPy array, but got {type(data).__name__}", "copy_from_cpu")
        self._hold(engine.wrap(np.array(data, data.dtype.newbyteorder("="), order="C")))

    def share_external_data(self, data: engine.Tensor) -> None:
        """Take a `paddle.Tensor` without copying it. A run reads what the tensor holds by then."""
        if not isinstance(data, engine.Tensor):
            raise InvalidType(f"input {self._name!r} needs a Tensor, but got {type(data).__name__}")
        engine.require_data(data)
        self._hold(data)

    def copy_to_cpu(self) -> Array:
        """A copy of the data, as a NumPy array."""
        return np.array(self._tensor()._data, order="C")

    def shape(self) -> list[int]:
        """The shape of the data. Until there is any it is the declared one, with -1 for a free size."""
        return list(self._shape)

    def type(self) -> DataType:
        """The element type."""
        return DataType[self._dtype.name]

    def lod(self) -> list[list[int]]:
        """Empty: tensors have no levels of sequence offsets."""
        return []

    def set_lod(self, lod: Sequence[Sequence[int]]) -> None:
        """Accepts only an empty list."""
        if lod:
            raise Unimplemented("tensors have no levels of sequence offsets; pad the batch", "set_lod")

    def _hold(self, tensor: engine.Tensor) -> None:
        if (dtype := from_numpy(tensor._data.dtype)) is not self._dtype:
            raise InvalidArgument(f"input {self._name!r} is {self._dtype.label}, but got {dtype.label}")
        self._held, self._shape = tensor, list(tensor._data.shape)

    def _tensor(self) -> engine.Tensor:
        if self._held is None:
            raise PreconditionNotMet(
                f"{self._name!r} has no data: fill each input with copy_from_cpu, run, and then read outputs"
            )
        return self._held
