"""Changing the shape, dtype or order of a tensor. As in Paddle, it also holds its neighbours' functions."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from paddle._arguments import (
    AxesLike,
    DTypeLike,
    ShapeLike,
    SizeLike,
    as_axes,
    as_axis,
    as_dims,
    as_extent,
    require_tensor,
)
from paddle._keywords import also_named, spread_sizes
from paddle.tensor import gathering, joining, scattering, splitting, strided, uniqueness
from paddle.tensor.gathering import *  # noqa: F403  (Paddle has these in this module)
from paddle.tensor.inplace import skips_write
from paddle.tensor.joining import *  # noqa: F403
from paddle.tensor.scattering import *  # noqa: F403
from paddle.tensor.splitting import *  # noqa: F403
from paddle.tensor.strided import *  # noqa: F403
from paddle.tensor.tensor_product import tensordot
from paddle.tensor.uniqueness import *  # noqa: F403
from paddlewheel.ir.dims import are_known, below, differ, if_negative, product
from paddlewheel.ir.dtypes import DType, as_dtype
from paddlewheel.ops import casting
from paddlewheel.ops.creation import ranges
from paddlewheel.ops.indexing import slicing
from paddlewheel.ops.math import complex_numbers
from paddlewheel.ops.rules import require_choice, with_size, wrap_axes, wrap_axis
from paddlewheel.ops.shape import flip_roll, repetition, views
from paddlewheel.ops.shape import manipulation as ops
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.direct_views import in_steps
from paddlewheel.tensor.mutation import transform
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "as_complex",
    "as_real",
    "broadcast_tensors",
    "broadcast_to",
    "cast",
    "cast_",
    "crop",
    "expand",
    "expand_as",
    "flatten",
    "flatten_",
    "flip",
    "meshgrid",
    "moveaxis",
    "narrow",
    "permute",
    "ravel",
    "repeat",
    "reshape",
    "reshape_",
    "reverse",
    "roll",
    "rot90",
    "slice",
    "squeeze",
    "squeeze_",
    "strided_slice",
    "swapaxes",
    "swapdims",
    "tensordot",
    "tile",
    "tolist",
    "transpose",
    "transpose_",
    "unflatten",
    "unsqueeze",
    "unsqueeze_",
    "view",
    "view_as",
    "view_as_complex",
    "view_as_real",
]
__all__ += gathering.__all__ + joining.__all__ + scattering.__all__
__all__ += splitting.__all__ + strided.__all__ + uniqueness.__all__

Function = TypeVar("Function", bound=Callable[..., Tensor])


def _transforming(function: Function) -> Function:
    """The in-place form of a function that changes the shape or the dtype."""

    @functools.wraps(function)
    def in_place(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        require_tensor(in_place.__name__, x)
        if skips_write(in_place.__name__):
            return function(x, *args, **kwargs)
        return transform(function, x, *args, **kwargs)

    in_place.__name__ = in_place.__qualname__ = f"{function.__name__}_"
    in_place.__doc__ = f"`{function.__name__}` in place. Earlier views of `x` stay as they are."
    return in_place  # type: ignore[return-value]


def cast(x: Tensor, dtype: DTypeLike) -> Tensor:
    """A copy of `x` in another dtype."""
    return casting.cast(x, as_dtype(dtype))


@spread_sizes(input="x")
def reshape(x: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """The same elements in another shape, as a view if possible. -1 is inferred, and 0 keeps a size.

    As in Paddle, the shape that `x` has already gives `x` itself.
    """
    require_tensor("reshape", x)
    sizes = as_dims(shape)
    if sizes == x._data.shape:
        return x
    if 0 in sizes and -1 in sizes and sizes.count(0) == x.dims.count(0) and are_known(x.dims + sizes):
        # The zeros are those of an empty tensor, wherever they stand, and -1 makes up for the other sizes.
        held, given = (product(size for size in dims if size not in (0, -1)) for dims in (x.dims, sizes))
        if held % given == 0:
            sizes = with_size(sizes, sizes.index(-1), held // given)
    return views.reshape(x, sizes)


@spread_sizes(size="shape_or_dtype", dtype="shape_or_dtype")
def view(x: Tensor, shape_or_dtype: ShapeLike | DTypeLike, name: str | None = None) -> Tensor:
    """The memory of `x` under another shape or dtype."""
    require_tensor("view", x)
    if isinstance(shape_or_dtype, (DType, str, type, np.dtype)):
        dtype = as_dtype(shape_or_dtype)
        return views.reshape_to(x, x.dims) if dtype is x.dtype else ops.require_view(ops.view_dtype(x, dtype))
    return in_steps(ops.view_shape, x, as_dims(shape_or_dtype))


def view_as(x: Tensor, other: Tensor, name: str | None = None) -> Tensor:
    """The memory of `x` under the shape of `other`."""
    require_tensor("view_as", other, "other")
    return in_steps(ops.view_shape, x, other.dims)


def as_complex(x: Tensor, name: str | None = None) -> Tensor:
    """Pairs on the last axis as complex numbers."""
    return complex_numbers.as_complex(x)


def as_real(x: Tensor, name: str | None = None) -> Tensor:
    """A view of complex numbers as pairs on a new last axis."""
    return complex_numbers.as_real(x)


def view_as_complex(input: Tensor) -> Tensor:
    """Another name for `as_complex`."""
    return as_complex(input)


def view_as_real(input: Tensor) -> Tensor:
    """Another name for `as_real`."""
    return as_real(input)


@also_named(input="x", start_dim="start_axis", end_dim="stop_axis")
def flatten(x: Tensor, start_axis: int = 0, stop_axis: int = -1, name: str | None = None) -> Tensor:
    """Merge the axes from `start_axis` to `stop_axis`, both included."""
    return ops.flatten(x, as_axis(start_axis), as_axis(stop_axis))


def ravel(input: Tensor) -> Tensor:
    """All elements in one contiguous row, as a view if possible."""
    return flatten(input).contiguous()


@also_named(input="x", dim="axis", sizes="shape")
def unflatten(x: Tensor, axis: int, shape: ShapeLike, name: str | None = None) -> Tensor:
    """Split one axis into several. One size may be -1, for what remains."""
    require_tensor("unflatten", x)
    axis, sizes = wrap_axis(as_axis(axis), x.ndim), as_dims(shape)
    whole, given = product(x.dims[axis : axis + 1]), product(size for size in sizes if size != -1)
    if sizes.count(-1) == 1 and given != 0:
        sizes = with_size(sizes, sizes.index(-1), whole // given)
    if differ(product(sizes), whole):
        raise InvalidArgument(f"shape {list(as_dims(shape))} does not fill an axis of {whole}", "unflatten")
    return views.reshape_to(x, (*x.dims[:axis], *sizes, *x.dims[axis + 1 :]))


@also_named(input="x", dim="axis")
def squeeze(x: Tensor, axis: AxesLike = None, name: str | None = None) -> Tensor:
    """Remove the given axes, or all, that have size 1. If a given axis has unknown size, that must be 1."""
    axes = as_axes(axis)
    if isinstance(x, Tensor) and not are_known(x.dims):  # the rank must not depend on what is fed
        return views.reshape(x, ops.squeezed(x.dims, axes))
    return ops.squeeze(x, axes)


@also_named(input="x", dim="axis")
def unsqueeze(x: Tensor, axis: SizeLike | ShapeLike, name: str | None = None) -> Tensor:
    """Insert axes of size 1, one after another."""
    return ops.unsqueeze(x, as_axes(axis))


@also_named(input="x", dim0="perm", dim1="name", axis0="perm", axis1="name")
def transpose(x: Tensor, perm: Sequence[int], name: str | None = None) -> Tensor:
    """A view with the axes in the order `perm`. `transpose(x, a, b)` swaps two axes."""
    if name is not None and isinstance(perm, (int, np.integer)) and isinstance(name, (int, np.integer)):
        first, second = wrap_axis(int(perm), x.ndim), wrap_axis(int(name), x.ndim)
        perm = list(range(x.ndim))
        if perm:
            perm[first], perm[second] = second, first
    return _permuted(x, as_axes(perm))


@spread_sizes()
def permute(input: Tensor, dims: Sequence[int]) -> Tensor:
    """A view with the axes in the order `dims`, which may leave out the last ones."""
    return _permuted(input, as_axes(dims))


def _permuted(x: Tensor, order: tuple[int, ...]) -> Tensor:
    if isinstance(x, Tensor) and 0 < len(order) < len(x._data.shape) and set(order) == set(range(len(order))):
        order += tuple(range(len(order), x.ndim))
    return views.transpose(x, order)


def moveaxis(
    x: Tensor, source: int | Sequence[int], destination: int | Sequence[int], name: str | None = None
) -> Tensor:
    """A view with some axes in new places, and the others in their old order."""
    require_tensor("moveaxis", x)
    sources, destinations = (wrap_axes(as_axes(axes), x.ndim) for axes in (source, destination))
    if len(sources) != len(destinations):
        raise InvalidArgument(f"got {len(sources)} axes, but {len(destinations)} destinations", "moveaxis")
    return views.transpose(x, ops.order_after_moving(x.ndim, sources, destinations))


@spread_sizes(input="x", size="shape")
def expand(x: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """A copy of `x` broadcast to `shape`, in which -1 keeps a size. An empty `shape` keeps all."""
    require_tensor("expand", x)
    return ops.expand(x, as_dims(shape) or (-1,) * x.ndim)


@also_named(input="x", size="shape")
def broadcast_to(x: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """Another name for `expand`."""
    return expand(x, shape)


@also_named(other="y")
def expand_as(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """A copy of `x` broadcast to the shape of `y`."""
    return ops.expand_as(x, y)


def broadcast_tensors(input: Sequence[Tensor], name: str | None = None) -> list[Tensor]:
    """Copies of the tensors, broadcast to their common shape."""
    return list(ops.broadcast_tensors(input))


def meshgrid(*args: Any, indexing: str | None = None, name: str | None = None) -> list[Tensor]:
    """Each vector repeated over the grid of all. With `indexing="xy"`, the first two axes are swapped."""
    require_choice(indexing, (None, "ij", "xy"), "indexing")
    vectors = list(args[0] if len(args) == 1 and isinstance(args[0], list | tuple) else args)
    if indexing != "xy" or len(vectors) < 2:
        return list(ranges.meshgrid(vectors))
    second, first, *others = ranges.meshgrid([vectors[1], vectors[0], *vectors[2:]])
    return [first, second, *others]


@spread_sizes(input="x", dims="repeat_times")
def tile(x: Tensor, repeat_times: ShapeLike, name: str | None = None) -> Tensor:
    """Repeat `x` whole along each of its last axes."""
    return repetition.tile(x, as_dims(repeat_times))


@spread_sizes()
def repeat(input: Tensor, repeats: ShapeLike) -> Tensor:
    """Another name for `tile`."""
    return repetition.tile(input, as_dims(repeats))


def flip(x: Tensor, axis: int | Sequence[int], name: str | None = None) -> Tensor:
    """A copy of `x` that is reversed along the given axes."""
    return flip_roll.flip(x, as_axes(axis))


def rot90(x: Tensor, k: int = 1, axes: Sequence[int] = (0, 1), name: str | None = None) -> Tensor:
    """`x` after `k` quarter turns from the first of two axes towards the second; itself after none."""
    require_tensor("rot90", x)
    plane, turns = wrap_axes(as_axes(axes), x.ndim), as_axis(k) % 4
    if len(plane) != 2:
        raise InvalidArgument(f"needs two axes of shape {list(x.dims)}, but got {axes}", "rot90")
    if not turns:
        return x
    flipped = flip_roll.flip(x, ((), plane[1:], plane, plane[:1])[turns])
    return ops.move_axes(flipped, plane, plane[::-1]) if turns % 2 else flipped


@also_named(input="x", dims="axis", dim="axis")
def roll(x: Tensor, shifts: SizeLike | ShapeLike, axis: AxesLike = None, name: str | None = None) -> Tensor:
    """Shift the elements cyclically along the given axes, or as one row."""
    return flip_roll.roll(x, as_dims(shifts), as_axes(axis))


def slice(input: Tensor, axes: Sequence[int], starts: ShapeLike, ends: ShapeLike) -> Tensor:
    """The view `start:end` on each of `axes`."""
    return in_steps(slicing.slice_, input, as_axes(axes), as_dims(starts), as_dims(ends))


def narrow(input: Tensor, dim: int, start: SizeLike, length: SizeLike) -> Tensor:
    """A view of `length` entries of an axis. A negative `start` counts from the end."""
    require_tensor("narrow", input, "input")
    axis, first, count = ops.existing_axis(input, as_axis(dim)), as_extent(start), as_extent(length)
    first = if_negative(first, first + input.dims[axis], first)
    if below(first, 0) or below(input.dims[axis], first + count):
        raise InvalidArgument(
            f"{count} entries from {start} on do not lie in axis {axis} of shape {list(input.dims)}", "narrow"
        )
    return views.narrow(input, axis, first, count)


def tolist(x: Tensor) -> Any:
    """The elements as nested lists of Python numbers."""
    return x.tolist()


def crop(
    x: Tensor, shape: ShapeLike | None = None, offsets: ShapeLike | None = None, name: str | None = None
) -> Tensor:
    """A copy of the part that starts at `offsets`. It reaches to the end where `shape` has -1."""
    require_tensor("crop", x)
    sizes = (-1,) * x.ndim if shape is None else as_dims(shape)
    return slicing.crop(x, sizes, (0,) * x.ndim if offsets is None else as_dims(offsets))


def strided_slice(
    x: Tensor,
    axes: Sequence[int],
    starts: ShapeLike,
    ends: ShapeLike,
    strides: ShapeLike,
    name: str | None = None,
) -> Tensor:
    """The view `start:end:stride` on each of `axes`."""
    return in_steps(slicing.strided_slice, x, as_axes(axes), as_dims(starts), as_dims(ends), as_dims(strides))


reverse = flip
swapaxes = swapdims = transpose
cast_ = _transforming(cast)
flatten_ = _transforming(flatten)
reshape_ = _transforming(reshape)
squeeze_ = _transforming(squeeze)
transpose_ = _transforming(transpose)
unsqueeze_ = _transforming(unsqueeze)
