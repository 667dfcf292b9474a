"""Whole tensors that exist only as pieces of what files or other ranks hold.

Slicing, joining, permuting and casting one only rearranges its pieces. Elements move when a box is read.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np

from paddle.distributed.checkpoint import boxes
from paddle.distributed.checkpoint.boxes import Box
from paddle.distributed.checkpoint.metadata import LocalTensorMetadata
from paddlewheel.ir.dtypes import DType, as_dtype
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument


@dataclass(frozen=True)
class Piece:
    """A box of a lazy tensor, and how to get its elements from the array of one part."""

    box: Box
    source: Any
    """Whatever the reader needs to find that array."""
    views: tuple[Callable[[Array], Array], ...]
    casts: tuple[DType, ...] = ()
    """The dtypes that it has had. Copying it into place casts it to the present one."""

    def viewed(self, box: Box, view: Callable[[Array], Array]) -> Piece:
        return replace(self, box=box, views=(*self.views, view))

    def shifted(self, axis: int, by: int) -> Piece:
        indices = self.box[axis]
        return replace(
            self, box=boxes.with_axis(self.box, axis, range(indices.start + by, indices.stop + by))
        )

    def taken_from(self, array: Array) -> Array:
        for view in self.views:
            array = view(array)
        for dtype in self.casts:
            array = array.astype(dtype.numpy, copy=False)
        return array


@dataclass(frozen=True)
class LazyTensor:
    shape: tuple[int, ...]
    dtype: DType
    pieces: tuple[Piece, ...]
    shards: tuple[int, ...]
    """Into how many slices each axis was split, which decides the order within a fused weight."""

    @staticmethod
    def of_parts(key: str, parts: Sequence[tuple[LocalTensorMetadata, Any]]) -> LazyTensor:
        """The tensor of these parts, each with its source."""
        kinds = {(part.global_shape, len(part.local_shape), part.dtype) for part, _ in parts}
        if len(kinds) != 1:
            found = " and ".join(sorted(f"{dtype} {list(shape or ())}" for shape, _, dtype in kinds))
            raise InvalidArgument(f"the parts of {key!r} disagree about the whole tensor: {found}")
        [(shape, _, dtype)] = kinds
        blocks = {boxes.box_at(part.global_offset, part.local_shape) for part, _ in parts}
        if shape is None:  # older files leave it out
            shape = tuple(max(indices.stop for indices in axis) for axis in zip(*blocks))
        pieces = tuple(piece for part, source in parts for piece in _pieces_of(part, source))
        return LazyTensor(
            tuple(shape), as_dtype(dtype), pieces, tuple(len(set(axis)) for axis in zip(*blocks))
        )

    def within(self, box: Box) -> list[Piece]:
        """The pieces, cut to `box`."""
        overlaps = ((piece, boxes.overlap(piece.box, box)) for piece in self.pieces)
        return [
            piece
            if common == piece.box
            else piece.viewed(common, itemgetter(boxes.index_within(common, piece.box)))
            for piece, common in overlaps
            if boxes.volume(common)
        ]

    def require_complete(self, key: str, box: Box) -> None:
        if gaps := boxes.uncovered(box, (piece.box for piece in self.pieces)):
            gap = ", ".join(f"{indices.start}:{indices.stop}" for indices in gaps[0])
            raise InvalidArgument(f"no part of {key!r} has its elements [{gap}]")

    def read(self, box: Box, fetch: Callable[[Piece], Array]) -> Array:
        array = np.empty(boxes.shape_of(box), self.dtype.numpy)
        for piece in self.within(box):
            array[boxes.index_within(piece.box, box)] = fetch(piece)
        return array

    def cast(self, dtype: DType) -> LazyTensor:
        if dtype is self.dtype:
            return self
        pieces = tuple(replace(piece, casts=(*piece.casts, self.dtype)) for piece in self.pieces)
        return replace(self, dtype=dtype, pieces=pieces)

    def permuted(self, axes: Sequence[int]) -> LazyTensor:
        """Without `axes`, they are reversed."""
        axes = axes or range(len(self.shape))[::-1]
        if sorted(axes) != list(range(len(self.shape))):
            raise InvalidArgument(f"{list(axes)} is no order for the axes of the shape {list(self.shape)}")
        view = methodcaller("transpose", axes)
        pieces = tuple(piece.viewed(tuple(piece.box[axis] for axis in axes), view) for piece in self.pieces)
        shape, shards = (tuple(sizes[axis] for axis in axes) for sizes in (self.shape, self.shards))
        return LazyTensor(shape, self.dtype, pieces, shards)

    def split(self, axis: int, ratios: Sequence[int]) -> list[LazyTensor]:
        """Consecutive slices whose lengths are in these ratios."""
        axis = self._axis(axis)
        unit, rest = divmod(self.shape[axis], sum(ratios))
        if rest:
            raise InvalidArgument(
                f"axis {axis} of the shape {list(self.shape)} has no {sum(ratios)} equal parts"
            )
        slices, start = [], 0
        for ratio in ratios:
            box = boxes.with_axis(boxes.whole(self.shape), axis, range(start, start + ratio * unit))
            pieces = tuple(piece.shifted(axis, -start) for piece in self.within(box))
            slices.append(replace(self, shape=boxes.shape_of(box), pieces=pieces))
            start += ratio * unit
        return slices

    def _axis(self, axis: int) -> int:
        if not -len(self.shape) <= axis < len(self.shape):
            raise InvalidArgument(f"the shape {list(self.shape)} has no axis {axis}")
        return axis % len(self.shape)


def concatenate(tensors: Iterable[LazyTensor], axis: int) -> LazyTensor:
    joined, *others = tensors
    axis = joined._axis(axis)
    before, length, after = joined.shape[:axis], joined.shape[axis], joined.shape[axis + 1 :]
    pieces = list(joined.pieces)
    for other in others:
        rest = len(other.shape), other.shape[:axis], other.shape[axis + 1 :], other.dtype
        if rest != (len(joined.shape), before, after, joined.dtype):
            found = " and ".join(f"{x.dtype.label} {list(x.shape)}" for x in (joined, other))
            raise InvalidArgument(f"cannot join {found} along axis {axis}")
        pieces += (piece.shifted(axis, length) for piece in other.pieces)
        length += other.shape[axis]
    return replace(joined, shape=(*before, length, *after), pieces=tuple(pieces))


def boxes_of(part: LocalTensorMetadata) -> list[Box]:
    """Where a part's elements lie in the whole tensor, in their order."""
    block = boxes.box_at(part.global_offset, part.local_shape)
    return (
        [block] if part.flattened_range is None else list(boxes.boxes_of_range(block, *part.flattened_range))
    )


def _pieces_of(part: LocalTensorMetadata, source: Any) -> Iterator[Piece]:
    start = 0
    for box in boxes_of(part):
        flat = methodcaller("reshape", -1), itemgetter(slice(start, start + boxes.volume(box)))
        shaped = methodcaller("reshape", boxes.shape_of(box))
        yield Piece(box, source, (shaped,) if part.flattened_range is None else (*flat, shaped))
        start += boxes.volume(box)
