"""Joining tensors along an axis (`concat`, `stack`), and splitting them (`split`, `unbind`, `unstack`)."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from paddlewheel.ir.dims import Dims, Extent, below, differ, shapes_differ
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.casting import to_common_dtype
from paddlewheel.ops.creation.constants import or_zeros
from paddlewheel.ops.indexing.slicing import without_axes
from paddlewheel.ops.rules import with_size, wrap_axis
from paddlewheel.ops.shape.manipulation import existing_axis, unsqueeze
from paddlewheel.ops.shape.views import narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


@primitive(array_kernel=np.concatenate, promote=to_common_dtype)
def concat(x: Sequence[Tensor], axis: int = 0) -> TensorType:
    if not x or not x[0].ndim:
        raise InvalidArgument("needs at least one tensor, with at least one axis")
    axis = wrap_axis(axis, x[0].ndim)
    shapes = [with_size(part.dims, axis, 0) if part.ndim == x[0].ndim else () for part in x]
    known = tuple(next((s for s in sizes if isinstance(s, int)), sizes[0]) for sizes in zip(*shapes))
    if () in shapes or any(shapes_differ(shape, known) for shape in shapes):
        listed = ", ".join(str(list(part.dims)) for part in x)
        raise InvalidArgument(f"shapes {listed} must be equal on every axis but {axis}")
    return TensorType(with_size(known, axis, sum(part.dims[axis] for part in x)), x[0].dtype)


@concat.gradient
def _(g: Tensor, out: Tensor, x: Sequence[Tensor], axis: int) -> list[list[Tensor]]:
    """Each part gets its own slice of `g`."""
    axis %= g.ndim
    start: Extent = 0
    parts = []
    for part in x:
        parts.append(narrow(g, axis, start, part.dims[axis]))
        start += part.dims[axis]
    return [parts]


Gradients = tuple[Tensor | None, ...]


@composite()
def stack(x: Sequence[Tensor], axis: int = 0) -> Tensor:
    if any(shapes_differ(part.dims, x[0].dims) for part in x):
        raise InvalidArgument(f"shapes {', '.join(str(list(part.dims)) for part in x)} must be equal")
    return concat([unsqueeze(part, (axis,)) for part in x], axis)


def split_into_views(x: Tensor, sections: Dims, axis: int) -> tuple[Tensor, ...]:
    """Consecutive slices of `x` on `axis`, as views. One of `sections` may be -1, for what remains."""
    axis = existing_axis(x, axis)
    rest = x.dims[axis] - sum(size for size in sections if size != -1)
    sizes = tuple(rest if size == -1 else size for size in sections)
    if sections.count(-1) > 1 or any(below(size, 0) for size in sizes) or differ(sum(sizes), x.dims[axis]):
        raise InvalidArgument(
            f"sections {list(sections)} must add up to size {x.dims[axis]} of axis {axis}; one may be -1"
        )
    return tuple(narrow(x, axis, start, size) for start, size in zip(accumulate(sizes, initial=0), sizes))


@composite()
def split(x: Tensor, sections: Dims, axis: int) -> tuple[Tensor, ...]:
    return split_into_views(x, sections, axis)


@composite()
def split_with_num(x: Tensor, num: int, axis: int) -> tuple[Tensor, ...]:
    size = x.dims[existing_axis(x, axis)]
    if num < 1 or differ(size % num, 0):
        raise InvalidArgument(f"size {size} of axis {axis} is not evenly divisible into {num} parts")
    return split(x, (size // num,) * num, axis)


@split.gradient
def _(g: Gradients, out: Sequence[Tensor], x: Tensor, sections: Dims, axis: int) -> Tensor:
    """One concatenation. The slices' own gradients would each fill the whole shape, and then be added."""
    return concat(list(map(or_zeros, g, out)), axis)


@composite(aliases=True)
def unbind(input: Tensor, axis: int = 0) -> tuple[Tensor, ...]:
    axis = existing_axis(input, axis)
    dims = without_axes(input.dims, (axis,))
    return tuple(reshape_to(narrow(input, axis, index, 1), dims) for index in range(input.dims[axis]))


@unbind.gradient
def _(g: Gradients, out: Sequence[Tensor], input: Tensor, axis: int) -> Tensor:
    return stack(list(map(or_zeros, g, out)), axis)


@composite()
def unstack(x: Tensor, axis: int = 0, num: int = 0) -> tuple[Tensor, ...]:
    """`unbind` into copies. `num`, unless it is 0, gives the size of the axis."""
    axis = existing_axis(x, axis)
    if num and differ(num, x.dims[axis]):
        raise InvalidArgument(f"`num` is {num}, but axis {axis} has size {x.dims[axis]}")
    return unbind(narrow(x, axis, 0, num) if num else x, axis)


@unstack.gradient
def _(g: Gradients, out: Sequence[Tensor], x: Tensor, axis: int, num: int) -> Tensor:
    return stack(list(map(or_zeros, g, out)), axis)
