"""Checks and conversions that many type rules share."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from paddlewheel.ir.dims import Dims, below, require_addressable
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor

ANY = frozenset(Kind)
NUMERIC = ANY - {Kind.BOOL}
ORDERED = ANY - {Kind.COMPLEX}
REAL = frozenset({Kind.INTEGER, Kind.FLOAT})
INEXACT = frozenset({Kind.FLOAT, Kind.COMPLEX})
FLOAT = frozenset({Kind.FLOAT})
INTEGER = frozenset({Kind.INTEGER})
BITS = frozenset({Kind.BOOL, Kind.INTEGER})

TRUNCATING = frozenset({DType.INT32, DType.INT64})
"""The dtypes in which Paddle's means, powers and the like drop fractions. It refuses narrower integers."""

MAX_RANK = 32


def require_kind(x: Tensor, kinds: Collection[Kind], name: str = "x") -> None:
    if x.dtype.kind not in kinds:
        needed = " or ".join(kind.name.lower() for kind in sorted(kinds))
        raise InvalidType(f"`{name}` is {x.dtype.label}, but must be of {needed} type")


def require_rank(x: Tensor, rank: int, name: str = "x") -> None:
    if x.ndim != rank:
        raise InvalidArgument(f"`{name}` has shape {list(x.dims)}, but must have {rank} axes")


def require_shape(shape: Dims) -> None:
    if any(below(size, 0) for size in shape):
        raise InvalidArgument(f"shape {list(shape)} has a negative size")
    require_addressable(shape)
    if len(shape) > MAX_RANK:
        raise InvalidArgument(f"a tensor has at most {MAX_RANK} axes, but the shape has {len(shape)}")


def require_choice(value: object, choices: Collection[object], name: str) -> None:
    if value not in choices:
        raise InvalidArgument(f"`{name}` is {value!r}, but must be one of {', '.join(map(repr, choices))}")


def require_index_dtype(dtype: DType) -> None:
    require_choice(dtype.label, ("int32", "int64"), "dtype")


def wrap_axis(axis: int, rank: int) -> int:
    """`axis` counted from the front. A 0-D tensor accepts 0 and -1."""
    bound = max(rank, 1)
    if not -bound <= axis < bound:
        raise InvalidArgument(f"axis {axis} is out of range: it must be in [{-bound}, {bound})")
    return axis % bound


def wrap_axes(axes: Sequence[int], rank: int) -> tuple[int, ...]:
    """Distinct axes counted from the front, in the given order."""
    wrapped = tuple(wrap_axis(axis, rank) for axis in axes)
    if len(set(wrapped)) != len(wrapped):
        raise InvalidArgument(f"axes {list(axes)} name the same axis twice")
    return wrapped if rank else ()


def with_size(dims: Dims, axis: int, size: Any) -> Dims:
    """`dims` with another size on one axis."""
    return (*dims[:axis], size, *dims[axis + 1 :])


def _require_float(x: Tensor, *others: Any) -> tuple[Any, ...]:
    require_kind(x, FLOAT)
    return x, *others


FLOAT_TRAITS: dict[str, Any] = {"promote": _require_float, "widens": True}
"""The traits of an op whose first operand must be a float tensor."""
