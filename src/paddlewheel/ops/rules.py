"""Checks and conversions that many type rules share."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import reduce
from typing import Any

from paddlewheel.core.dims import Dims, below, require_addressable
from paddlewheel.core.dtypes import DType, Kind, default_float, promote, promote_weakly
from paddlewheel.core.errors import InvalidArgument, InvalidType
from paddlewheel.core.ir import find, substitute
from paddlewheel.core.tensor import OPS, Tensor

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


def common_dtype(tensors: Sequence[Tensor]) -> DType:
    """The dtype in which `tensors` are combined. A 0-D tensor does not widen one that has axes."""
    strong = [x.dtype for x in tensors if x.ndim]
    weak = [x.dtype for x in tensors if not x.ndim]
    if strong and weak:
        return promote_weakly(reduce(promote, strong), reduce(promote, weak))
    return reduce(promote, strong or weak)


def as_type(x: Tensor, dtype: DType) -> Tensor:
    """`x` in `dtype`, without a copy if it has that already."""
    return x if x.dtype is dtype else OPS["cast"](x, dtype)


def as_inexact(x: Tensor) -> Tensor:
    """Integers and bools as the default float."""
    return x if x.dtype.is_inexact else as_type(x, default_float())


def as_wide(x: Tensor) -> Tensor:
    """Narrow floats as float32, and any other dtype as it is."""
    return as_type(x, DType.FLOAT32) if x.dtype.is_narrow else x


def as_precise(x: Tensor) -> Tensor:
    """Floats and complex numbers of at least 32 bits a part, as complex arithmetic needs them."""
    return as_wide(as_inexact(x))


def as_computed(x: Tensor) -> Tensor:
    """Integers and bools as float32, in which Paddle's arithmetic takes them whatever the default float."""
    return x if x.dtype.is_inexact else as_type(x, DType.FLOAT32)


def to_common_dtype(*args: Any) -> tuple[Any, ...]:
    """A `promote` rule: all operands in their common dtype."""
    tensors = list(find(Tensor, args))
    if not tensors:
        return args
    dtype = common_dtype(tensors)
    return substitute(Tensor, lambda x: as_type(x, dtype), args)
