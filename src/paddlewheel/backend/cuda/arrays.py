"""A tensor's data on the GPU. It may have any of our dtypes, and its views come from the ops' `restride`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import cupy
import numpy as np

from paddlewheel.backend.cuda import faults, gpu
from paddlewheel.backend.cuda.memory import Block
from paddlewheel.ir.dtypes import from_numpy
from paddlewheel.ir.graph import Array, Operation
from paddlewheel.ir.layout import Layout
from paddlewheel.tensor.devices import GPU, placement

_BITS = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64, 16: np.complex128}
"""For each size, a dtype in which CuPy moves elements unchanged."""
_QUEUED_BYTES = 64 << 10
"""CUDA puts an upload of up to this size into its queue of commands."""
_runtime = cupy.cuda.runtime


@dataclass(eq=False, slots=True, weakref_slot=True)
class DeviceArray:
    """A strided array on the GPU, without arithmetic.

    NumPy can copy it: `np.asarray` to the CPU, and `np.copyto` in any direction.
    """

    base: Any
    """What keeps the memory alive."""
    address: int
    """Of the first element."""
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]

    device = GPU
    __array_ufunc__ = None

    @classmethod
    def empty(cls, shape: Sequence[int], dtype: np.dtype[Any]) -> DeviceArray:
        gpu.select()
        block, layout = Block(math.prod(shape) * dtype.itemsize), Layout.dense(shape, dtype.itemsize)
        return cls(block, block.address, layout.shape, layout.strides, dtype)

    @classmethod
    def over(cls, array: Any, dtype: np.dtype[Any] | None = None) -> DeviceArray:
        """A view of a CuPy array's memory, optionally as another dtype of the same size."""
        pointer = array.data
        return cls(pointer, pointer.ptr, array.shape, array.strides, from_numpy(dtype or array.dtype).numpy)

    @classmethod
    def from_dlpack(cls, producer: Any, dtype: np.dtype[Any] | None) -> DeviceArray:
        gpu.select()
        return cls.over(cupy.from_dlpack(producer), dtype)

    def as_cupy(self, dtype: Any = None) -> Any:
        gpu.select()
        low, high = self.bounds
        memory = cupy.cuda.UnownedMemory(low, high - low, self.base, placement.gpu)
        pointer = cupy.cuda.MemoryPointer(memory, self.address - low)
        return cupy.ndarray(self.shape, dtype or self.dtype, pointer, self.strides)

    def as_bits(self) -> Any:
        """A CuPy view that can be copied whatever the dtype, also one that CuPy lacks."""
        return self.as_cupy(_BITS[self.itemsize])

    def exported(self, dtype: Any = None) -> Any:
        """A CuPy view for another library, which must not get what a failed op left."""
        faults.report()
        return self.as_cupy(dtype)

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
        return _flags(self.shape, self.strides, self.dtype.itemsize)

    @property
    def ctypes(self) -> SimpleNamespace:
        return SimpleNamespace(data=self.address)

    @property
    def bounds(self) -> tuple[int, int]:
        """The lowest address, and the one past the highest."""
        if 0 in self.shape:
            return self.address, self.address
        reaches = [(size - 1) * stride for size, stride in zip(self.shape, self.strides)]
        low = self.address + sum(reach for reach in reaches if reach < 0)
        return low, low + sum(map(abs, reaches)) + self.itemsize

    def laid_out(self, layout: Layout, dtype: np.dtype[Any]) -> DeviceArray:
        if 0 in layout.shape:
            return DeviceArray.empty(layout.shape, dtype)
        return DeviceArray(self.base, self.address + layout.offset, layout.shape, layout.strides, dtype)

    def viewed(self, operation: Operation) -> DeviceArray:
        """The result of a view op. It copies first where strides cannot express it, or would misalign it."""
        restride, attributes = operation.op.restride, operation.args[1:]
        assert restride is not None
        source, layout = self, restride(self.layout, *attributes)
        if layout is None or any(
            step % layout.itemsize for step in (self.address + layout.offset, *layout.strides)
        ):
            source = self.copy()
            layout = restride(source.layout, *attributes)
        assert layout is not None
        return source.laid_out(layout, operation.results[0].dtype)

    # NumPy's methods for views, which ops use to skip dispatch

    def view(self) -> DeviceArray:
        return DeviceArray(self.base, self.address, self.shape, self.strides, self.dtype)

    def reshape(self, shape: tuple[int, ...]) -> DeviceArray:
        """A view, or a copy where strides cannot express it."""
        layout = _reshaped(self.shape, self.strides, self.dtype.itemsize, *shape)
        if layout is None:
            return self.copy().reshape(shape)
        return DeviceArray(self.base, self.address, layout.shape, layout.strides, self.dtype)

    def transpose(self, order: tuple[int, ...]) -> DeviceArray:
        moved = _stand_in(self.shape, self.strides).transpose(order)
        return DeviceArray(self.base, self.address, moved.shape, moved.strides, self.dtype)

    def __getitem__(self, index: tuple[Any, ...]) -> DeviceArray:
        """For integers, slices and None, with an ellipsis."""
        whole = _stand_in(self.shape, self.strides)
        part = whole[index]
        if part.base is not whole:
            raise IndexError("only a view can be taken")
        offset = part.ctypes.data - whole.ctypes.data
        return self.laid_out(Layout(part.shape, part.strides, self.dtype.itemsize, offset), self.dtype)

    def copy(self) -> DeviceArray:
        """A row-major copy."""
        out = DeviceArray.empty(self.shape, self.dtype)
        _copy(out, self)
        return out

    def realigned(self) -> DeviceArray:
        """A copy with the same strides, whose first element is aligned as that of a new array."""
        (low, high), alignment = self.bounds, 256
        margin = -(self.address - low) % alignment
        block = Block(margin + high - low)
        start = block.address + margin
        _runtime.memcpyAsync(start, low, high - low, _runtime.memcpyDeviceToDevice, gpu.DEFAULT_STREAM)
        return DeviceArray(block, start + self.address - low, self.shape, self.strides, self.dtype)

    def item(self) -> Any:
        return np.asarray(self).item()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError(
                "a tensor on the GPU cannot share its memory with NumPy; use `.cpu()` or `.numpy()`"
            )
        gpu.select()
        faults.report()
        out, source = np.empty(self.shape, self.dtype), self if self.flags.c_contiguous else self.copy()
        if out.size:
            _runtime.memcpy(out.ctypes.data, source.address, out.nbytes, _runtime.memcpyDeviceToHost)
        return np.asarray(out, dtype)

    def __array_function__(
        self, function: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        return _FUNCTIONS[function](*args, **kwargs) if function in _FUNCTIONS else NotImplemented


@lru_cache(maxsize=1024)
def _flags(shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int) -> SimpleNamespace:
    return SimpleNamespace(c_contiguous=0 in shape or Layout(shape, strides, itemsize).is_row_major)


@lru_cache(maxsize=1024)
def _stand_in(shape: tuple[int, ...], strides: tuple[int, ...]) -> Array:
    """An array whose views NumPy can lay out. Its elements have no bytes, so nothing is ever read."""
    return np.lib.stride_tricks.as_strided(np.empty(1, np.dtype([])), shape, strides)


@lru_cache(maxsize=1024, typed=True)
def _reshaped(shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int, *new: int) -> Layout | None:
    sizes = np.broadcast_to(0, shape).reshape(new).shape  # NumPy checks them, and fills in a -1
    return Layout(shape, strides, itemsize).reshaped(sizes)


def upload(array: Array) -> DeviceArray:
    """A row-major copy on the GPU. It does not wait for earlier work, unless the array is large."""
    out, kind = DeviceArray.empty(array.shape, array.dtype), _runtime.memcpyHostToDevice
    if array.nbytes > _QUEUED_BYTES:
        source = np.asarray(array, order="C")
        _runtime.memcpy(out.address, source.ctypes.data, source.nbytes, kind)
    elif array.size:
        source = np.array(array, order="C")  # not pinned, so CUDA has read it when the call returns
        _runtime.memcpyAsync(out.address, source.ctypes.data, source.nbytes, kind, gpu.DEFAULT_STREAM)
    return out


@lru_cache(maxsize=4096)
def _number(dtype: np.dtype[Any], shape: tuple[int, ...], data: bytes) -> DeviceArray:
    return upload(np.frombuffer(data, dtype).reshape(shape))


def upload_constant(array: Array) -> DeviceArray:
    """A copy that nobody writes. Most are numbers, which many plans have in common."""
    return _number(array.dtype, array.shape, array.tobytes()) if array.size == 1 else upload(array)


def _may_share_memory(first: Any, second: Any) -> bool:
    """Compares addresses, because CuPy's function takes two imports of the same memory for unrelated."""
    if first.device != second.device or not (first.size and second.size):
        return False
    (low, high), (start, end) = first.bounds, second.bounds
    return low < end and start < high


def _copy(destination: Any, source: Any) -> None:
    """For arrays of equal shape and dtype, on either device."""
    if destination.device != GPU:
        np.copyto(destination, np.asarray(source))
    elif source.device != GPU:
        _copy(destination, upload(source))
    elif _may_share_memory(destination, source):
        _copy(destination, source.copy())
    elif source.size and source.flags.c_contiguous and destination.flags.c_contiguous:
        gpu.select()
        kind = _runtime.memcpyDeviceToDevice
        _runtime.memcpyAsync(destination.address, source.address, source.nbytes, kind, gpu.DEFAULT_STREAM)
    elif source.size:
        cupy.copyto(destination.as_bits(), source.as_bits())


def _overwrite(destination: Any, source: Any) -> None:
    """`np.copyto`. Unlike our kernels, CuPy's would go on writing after a fault."""
    faults.report()
    _copy(destination, source)


_FUNCTIONS: dict[Any, Callable[..., Any]] = {np.copyto: _overwrite, np.may_share_memory: _may_share_memory}
