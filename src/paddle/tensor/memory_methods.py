"""The methods that tell how a tensor lies in memory."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np

from paddle.device import Place, PlaceLike
from paddle.tensor.conversion import to_tensor
from paddle.tensor.inplace import overwrite
from paddle.tensor.methods import extends_tensor
from paddle.tensor.strided import row_major_strides
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ops import casting
from paddlewheel.ops.creation.constants import full
from paddlewheel.tensor.tensor import Tensor, export, on_device_of, read, require_data, share, storage_of
from paddlewheel.tensor.views import is_contiguous


class VariableKind(Enum):
    """What a variable holds. There are no tensors of text here, but toolkits test for them."""

    DENSE_TENSOR = 7
    SELECTED_ROWS = 8
    RAW = 17
    STRING = 25
    STRINGS = 26
    VOCAB = 27


class DenseTensor:
    """A tensor's elements, as older programs reach them: `x.value().get_tensor().set(array, place)`."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    def set(self, array: Array, place: PlaceLike = None) -> None:
        """Replace the elements with a copy of `array`."""
        overwrite(self.tensor, to_tensor(np.asarray(array), place=place or self.tensor.place), False)

    def _share_data_with(self, other: DenseTensor) -> None:
        self.tensor.data = other.tensor

    def _clear(self) -> None:
        self.tensor._clear()

    def _is_initialized(self) -> bool:
        return self.tensor._is_initialized()

    def _numel(self) -> int:
        return self.tensor._numel()

    def _slice(self, start: int, end: int) -> DenseTensor:
        return DenseTensor(self.tensor._slice(start, end))

    def _set_dims(self, dims: Sequence[int]) -> None:
        self.tensor.data = self.tensor.detach().reshape(dims)

    def _dtype(self) -> DType:
        return self.tensor.dtype

    def _place(self) -> Place:
        return self.tensor.place

    def shape(self) -> list[int]:
        return list(self.tensor.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.tensor.__array__(dtype, copy)


@extends_tensor
class _Memory(Tensor):
    @property
    def strides(self) -> list[int]:
        """How many elements apart the neighbours on each axis lie."""
        array = _shared_array(self)
        return [stride // array.itemsize for stride in array.strides]

    def stride(self, dim: int | None = None) -> list[int] | int:
        """`strides`, or one of them."""
        return self.strides if dim is None else self.strides[dim]

    def get_strides(self) -> list[int]:
        """`strides`."""
        return self.strides

    @property
    def offset(self) -> int:
        """How many bytes into its storage the first element lies."""
        array, whole = _shared_array(self), storage_of(self).whole
        return array.ctypes.data - whole.ctypes.data if array.size and whole is not None else 0

    @property
    def layout(self) -> str:
        """As in Paddle, "NCHW" for every tensor. `strides` tells the order in memory."""
        return "NCHW"

    def data_ptr(self) -> int:
        """The address of the first element; 0 if there is none."""
        array = export(self)  # the caller may write to it at any time
        return array.ctypes.data if array.size else 0

    def is_contiguous(self) -> bool:
        """Whether the elements lie in row-major order, without gaps."""
        return is_contiguous(self)

    def contiguous(self) -> Tensor:
        """The tensor itself if it is contiguous, otherwise a copy that is."""
        return self if is_contiguous(self) else casting.assign(self)

    def _is_shared_buffer_with(self, other: Tensor) -> bool:
        return storage_of(self) is storage_of(other)

    def _share_buffer_to(self, other: Tensor) -> None:
        """Put `other`, in its own shape, over this tensor's memory."""
        other.data = self.detach().as_strided(other.dims, row_major_strides(other.dims), self.offset)

    _unsafe_share_buffer_to = _share_buffer_to

    def _clear(self) -> None:
        """Let go of the memory, and become empty. Other tensors over that memory keep it."""
        if self._is_initialized():  # a backward pass may still start here, with a gradient of the old shape
            vars(self)["_cleared_type"] = self.tensor_type
        with on_device_of(self):
            self.data = full((0,), 0, self.dtype)

    _clear_data = _clear_dataptr = _clear_to_zero_allocation = _clear

    def _md5sum(self) -> str:
        import hashlib  # `import paddle` does without it

        return hashlib.md5(read(self).tobytes(), usedforsecurity=False).hexdigest()

    def _share_underline_tensor_to(self, other: Tensor) -> None:
        other.data = self

    def _slice(self, start: int, end: int) -> Tensor:
        return self.detach()[start:end]

    def _is_initialized(self) -> bool:
        """Whether the tensor holds any memory."""
        return 0 not in self.dims

    def _numel(self) -> int:
        return int(self.size)

    def _copy_to(self, place: PlaceLike, blocking: bool = True) -> Tensor:
        return to_tensor(self, place=place)

    @property
    def type(self) -> VariableKind:
        return VariableKind.SELECTED_ROWS if self.is_selected_rows() else VariableKind.DENSE_TENSOR

    def value(self) -> Tensor:
        """The tensor itself."""
        return self

    def get_tensor(self) -> DenseTensor:
        """A handle to read and replace the elements by."""
        return DenseTensor(self)

    def is_selected_rows(self) -> bool:
        """Whether the tensor is a row-sparse gradient."""
        return False

    def is_dist(self) -> bool:
        """Whether the tensor is spread over several ranks, as none here is."""
        return False


def _shared_array(tensor: Tensor) -> Array:
    """The tensor's array. Once it is shared, the engine no longer changes its memory order."""
    require_data(tensor)
    return share(tensor)
