"""Rectangular regions of a tensor."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

Box: TypeAlias = tuple[range, ...]
"""The indices along each axis."""


def box_at(offset: Sequence[int], shape: Sequence[int]) -> Box:
    return tuple(range(start, start + size) for start, size in zip(offset, shape, strict=True))


def whole(shape: Sequence[int]) -> Box:
    return tuple(map(range, shape))


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple(map(len, box))


def volume(box: Box) -> int:
    return math.prod(shape_of(box))


def with_axis(box: Box, axis: int, indices: range) -> Box:
    return *box[:axis], indices, *box[axis + 1 :]


def overlap(first: Box, second: Box) -> Box:
    return tuple(range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second))


def index_within(inner: Box, outer: Box) -> tuple[Any, ...]:
    """What selects `inner` from an array that holds `outer`. The ellipsis keeps a 0-D array an array."""
    return *(slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer)), ...


def uncovered(box: Box, covers: Iterable[Box]) -> list[Box]:
    """The regions of `box` that none of `covers` has."""
    remaining = [box] if volume(box) else []
    for cover in covers:
        remaining = [rest for region in remaining for rest in _without(region, cover)]
    return remaining


def _without(box: Box, hole: Box) -> Iterator[Box]:
    if not volume(hole := overlap(box, hole)):
        yield box
        return
    for axis, (outer, inner) in enumerate(zip(box, hole)):
        sides = range(outer.start, inner.start), range(inner.stop, outer.stop)
        yield from (with_axis(box, axis, side) for side in sides if side)
        box = with_axis(box, axis, inner)


def boxes_of_range(box: Box, start: int, stop: int) -> Iterator[Box]:
    """The boxes that hold the elements from `start` to `stop` of `box`, in row-major order."""
    if not box and start < stop:
        yield box
        return
    row = volume(box[1:])
    while start < stop:
        index, skipped = divmod(start, row)
        if rows := 0 if skipped else (stop - start) // row:
            yield box[0][index : index + rows], *box[1:]
            start += rows * row
        else:
            end = min(row, skipped + stop - start)
            yield from ((box[0][index : index + 1], *rest) for rest in boxes_of_range(box[1:], skipped, end))
            start += end - skipped
