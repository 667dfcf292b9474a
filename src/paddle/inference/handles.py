"""The inputs and outputs of a predictor."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paddle.inference.kinds import DataType
from paddle.inference.slots import Slot
from paddlewheel.formats.pir.encoding import declared_shape
from paddlewheel.formats.shape_relaxation import require_input_dtype
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.support.errors import InvalidArgument, InvalidType, PreconditionNotMet, Unimplemented
from paddlewheel.tensor import tensor as engine


class _Held(NamedTuple):
    tensor: engine.Tensor | None
    shape: Sequence[int]
    offsets: Sequence[int] = ()
    """Where each sequence starts on the first axis, and where the last one ends; empty if there are none."""


class Tensor:
    """A handle on one input or output. It stays valid from run to run, and threads may share it."""

    def __init__(self, name: str, declared: TensorType) -> None:
        self._name, self._dtype = name, declared.dtype
        self._slot = Slot(_Held(None, declared_shape(declared.dims)))

    def reshape(self, shape: Sequence[int]) -> None:
        """Set the shape. This is optional, since `copy_from_cpu` takes the shape of its array."""
        if any(size < 0 for size in shape):
            raise InvalidArgument(f"sizes cannot be negative, but got {list(shape)}", "reshape")
        (held, _, offsets), sizes = self._slot.peek(), [int(size) for size in shape]
        if held is not None and held._data.size == np.prod(sizes):
            self._hold(engine.wrap(np.asarray(held._data).reshape(sizes)))
        else:
            self._slot.put(_Held(None, sizes, offsets))

    def copy_from_cpu(self, data: Array) -> None:
        """Take a copy of a NumPy array."""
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
        return np.array(self._contents()[0]._data, order="C")

    def shape(self) -> list[int]:
        """The shape of the data. Until there is any it is the declared one, with -1 for a free size."""
        return list(self._slot.peek().shape)

    def type(self) -> DataType:
        """The element type."""
        return DataType[self._dtype.name]

    def lod(self) -> list[list[int]]:
        """The sequence offsets, as a list of at most one level. Only programs of Paddle 1 give any."""
        offsets = self._slot.peek().offsets
        return [list(offsets)] if offsets else []

    def set_lod(self, lod: Sequence[Sequence[int]]) -> None:
        """Tell where the sequences of an input start: `[[0, 2, 5]]` is 2 rows, and then 3. `[]` is none."""
        if len(lod) > 1:
            raise Unimplemented("sequences of sequences are not supported", "set_lod")
        offsets = [operator.index(offset) for level in lod for offset in level]
        if offsets and (len(offsets) < 2 or offsets[0] or offsets != sorted(offsets)):
            raise InvalidArgument(f"offsets start at 0 and never fall, but got {offsets}", "set_lod")
        self._slot.put(self._slot.peek()._replace(offsets=offsets))

    def _hold(self, tensor: engine.Tensor, offsets: Sequence[int] | None = None) -> None:
        require_input_dtype(self._name, tensor.dtype, self._dtype)
        offsets = self._slot.peek().offsets if offsets is None else offsets
        self._slot.put(_Held(tensor, tensor._data.shape, offsets))

    def _clear(self) -> None:
        self._slot.put(_Held(None, self.shape()))
        self._slot.use()  # marked as used, so that it is not taken for a hand-over to another thread

    def _contents(self) -> tuple[engine.Tensor, Sequence[int]]:
        """The tensor and its offsets."""
        tensor, _, offsets = self._slot.use()
        if tensor is None:
            raise PreconditionNotMet(
                f"{self._name!r} has no data: fill each input with copy_from_cpu, run, and then read outputs"
            )
        return tensor, offsets
