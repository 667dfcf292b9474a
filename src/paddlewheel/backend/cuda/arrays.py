"""A tensor's data on the GPU. It may have any of our dtypes, and its views come from the ops' `restride`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import cupy
import numpy as np

from paddlewheel.backend.cuda import gpu, memory
from paddlewheel.ir.dtypes import from_numpy
from paddlewheel.ir.graph import Array, Operation
from paddlewheel.ir.layout import Layout
from paddlewheel.tensor.devices import GPU

_BITS = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64, 16: np.complex128}
"""For each size, a dtype in which CuPy moves elements unchanged."""


@dataclass(eq=False, slots=True)
class DeviceArray:
    """A strided array on the GPU, without arithmetic.

    NumPy can copy it: `np.asarray` to the CPU, and `np.copyto` in any direction.
    """

    pointer: Any
    """CuPy's pointer to the first element, which keeps the memory alive."""
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]

    device = GPU
    __array_ufunc__ = None

    @classmethod
    def empty(cls, shape: Sequence[int], dtype: np.dtype[Any]) -> DeviceArray:
        gpu.select()
        layout = Layout.dense(shape, dtype.itemsize)
        array = cls(memory.allocate(math.prod(shape) * dtype.itemsize), layout.shape, layout.strides, dtype)
        memory.usage()
        return array

    @classmethod
    def over(cls, array: Any, dtype: np.dtype[Any] | None = None) -> DeviceArray:
        """A view of a CuPy array's memory, optionally as another dtype of the same size."""
        return cls(array.data, array.shape, array.strides, from_numpy(dtype or array.dtype).numpy)

    @classmethod
    def from_dlpack(cls, producer: Any, dtype: np.dtype[Any] | None) -> DeviceArray:
        gpu.select()
        return cls.over(cupy.from_dlpack(producer), dtype)

    def as_cupy(self, dtype: Any = None) -> Any:
        gpu.select()
        return cupy.ndarray(self.shape, dtype or self.dtype, self.pointer, self.strides)

    def as_bits(self) -> Any:
        """A CuPy view that can be copied whatever the dtype, also one that CuPy lacks."""
        return self.as_cupy(_BITS[self.itemsize])

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def layout(self) -> Layout:
        return Layout(self.shape, self.strides, self.itemsize)

    @property
    def flags(self) -> SimpleNamespace:
        return SimpleNamespace(c_contiguous=not self.size or self.layout.is_row_major)

    @property
    def ctypes(self) -> SimpleNamespace:
        return SimpleNamespace(data=self.pointer.ptr)

    @property
    def bounds(self) -> tuple[int, int]:
        """The lowest address, and the one past the highest."""
        reaches = [(size - 1) * stride for size, stride in zip(self.shape, self.strides)]
        low = self.pointer.ptr + sum(reach for reach in reaches if reach < 0)
        return low, low + sum(map(abs, reaches)) + self.itemsize

    def laid_out(self, layout: Layout, dtype: np.dtype[Any]) -> DeviceArray:
        if 0 in layout.shape:
            return DeviceArray.empty(layout.shape, dtype)
        return DeviceArray(self.pointer + layout.offset, layout.shape, layout.strides, dtype)

    def viewed(self, operation: Operation) -> DeviceArray:
        """The result of a view op. It copies first where strides cannot express it, or would misalign it."""
        restride, attributes = operation.op.restride, operation.args[1:]
        assert restride is not None
        source, layout = self, restride(self.layout, *attributes)
        if layout is None or any(
            step % layout.itemsize for step in (self.pointer.ptr + layout.offset, *layout.strides)
        ):
            source = self.copy()
            layout = restride(source.layout, *attributes)
        assert layout is not None
        return source.laid_out(layout, operation.results[0].dtype)

    def copy(self) -> DeviceArray:
        """A row-major copy."""
        out = DeviceArray.empty(self.shape, self.dtype)
        _copy(out, self)
        return out

    def item(self) -> Any:
        return np.asarray(self).item()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError(
                "a tensor on the GPU cannot share its memory with NumPy; use `.cpu()` or `.numpy()`"
            )
        return np.asarray(self.as_bits().get().view(self.dtype), dtype)

    def __array_function__(
        self, function: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        return _FUNCTIONS[function](*args, **kwargs) if function in _FUNCTIONS else NotImplemented


def upload(array: Array) -> DeviceArray:
    """A row-major copy on the GPU."""
    out = DeviceArray.empty(array.shape, array.dtype)
    if array.size:
        out.as_bits().set(np.asarray(array, order="C").view(_BITS[array.itemsize]))
    return out


def _may_share_memory(first: Any, second: Any) -> bool:
    """Compares addresses, because CuPy's function takes two imports of the same memory for unrelated."""
    if first.device != second.device or not (first.size and second.size):
        return False
    (low, high), (start, end) = first.bounds, second.bounds
    return low < end and start < high


def _copy(destination: Any, source: Any) -> None:
    """`np.copyto` for arrays of equal shape and dtype, on either device."""
    if destination.device != GPU:
        np.copyto(destination, np.asarray(source))
    elif source.device != GPU:
        _copy(destination, upload(source))
    elif _may_share_memory(destination, source):
        _copy(destination, source.copy())
    elif source.size:
        cupy.copyto(destination.as_bits(), source.as_bits())


_FUNCTIONS: dict[Any, Callable[..., Any]] = {np.copyto: _copy, np.may_share_memory: _may_share_memory}
