"""Random tensors, drawn from the stream that `paddle.seed` starts."""

from __future__ import annotations

import operator

from paddle._arguments import DTypeLike, ShapeLike, SizeLike, as_dims, as_extent
from paddle._keywords import also_named, spread_shape
from paddle.device import PlaceLike
from paddle.tensor.creation import created, dtype_or
from paddle.tensor.inplace import into
from paddlewheel.core.dims import broadcast, product
from paddlewheel.core.dtypes import DType, default_float
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.tensor import Operand, Tensor
from paddlewheel.core.views import write
from paddlewheel.ops import random
from paddlewheel.ops.creation import full_like
from paddlewheel.ops.rules import common_dtype
from paddlewheel.ops.views import regroup

__all__ = [
    "bernoulli",
    "normal",
    "normal_",
    "rand",
    "randint",
    "randn",
    "randperm",
    "standard_normal",
    "uniform",
    "uniform_",
]


def uniform(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    min: Operand = 0,
    max: Operand = 1.0,
    seed: int = 0,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
) -> Tensor:
    """Uniform between `min` and `max`. A `seed` other than 0 gives the same numbers at every call."""
    drawn = random.uniform(as_dims(shape), dtype_or(default_float(), dtype), min, max, seed)
    return created(drawn, out, device, requires_grad)


@spread_shape
def rand(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Uniform in [0, 1)."""
    return uniform(shape, dtype, out=out, device=device, requires_grad=requires_grad)


def standard_normal(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
) -> Tensor:
    """Normal, with mean 0 and variance 1."""
    drawn = random.gaussian(as_dims(shape), 0.0, 1.0, 0, dtype_or(default_float(), dtype))
    return created(drawn, out, device, requires_grad)


@spread_shape
def randn(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Normal, with mean 0 and variance 1."""
    return standard_normal(shape, dtype, out=out, device=device, requires_grad=requires_grad)


@also_named(size="shape")
def normal(
    mean: Operand = 0.0,
    std: Operand = 1.0,
    shape: ShapeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Normal. If `mean` or `std` is a tensor, it gives the shape and the dtype."""
    if isinstance(mean, Tensor) and isinstance(std, Tensor) and product(mean.dims) == product(std.dims):
        std = regroup(std, mean.dims)
    if tensors := [x for x in (mean, std) if isinstance(x, Tensor)]:
        noise = random.gaussian(broadcast(*(x.dims for x in tensors)), 0.0, 1.0, 0, common_dtype(tensors))
        return into(out, noise * std + mean)
    if shape is None:
        raise InvalidArgument("needs a `shape`, unless `mean` or `std` is a Tensor", "normal")
    dtype = default_float().complex if isinstance(mean, complex) else default_float()
    return into(out, random.gaussian(as_dims(shape), mean, std, 0, dtype))  # type: ignore[arg-type]


@also_named(size="shape")
def randint(
    low: int = 0,
    high: int | None = None,
    shape: ShapeLike = [1],  # noqa: B006
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """Integers from `low` up to but not including `high`; from 0 if only one bound is given."""
    if high is None:
        low, high = 0, low
    return random.randint(
        operator.index(low), operator.index(high), as_dims(shape), dtype_or(DType.INT64, dtype)
    )


def randperm(
    n: SizeLike,
    dtype: DTypeLike = "int64",
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """The numbers below `n`, in random order."""
    return created(random.randperm(as_extent(n), dtype_or(DType.INT64, dtype)), out, device, requires_grad)


@also_named(input="x")
def bernoulli(x: Tensor, p: float | None = None, name: str | None = None) -> Tensor:
    """1 with the probability that each element of `x` gives, or with `p`; otherwise 0."""
    return random.bernoulli(x if p is None else full_like(x, p))


@also_named(**{"from": "min", "to": "max"})
def uniform_(x: Tensor, min: float = 0, max: float = 1.0, seed: int = 0, name: str | None = None) -> Tensor:
    """Fill `x` as `uniform` would."""
    return write(x, random.uniform(x.dims, x.dtype, min, max, seed))


def normal_(x: Tensor, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> Tensor:
    """Fill `x` as `normal` would."""
    return write(x, random.gaussian(x.dims, mean, std, 0, x.dtype))
