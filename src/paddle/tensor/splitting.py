"""Cutting a tensor into a list of parts."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from paddle._arguments import ShapeLike, SizeLike, as_axis, as_dims, is_list, require_tensor
from paddle._keywords import also_named
from paddlewheel.ir.dims import Extent, smaller
from paddlewheel.ops.casting import assign
from paddlewheel.ops.creation.triangular import require_matrices
from paddlewheel.ops.indexing.slicing import END, slice_
from paddlewheel.ops.shape import concat_split
from paddlewheel.ops.shape import manipulation as ops
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.direct_views import in_steps
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "chunk",
    "dsplit",
    "hsplit",
    "split",
    "split_with_sizes",
    "tensor_split",
    "unbind",
    "unstack",
    "vsplit",
]


def split(
    x: Tensor, num_or_sections: int | ShapeLike, axis: SizeLike = 0, name: str | None = None
) -> list[Tensor]:
    """Copies of equal parts of `x`, or of parts with the given sizes, of which one may be -1."""
    if hasattr(num_or_sections, "as_sections_of"):  # a list that a recorded loop has filled
        return num_or_sections.as_sections_of(x, as_axis(axis))
    if is_list(num_or_sections):
        require_tensor("split", x)
        sections, axis = as_dims(num_or_sections), ops.existing_axis(x, as_axis(axis))
        if x.dims[axis] == 0:  # as in Paddle, any sections fit an empty axis
            sections = (0,) * len(sections)
        return list(concat_split.split(x, sections, axis))
    return list(concat_split.split_with_num(x, as_axis(num_or_sections), as_axis(axis)))


@also_named(input="x", dim="axis")
def chunk(x: Tensor, chunks: int, axis: SizeLike = 0, name: str | None = None) -> list[Tensor]:
    """Copies of `chunks` equal parts of `x`."""
    return split(x, chunks, axis)


@also_named(dim="axis")
def unbind(input: Tensor, axis: int = 0) -> list[Tensor]:
    """A view of `input` at each position of an axis."""
    return list(in_steps(concat_split.unbind, input, as_axis(axis)))


def unstack(x: Tensor, axis: int = 0, num: int | None = None) -> list[Tensor]:
    """A copy of `x` at each position of an axis. `num` gives the size of that axis, if it is unknown."""
    return list(concat_split.unstack(x, as_axis(axis), as_axis(num or 0)))


def split_with_sizes(self: Tensor, split_sizes: Sequence[int], dim: int = 0) -> list[Tensor]:
    """Views of consecutive parts that have the given sizes."""
    return list(concat_split.split_into_views(self, as_dims(split_sizes), as_axis(dim)))


@also_named(
    input="x",
    dim="axis",
    **dict.fromkeys(("indices_or_sections", "indices", "sections"), "num_or_indices"),
)
def tensor_split(
    x: Tensor, num_or_indices: int | ShapeLike, axis: SizeLike = 0, name: str | None = None
) -> list[Tensor]:
    """Copies of the parts between some indices, or of a number of parts, the first of which may be longer."""
    require_tensor("tensor_split", x)
    axis = ops.existing_axis(x, as_axis(axis))
    borders: Sequence[Extent]
    if is_list(num_or_indices):
        borders = as_dims(num_or_indices)
    elif (count := as_axis(num_or_indices)) > 0:
        size, longer = x.dims[axis] // count, x.dims[axis] % count
        borders = [part * size + smaller(part, longer) for part in range(1, count)]
    else:
        raise InvalidArgument(f"the number of parts is {count}, but must be positive", "tensor_split")
    return [
        assign(in_steps(slice_, x, (axis,), (start,), (end,))) for start, end in pairwise([0, *borders, END])
    ]


def hsplit(x: Tensor, num_or_indices: int | ShapeLike, name: str | None = None) -> list[Tensor]:
    """`tensor_split` along the second axis, or along a vector."""
    require_tensor("hsplit", x)
    return tensor_split(x, num_or_indices, 1 if x.ndim > 1 else 0)


def vsplit(x: Tensor, num_or_indices: int | ShapeLike, name: str | None = None) -> list[Tensor]:
    """`tensor_split` along the first of at least two axes."""
    require_tensor("vsplit", x)
    require_matrices(x)
    return tensor_split(x, num_or_indices, 0)


def dsplit(x: Tensor, num_or_indices: int | ShapeLike, name: str | None = None) -> list[Tensor]:
    """`tensor_split` along the third axis."""
    return tensor_split(x, num_or_indices, 2)
