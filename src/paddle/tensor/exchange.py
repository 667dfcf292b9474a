"""Memory that tensors share with NumPy, with files and, through DLPack, with other libraries."""

from __future__ import annotations

import ctypes
import os
from types import SimpleNamespace
from typing import Any

import numpy as np

from paddle._arguments import DTypeLike, require_tensor
from paddle.base.mode import is_building_program
from paddle.device import PlaceLike, as_place, moved, resolve_device
from paddle.tensor.conversion import over_array, require_no_trace, to_tensor, wrap_shared
from paddle.tensor.methods import extends_tensor
from paddlewheel.ir.dtypes import DType, as_dtype
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument, InvalidType, OutOfRange
from paddlewheel.tensor.tensor import Tensor, export, is_symbolic, require_data, storage_of, wrap

_CPU, _CUDA = 1, 2
_UNSIGNED = 1
_TYPE_CODES = {DType.BFLOAT16: 4, DType.FLOAT8_E4M3FN: 10, DType.FLOAT8_E5M2: 12}
"""DLPack's codes for the dtypes that NumPy does not exchange. They pass through it as unsigned integers."""

_TYPE_OFFSETS = {b"dltensor": 20, b"dltensor_versioned": 52}
"""Where the type code lies in each kind of capsule, by dlpack.h. The number of bits follows it."""
_DEVICE_OFFSET = -12  # from the type code to the device's kind and number
_FLAGS_OFFSET = -28  # likewise to the flags, which only a versioned capsule has
_READ_ONLY = 1

_is_capsule = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _element_type(capsule: object) -> Any:
    """The type code and the number of bits, as two writable bytes."""
    for name, offset in _TYPE_OFFSETS.items():
        if _is_capsule(capsule, name):
            return (ctypes.c_uint8 * 2).from_address(_address_in(capsule, name) + offset)
    raise InvalidType(
        f"needs an object with `__dlpack__` or an unused DLPack capsule, but got {capsule!r:.80}",
        "from_dlpack",
    )


@extends_tensor
class _Exchange(Tensor):
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A DLPack capsule over the tensor's memory."""
        if not self.stop_gradient:
            raise BufferError("a tensor that takes gradients cannot be exported; use tensor.detach()")
        if stream not in (None, -1) and not self.is_cuda:
            raise InvalidArgument(f"`stream` is {stream}, but the CPU has no streams", "__dlpack__")
        stream = stream if self.is_cuda else None
        return _capsule(self, stream=stream, max_version=max_version, dl_device=dl_device, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CUDA, self.get_device()) if self.is_cuda else (_CPU, 0)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """The tensor's memory, for CuPy, Numba and others. Only a tensor on the GPU has it."""
        if not self.is_cuda or is_symbolic(self) or self.dtype in _TYPE_CODES:
            raise AttributeError("only a tensor on the GPU, of a dtype that NumPy has, has this interface")
        if not self.stop_gradient:
            raise BufferError("a tensor that takes gradients cannot be exported; use tensor.detach()")
        array: Any = export(self)
        return array.exported().__cuda_array_interface__


def _capsule(x: Tensor, copy: bool | None = None, **options: Any) -> Any:
    array: Any = require_data(x)
    if copy is None and min(array.strides, default=0) < 0 and storage_of(x).shared:
        copy = True  # PyTorch aborts the process on a negative stride
    if not copy:
        export(x)
    array = array.copy() if copy else x._data
    dtype = f"u{array.itemsize}" if x.dtype in _TYPE_CODES else array.dtype
    view = array.exported(dtype) if x.is_cuda else array.view(dtype)
    capsule = view.__dlpack__(copy=None if copy else copy, **options)
    if x.dtype in _TYPE_CODES:
        _element_type(capsule)[0] = _TYPE_CODES[x.dtype]
    return capsule


def to_dlpack(x: Tensor) -> Any:
    """A DLPack capsule over the memory of `x`. It can be consumed once."""
    require_tensor("to_dlpack", x)
    return _capsule(x)


def from_dlpack(dlpack: Any, *, device: PlaceLike = None, copy: bool | None = None) -> Tensor:
    """A tensor over the memory of a capsule, or of an object with `__dlpack__`.

    Memory that is read-only, or on the CPU misaligned, is copied, unless `copy` is False.
    """
    tensor = _imported(dlpack, copy)
    if copy is False and device is not None and as_place(device) != tensor.place:
        raise BufferError("memory on another device must be copied")
    return moved(tensor, device)


def _imported(dlpack: Any, copy: bool | None) -> Tensor:
    if isinstance(dlpack, Tensor):
        return to_tensor(dlpack, place=dlpack.place) if copy else dlpack.detach()
    if isinstance(dlpack, np.ndarray):
        return over_array(dlpack, copy)
    require_no_trace()
    capsule = _capsule_from(dlpack) if hasattr(dlpack, "__dlpack__") else dlpack
    element, has_flags = _element_type(capsule), _is_capsule(capsule, b"dltensor_versioned")
    dtype = next((x for x, code in _TYPE_CODES.items() if [code, 8 * x.itemsize] == element[:]), None)
    if dtype:
        element[0] = _UNSIGNED
    kind, number = (ctypes.c_int32 * 2).from_address(ctypes.addressof(element) + _DEVICE_OFFSET)
    producer = SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: (kind, number))
    if kind == _CUDA:
        flags = ctypes.c_uint64.from_address(ctypes.addressof(element) + _FLAGS_OFFSET)
        is_read_only = has_flags and bool(flags.value & _READ_ONLY)
        must_copy = is_read_only or is_building_program()
        if copy is False and must_copy:
            raise BufferError("memory that is read-only or meant for a Program must be copied")
        if is_read_only:  # CuPy has no such arrays
            flags.value ^= _READ_ONLY
        return _from_gpu(producer, number, dtype, copy or must_copy)
    array = np.from_dlpack(producer)
    if not has_flags:  # NumPy takes such memory for read-only, but all its producers mean it to be written
        writable = array.__array_interface__ | {"data": (array.ctypes.data, False)}
        array = np.asarray(SimpleNamespace(__array_interface__=writable, owner=array))
    return over_array(array.view(dtype.numpy) if dtype else array, copy)


def _from_gpu(producer: Any, number: int, dtype: DType | None, copy: bool | None) -> Tensor:
    resolve_device(f"gpu:{number}")
    from paddlewheel.backend.cuda.arrays import DeviceArray

    array: Any = DeviceArray.from_dlpack(producer, dtype and dtype.numpy)
    if array.address % array.itemsize:  # one such read would end all use of the GPU
        raise BufferError(f"memory on the GPU must be aligned to its elements' {array.itemsize} bytes")
    return wrap(array.copy()) if copy else wrap_shared(array)


def _capsule_from(producer: Any) -> Any:
    """None has CUDA's default stream wait for the producer's work. It is not every producer's default."""
    try:
        return producer.__dlpack__(stream=None, max_version=(1, 0))
    except TypeError:  # the protocol's way to find a producer from before version 1
        return producer.__dlpack__()


def from_numpy(ndarray: Array) -> Tensor:
    """As in Paddle, a copy of an array. `from_dlpack` shares its memory."""
    if not isinstance(ndarray, np.ndarray):
        raise InvalidType(f"needs a NumPy array, but got {type(ndarray).__name__}", "from_numpy")
    return to_tensor(ndarray, place="cpu")


class MmapStorage:
    """The first `nbytes` of a file, mapped into memory. Writes to its tensors never reach the file."""

    def __init__(self, filename: str | os.PathLike[str], nbytes: int) -> None:
        self._bytes = np.memmap(filename, np.uint8, "c", shape=nbytes)

    def get_slice(
        self, dtype: DTypeLike | None = "uint8", start: int = 0, stop: int = -1, step: int = 1
    ) -> Tensor:
        """As in Paddle, `len(range(start, stop, step))` elements in a row, from byte `start` on.

        A `stop` of -1 means the end of the file.
        """
        element = as_dtype(dtype or "uint8").numpy
        room = (len(self._bytes) - start) // element.itemsize
        count = len(range(0, room, step) if stop == -1 else range(start, stop, step))
        if start < 0 or count > room:
            raise OutOfRange(
                f"{len(self._bytes)} bytes lack {count} elements from byte {start} on", "get_slice"
            )
        return over_array(self._bytes[start : start + count * element.itemsize].view(element), None)
