"""Arithmetic on loop nests: merging axes, and cutting them into blocks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddlewheel.ir.dims import larger


def merge_axes(
    shape: Sequence[int], strides: Sequence[Sequence[int]], kinds: Sequence[object]
) -> list[tuple[int, int]]:
    """Coalesce neighbouring axes of one kind where all `strides` allow it, and drop those of size 1.

    Each merged axis is returned as its size, and the original axis whose strides it has.
    """
    merged: list[tuple[int, int]] = []
    for axis, size in enumerate(shape):
        if size == 1:
            continue
        if merged:
            outer_size, outer = merged[-1]
            if kinds[outer] == kinds[axis] and all(each[outer] == each[axis] * size for each in strides):
                merged[-1] = outer_size * size, axis
                continue
        merged.append((size, axis))
    return merged


def ceil_div(count: Any, size: Any) -> Any:
    return (count + size - 1) // size


def even_block(extent: int, most: int, multiple: int = 1) -> int:
    """The block size that cuts `extent` into the fewest equal blocks of at most `most`.

    It is then rounded up to a multiple of `multiple`.
    """
    return ceil_div(ceil_div(extent, ceil_div(extent, larger(most, 1))), multiple) * multiple
