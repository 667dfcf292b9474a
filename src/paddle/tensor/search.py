"""Finding, ordering and choosing elements."""

from __future__ import annotations

from typing import Any, NamedTuple

from paddle._arguments import DTypeLike, SizeLike, as_axis, as_extent
from paddle._keywords import also_named
from paddle.tensor.inplace import into
from paddlewheel.core.dtypes import as_dtype
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.tensor import Operand, Tensor
from paddlewheel.core.views import in_place
from paddlewheel.ops import elementwise
from paddlewheel.ops import search as ops
from paddlewheel.ops.manipulation import unstack

__all__ = ["argmax", "argmin", "argsort", "nonzero", "sort", "topk", "where", "where_"]


class TopKRetType(NamedTuple):
    values: Tensor
    indices: Tensor


@also_named(input="x", dim="axis")
def argmax(
    x: Tensor,
    axis: SizeLike | None = None,
    keepdim: bool = False,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor:
    """The position of the first maximum, or of the first NaN, on an axis or in the flattened tensor."""
    return ops.argmax(x, 0 if axis is None else as_axis(axis), keepdim, axis is None, as_dtype(dtype))


@also_named(input="x", dim="axis")
def argmin(
    x: Tensor,
    axis: SizeLike | None = None,
    keepdim: bool = False,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor:
    """The position of the first minimum, or of the first NaN, on an axis or in the flattened tensor."""
    return ops.argmin(x, 0 if axis is None else as_axis(axis), keepdim, axis is None, as_dtype(dtype))


def sort(
    x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False, name: str | None = None
) -> Tensor:
    """The elements in order along an axis. NaN is the largest."""
    return ops.argsort(x, as_axis(axis), descending, stable)[0]


@also_named(input="x", dim="axis")
def argsort(
    x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False, name: str | None = None
) -> Tensor:
    """The positions that `sort` reads. Equal elements always keep their order."""
    return ops.argsort(x, as_axis(axis), descending, stable)[1]


@also_named(input="x", dim="axis")
def topk(
    x: Tensor,
    k: SizeLike,
    axis: int | None = None,
    largest: bool = True,
    sorted: bool = True,
    name: str | None = None,
    *,
    out: tuple[Tensor, Tensor] | None = None,
) -> TopKRetType:
    """The `k` largest or smallest elements along an axis, by default the last, and their positions."""
    found = ops.topk(x, as_extent(k), -1 if axis is None else as_axis(axis), largest, sorted)
    return TopKRetType(*map(into, out or (None, None), found))


@also_named(input="x")
def nonzero(x: Tensor, as_tuple: bool = False, *, out: Tensor | None = None) -> Any:
    """The coordinates of the elements that are not zero: one row each, or one tensor for each axis."""
    rows = into(out, ops.nonzero(x))
    return unstack(rows, 1) if as_tuple else rows


@also_named(input="x", other="y")
def where(
    condition: Tensor,
    x: Operand | None = None,
    y: Operand | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Any:
    """`x` where `condition` is true and `y` elsewhere; without them, `nonzero(condition, as_tuple=True)`."""
    if x is None and y is None:
        return nonzero(condition, as_tuple=True, out=out)
    if x is None or y is None:
        raise InvalidArgument("needs both `x` and `y`, or neither", "where")
    return into(out, elementwise.where(condition, x, y))


def where_(
    condition: Tensor, x: Tensor | None = None, y: Operand | None = None, name: str | None = None
) -> Tensor:
    """`where`, written into `x`."""
    if not isinstance(x, Tensor) or y is None:
        raise InvalidArgument("needs a Tensor `x` to write into, and `y`", "where_")
    return in_place(lambda kept, other: elementwise.where(condition, kept, other), x, y)
