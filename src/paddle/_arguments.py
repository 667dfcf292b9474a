"""The many ways in which users spell sizes and axes, as the attributes that ops take."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.ir.dims import Dim, Dims, Extent, differ, product
from paddlewheel.ir.dtypes import DType, Kind, as_dtype
from paddlewheel.ir.graph import SEQUENCES
from paddlewheel.ir.symbolic import SymInt
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.rules import REAL
from paddlewheel.recording.constants import fold_extent
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.tensor.tensor import Tensor, item_of

DTypeLike: TypeAlias = DType | str | type | np.dtype[Any]
SizeLike: TypeAlias = int | Dim | Tensor
ShapeLike: TypeAlias = Sequence[SizeLike] | Tensor
AxesLike: TypeAlias = SizeLike | ShapeLike | None

_LISTS = (list, tuple, range)


def as_extent(size: Any) -> Extent:
    """A whole number, or a tensor that holds one. A static tensor gives a Dim, which is read at run time."""
    if type(size) is int or isinstance(size, Dim):
        return size
    if isinstance(size, SymInt):
        return +size
    if isinstance(size, Tensor):
        if differ(product(size.dims), 1):
            raise InvalidType(f"needs one integer, but got a tensor of shape {list(size.dims)}")
        return item_of(_as_integers(size))
    try:
        return operator.index(size)
    except TypeError:
        if isinstance(size, float | np.floating) and size.is_integer():
            return int(size)
        raise InvalidType(f"needs an integer, but got {size!r}") from None


def as_count(count: Any) -> Extent:
    """As `as_extent`, for the arguments whose fraction Paddle drops, such as `k = 0.1 * n`."""
    if type(count) is int:
        return count
    is_float = isinstance(count, float | np.floating) and math.isfinite(count)
    return int(count) if is_float else as_extent(count)


def _as_integers(sizes: Tensor) -> Tensor:
    """As in Paddle, a tensor of floats loses its fractions."""
    if sizes.dtype.kind not in REAL:
        raise InvalidType(f"needs an integer, but got a {sizes.dtype.label} tensor")
    return sizes if sizes.dtype.kind is Kind.INTEGER else as_type(sizes, DType.INT64)


def as_dims(shape: Any) -> Dims:
    """A list of what `as_extent` takes, a 1-D tensor, or a single size."""
    if isinstance(shape, _LISTS) or (isinstance(shape, np.ndarray) and shape.ndim):
        for size in shape:
            if type(size) is not int:
                return tuple(map(as_extent, shape))
        return tuple(shape)
    if isinstance(shape, Tensor) and shape.ndim == 1:
        shape = _as_integers(shape)
        return tuple(item_of(shape, index) for index in range(shape.dims[0]))
    return (as_extent(shape),)


def is_list(sizes: object) -> bool:
    """Whether an argument that may be one integer is a list of them instead."""
    return isinstance(sizes, SEQUENCES) or bool(getattr(sizes, "ndim", 0))


def as_list(given: Any) -> list[Any]:
    """An argument that may be None, one item, or a list or tuple of them."""
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def as_axes(axes: Any) -> tuple[int, ...]:
    """As `as_dims`, but known now, because axes decide a result's rank. None gives `()`, which means all."""
    if type(axes) is int:
        return (axes,)
    if axes is None:
        return ()
    dims: Any = as_dims(axes)
    for axis in dims:
        if type(axis) is not int:
            return tuple(map(as_axis, dims))
    return dims


def as_axis(axis: Any) -> int:
    """An integer that must be known now. A static tensor will do if it depends on constants alone."""
    return axis if type(axis) is int else operator.index(fold_extent(as_extent(axis)))


def as_indices(index: Tensor) -> Tensor:
    """`to_tensor([])` is of the default float, but serves as an empty index."""
    is_empty = isinstance(index, Tensor) and 0 in index._data.shape and index.dtype.is_inexact
    return as_type(index, DType.INT64) if is_empty else index


def per_axis(sizes: Any, rank: int, name: str) -> Dims:
    """One size for all `rank` spatial axes, or one for each."""
    if type(sizes) is int:
        return (sizes,) * rank
    dims = as_dims(sizes)
    if len(dims) not in (1, rank):
        raise InvalidArgument(f"`{name}` is {sizes}, but must be one integer or {rank}")
    return dims * (rank // len(dims))


def require_tensor(function: str, value: object, name: str = "x") -> None:
    """For a function that looks at a tensor before any op does."""
    if not isinstance(value, Tensor):
        raise InvalidType(f"`{name}` must be a Tensor, but got {type(value).__name__}", function)


def require_tensors(function: str, **arguments: object) -> None:
    """`require_tensor` for several, by name."""
    for name, value in arguments.items():
        require_tensor(function, value, name)


def require_callable(caller: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if not callable(value):
            raise InvalidType(f"`{name}` must be a function, but got {type(value).__name__}", caller)


def in_dtype(x: Tensor, dtype: DTypeLike | None) -> Tensor:
    """Honour `dtype=`: the operand in the type to compute in, if one is given."""
    return x if dtype is None else as_type(x, as_dtype(dtype))


def check_options(
    options: Mapping[str, object], known: Sequence[str], caller: str, unsupported: Sequence[str] = ()
) -> None:
    """Hold a function's `**options` to those that it has. An `unsupported` one may only be off."""
    for name, value in options.items():
        if name not in (*known, *unsupported):
            raise InvalidArgument(
                f"`{name}` is not an option; there are: {', '.join(known) or 'none'}", caller
            )
        if name in unsupported and value:
            raise Unimplemented(f"the option `{name}` is not supported", caller)
