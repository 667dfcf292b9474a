"""Copies of arrays that stay quick for a large transposed matrix, as weights from PyTorch are."""

from __future__ import annotations

import numpy as np

from paddlewheel.ir.graph import Array

_LARGE = 1 << 18  # elements
_STRIP = 256  # columns


def copy_into(target: Array, source: Array) -> None:
    """`target[...] = source`, for NumPy arrays of equal shapes and dtypes.

    NumPy fills one row after another, and so takes one element from each cache line of a transposed source.
    Within a strip of columns, those lines are still in the cache for the next row.
    """
    if source.size >= _LARGE and _is_transposed(source) and not np.may_share_memory(target, source):
        for left in range(0, source.shape[1], _STRIP):
            target[:, left : left + _STRIP] = source[:, left : left + _STRIP]
    else:
        target[...] = source


def row_major_copy(array: Array) -> Array:
    if array.size < _LARGE or not _is_transposed(array):
        return array.copy()
    copy_into(out := np.empty(array.shape, array.dtype), array)
    return out


def _is_transposed(array: Array) -> bool:
    return type(array) is np.ndarray and array.ndim == 2 and abs(array.strides[0]) < abs(array.strides[1])
