"""Reading parts of a large file through a memory map."""

from __future__ import annotations

import math
import mmap
import operator
import os
from collections.abc import Sequence
from typing import Any, BinaryIO, cast

import numpy as np

from paddlewheel.formats.files import BoundedReader
from paddlewheel.ir.graph import Array


class MappedReader(BoundedReader):
    """Its arrays are read-only views of the file, whose elements come from the disk only if they are used.

    Copy what is wanted and drop the views: using one after the file was cut short would end the process.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        with open(path, "rb") as stream:
            self._map = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        self._stream, self.remaining = cast("BinaryIO", self._map), len(self._map)

    def view(self, count: int) -> memoryview:
        """As `read`, without a copy."""
        start = self._map.tell()
        self._map.seek(self._claim(count), os.SEEK_CUR)
        return memoryview(self._map)[start : start + count]

    def read_array(self, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
        return np.ndarray(shape, dtype, self.view(math.prod(map(operator.index, shape)) * dtype.itemsize))

    def release(self) -> None:
        """Stop counting the pages that were used as this process's memory. Views stay valid."""
        if hasattr(mmap, "MADV_DONTNEED"):  # Windows lacks it
            self._map.madvise(mmap.MADV_DONTNEED)
