"""Tensor records: the binary form of one array. A `.pdiparams` file is such records back to back."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from paddlewheel.formats.files import BoundedReader
from paddlewheel.ir.dtypes import DType, from_numpy
from paddlewheel.ir.graph import Array, TensorType

MAGIC = bytes(4)
"""A record starts with its version, 0."""

DTYPE_BY_CODE = {
    0: DType.BOOL,
    1: DType.INT16,
    2: DType.INT32,
    3: DType.INT64,
    4: DType.FLOAT16,
    5: DType.FLOAT32,
    6: DType.FLOAT64,
    20: DType.UINT8,
    21: DType.INT8,
    22: DType.BFLOAT16,
    23: DType.COMPLEX64,
    24: DType.COMPLEX128,
    32: DType.FLOAT8_E4M3FN,
    33: DType.FLOAT8_E5M2,
    36: DType.UINT16,
    37: DType.UINT32,
    38: DType.UINT64,
}
_CODE_BY_DTYPE = {dtype: code for code, dtype in DTYPE_BY_CODE.items()}

# The description is a protobuf message of two varint fields, with these tags.
_DTYPE_TAG, _SIZE_TAG = 0x08, 0x10
_LONGEST_DESCRIPTION = 1024


def write_record(stream: BinaryIO, array: Array) -> None:
    numbers = [_DTYPE_TAG, _CODE_BY_DTYPE[from_numpy(array.dtype)]]
    for size in array.shape:
        numbers += _SIZE_TAG, size
    description = b"".join(map(_varint, numbers))
    stream.write(struct.pack("<IQIi", 0, 0, 0, len(description)) + description)
    stream.write(np.ravel(array).view(np.uint8).data)


def read_record(source: BoundedReader) -> Array:
    return read_elements(source, read_header(source))


def read_header(source: BoundedReader) -> TensorType:
    version, levels = struct.unpack("<IQ", source.read(12))
    if version:
        raise ValueError("it is not a tensor record")
    for _ in range(levels):  # skip the LoD, the sequence offsets that old tensors have
        source.read(int.from_bytes(source.read(8), "little"))
    version, length = struct.unpack("<Ii", source.read(8))
    numbers = [] if version or length > _LONGEST_DESCRIPTION else list(_varints(source.read(length)))
    tags, values = numbers[::2], numbers[1::2]
    if tags != [_DTYPE_TAG] + [_SIZE_TAG] * (len(values) - 1) or not values or values[0] not in DTYPE_BY_CODE:
        raise ValueError("a tensor record has no valid dtype and shape")
    return TensorType(tuple(values[1:]), DTYPE_BY_CODE[values[0]])


def read_elements(source: BoundedReader, type: TensorType) -> Array:
    shape: Any = type.dims
    dtype = type.dtype
    return source.read_array(shape, dtype.numpy)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _varints(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield number
            number = shift = 0
