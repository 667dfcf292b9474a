"""Putting tensors side by side."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from paddle._arguments import SizeLike, as_axis
from paddle._keywords import also_named
from paddle.tensor.conversion import to_tensor
from paddle.tensor.inplace import into
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.control.tensor_arrays import size_along
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.shape import concat_split
from paddlewheel.ops.shape import manipulation as ops
from paddlewheel.ops.shape.sizes import full_int_array
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor, on_device_of

__all__ = [
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "block_diag",
    "cat",
    "column_stack",
    "concat",
    "concatenate",
    "dstack",
    "hstack",
    "row_stack",
    "stack",
    "vstack",
]


@also_named(tensors="x", dim="axis")
def concat(
    x: Sequence[Tensor], axis: SizeLike = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """Join tensors along an axis that they have. Scalars join into a vector."""
    if hasattr(x, "joined"):  # a recorded tensor array
        return into(out, x.joined(as_axis(axis), stacks=False)[0])
    if isinstance(x, list | tuple) and x and isinstance(x[0], Tensor) and x[0].ndim < 2:
        # Released toolkits date from when a scalar had shape [1].
        x = [atleast_1d(part) if isinstance(part, Tensor) and not part.ndim else part for part in x]
    return into(out, concat_split.concat(x, as_axis(axis)))


@also_named(tensors="x", dim="axis")
def stack(
    x: Sequence[Tensor], axis: int = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """Join tensors of one shape along a new axis."""
    if hasattr(x, "joined"):  # a recorded tensor array
        return into(out, x.joined(as_axis(axis), stacks=True)[0])
    return into(out, concat_split.stack(x, 0 if axis is None else as_axis(axis)))


@on_operands_device
def tensor_array_to_tensor(
    input: Any, axis: int = 1, use_stack: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The tensors of an array concatenated or stacked, and the size of each along `axis`."""
    axis = as_axis(axis)
    if hasattr(input, "joined"):
        return input.joined(axis, bool(use_stack))
    joined = stack(input, axis) if use_stack else concat(input, axis)
    return joined, full_int_array(tuple(size_along(x.dims, axis) for x in input), DType.INT64)


def _with_axes(x: Any, *added: tuple[int, ...]) -> Tensor:
    """`added` has the axes to insert into a tensor of rank 0, of rank 1, and so on."""
    tensor = x if isinstance(x, Tensor) else to_tensor(x)
    return ops.unsqueeze(tensor, added[tensor.ndim]) if tensor.ndim < len(added) else tensor


_VECTOR = ((0,),)
_ROW = (0, 1), (0,)
_COLUMN = (0, 1), (1,)
_VOLUME = (0, 1, 2), (0, 2), (2,)


def _each_with_axes(inputs: Sequence[Any], *added: tuple[int, ...]) -> Any:
    is_one_list = len(inputs) == 1 and isinstance(inputs[0], list | tuple)
    if is_one_list and inputs[0] and all(isinstance(x, Tensor) for x in inputs[0]):
        inputs = inputs[0]
    results = [_with_axes(x, *added) for x in inputs]
    return results[0] if len(results) == 1 else results


def atleast_1d(*inputs: Any, name: str | None = None) -> Any:
    """Each input as a tensor with at least one axis. Several come as a list."""
    return _each_with_axes(inputs, *_VECTOR)


def atleast_2d(*inputs: Any, name: str | None = None) -> Any:
    """As `atleast_1d`, for two axes. A vector becomes a row."""
    return _each_with_axes(inputs, *_ROW)


def atleast_3d(*inputs: Any, name: str | None = None) -> Any:
    """As `atleast_1d`, for three axes. Shape `[n]` becomes `[1, n, 1]`, and `[m, n]` becomes `[m, n, 1]`."""
    return _each_with_axes(inputs, *_VOLUME)


def hstack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """Join along the second axis, or vectors end to end."""
    parts = [_with_axes(part, *_VECTOR) for part in x]
    return concat_split.concat(parts, 1 if parts and parts[0].ndim > 1 else 0)


def vstack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """Join along the first axis, with vectors as rows."""
    return concat_split.concat([_with_axes(part, *_ROW) for part in x], 0)


def dstack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """Join along the third axis, after `atleast_3d`."""
    return concat_split.concat([_with_axes(part, *_VOLUME) for part in x], 2)


def column_stack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """Join along the second axis, with vectors as columns."""
    return concat_split.concat([_with_axes(part, *_COLUMN) for part in x], 1)


def block_diag(inputs: Sequence[Tensor], name: str | None = None) -> Tensor:
    """A matrix with the inputs along its diagonal and zeros elsewhere. A vector counts as a row."""
    blocks = [_with_axes(x, *_ROW) for x in inputs]
    if not blocks or any(block.ndim > 2 for block in blocks):
        shapes = [list(block.dims) for block in blocks]
        raise InvalidArgument(f"needs tensors of at most 2 axes, but got shapes {shapes}", "block_diag")
    borders = list(accumulate((block.dims[1] for block in blocks), initial=0))
    bands = []
    for block, start, end in zip(blocks, borders, borders[1:]):
        with on_device_of(block):
            left, right = (full((block.dims[0], size), 0, block.dtype) for size in (start, borders[-1] - end))
        bands.append(concat_split.concat([left, block, right], 1))
    return concat_split.concat(bands, 0)


cat = concatenate = concat
row_stack = vstack
