"""A stable argsort on arrays, by NumPy's vectorised sort.

That sort is many times faster than NumPy's stable one, but moves no indices. So each element's index is
packed under its key, in one word, which also leaves no ties.
"""

from __future__ import annotations

import numpy as np

from paddlewheel.ir.graph import Array


def packed_argsort(keys: Array, count: int) -> Array:
    """At least the first `count` indices that sort each row of integers, of which there must be some."""
    length = keys.shape[-1]
    index_bits = (length - 1).bit_length()
    low = keys.min()
    key_bits = (int(keys.max()) - int(low)).bit_length()
    word = np.uint32 if key_bits + index_bits <= 32 else np.uint64
    packed = np.subtract(keys, low, dtype=word, casting="unsafe", order="C")
    if dropped_bits := max(key_bits + index_bits - 64, 0):
        packed >>= dropped_bits
    packed <<= index_bits
    packed |= np.arange(length, dtype=word)
    if 0 < count < length // 2 and not dropped_bits:
        packed.partition(count - 1)
        packed = packed[..., :count]
    packed.sort()
    is_unsure = dropped_bits and ((packed[..., 1:] ^ packed[..., :-1]).min() >> index_bits) == 0
    packed &= 2**index_bits - 1
    order = packed.view(np.int64) if word is np.uint64 else packed
    if is_unsure:  # the dropped bits may decide; on nearly sorted keys a merge sort takes linear time
        return np.take_along_axis(order, np.take_along_axis(keys, order, -1).argsort(kind="stable"), -1)
    return order
