"""Random tensors, drawn from the stream that `paddle.seed` starts."""

from __future__ import annotations

import math
import operator

from paddle._arguments import (
    DTypeLike,
    ShapeLike,
    SizeLike,
    as_count,
    as_dims,
    as_extent,
    require_tensor,
)
from paddle._keywords import also_named, spread_shape
from paddle.device import PlaceLike
from paddle.tensor.creation import dtype_or, with_creation_options
from paddle.tensor.inplace import into, refill
from paddlewheel.ir.dims import broadcast, product
from paddlewheel.ir.dtypes import DType, Kind, default_float
from paddlewheel.ops.casting import as_type, common_dtype
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full_like
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.complex_numbers import as_complex
from paddlewheel.ops.math.transcendental import exp, log1p, tan
from paddlewheel.ops.random import distributions, generation
from paddlewheel.ops.rules import FLOAT, require_kind, with_size, wrap_axis
from paddlewheel.ops.shape.views import broadcast_to, detach, reshape_to
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Operand, Tensor, on_device_of

__all__ = [
    "bernoulli",
    "bernoulli_",
    "binomial",
    "cauchy_",
    "exponential_",
    "geometric_",
    "log_normal",
    "log_normal_",
    "multinomial",
    "normal",
    "normal_",
    "poisson",
    "rand",
    "rand_like",
    "randint",
    "randint_like",
    "randn",
    "randn_like",
    "random_",
    "randperm",
    "standard_gamma",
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
    dims, dtype = as_dims(shape), dtype_or(default_float(), dtype)
    if dtype.kind is Kind.COMPLEX:
        drawn = as_complex(generation.uniform((*dims, 2), dtype.real, min, max, seed))
    else:
        drawn = generation.uniform(dims, dtype, min, max, seed)
    return with_creation_options(drawn, out, device, requires_grad)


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


def gaussian(
    shape: ShapeLike,
    mean: complex = 0.0,
    std: float = 1.0,
    seed: int = 0,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
) -> Tensor:
    """Normal. A `seed` other than 0 gives the same numbers at every call."""
    usual = default_float().complex if isinstance(mean, complex) else default_float()
    drawn = generation.gaussian(as_dims(shape), mean, std, seed, dtype_or(usual, dtype))  # type: ignore[arg-type]
    return with_creation_options(drawn, out, device, requires_grad)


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
    return gaussian(shape, dtype=dtype, out=out, device=device, requires_grad=requires_grad)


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
        std = reshape_to(std, mean.dims)
    if isinstance(mean, Tensor) and isinstance(std, Tensor) and mean.dtype.is_inexact:
        std = as_type(std, mean.dtype)
    if tensors := [x for x in (mean, std) if isinstance(x, Tensor)]:
        with on_device_of(max(tensors, key=lambda x: x.is_cuda)):  # one number on the CPU may meet any tensor
            noise = generation.gaussian(
                broadcast(*(x.dims for x in tensors)), 0.0, 1.0, 0, common_dtype(tensors)
            )
        return into(out, noise * std + mean)
    if shape is None:
        raise InvalidArgument("needs a `shape`, unless `mean` or `std` is a Tensor", "normal")
    return gaussian(shape, mean, std, out=out)  # type: ignore[arg-type]


def log_normal(
    mean: Operand = 1.0, std: Operand = 2.0, shape: ShapeLike | None = None, name: str | None = None
) -> Tensor:
    """Numbers whose logarithms are `normal`."""
    return exp(normal(mean, std, shape))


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
    return generation.randint(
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
    return with_creation_options(
        generation.randperm(as_extent(n), dtype_or(DType.INT64, dtype)), out, device, requires_grad
    )


def rand_like(
    input: Tensor,
    name: str | None = None,
    *,
    dtype: DTypeLike | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
) -> Tensor:
    """`rand` in the shape of `input`, and by default its dtype."""
    require_tensor("rand_like", input, "input")
    with on_device_of(input):
        return uniform(input.dims, dtype_or(input.dtype, dtype), device=device, requires_grad=requires_grad)


@also_named(input="x")
def randn_like(
    x: Tensor,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: PlaceLike = None,
    requires_grad: bool = False,
) -> Tensor:
    """`randn` in the shape of `x`, and by default its dtype."""
    require_tensor("randn_like", x)
    with on_device_of(x):
        return gaussian(x.dims, dtype=dtype_or(x.dtype, dtype), device=device, requires_grad=requires_grad)


@also_named(input="x")
def randint_like(
    x: Tensor, low: int = 0, high: int | None = None, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """`randint` in the shape of `x`, and by default its dtype, which need not be an integer one."""
    require_tensor("randint_like", x)
    dtype = dtype_or(x.dtype, dtype)
    with on_device_of(x):
        return as_type(randint(low, high, x.dims, dtype if dtype.kind is Kind.INTEGER else None), dtype)


@on_operands_device
def uniform_random_batch_size_like(
    input: Tensor,
    shape: ShapeLike,
    dtype: DTypeLike = "float32",
    input_dim_idx: int = 0,
    output_dim_idx: int = 0,
    min: float = -1.0,
    max: float = 1.0,
    seed: int = 0,
) -> Tensor:
    """`uniform`, with one size of `shape` taken from `input`."""
    dims, size = as_dims(shape), input.dims[wrap_axis(input_dim_idx, input.ndim)]
    return uniform(with_size(dims, wrap_axis(output_dim_idx, len(dims)), size), dtype, min, max, seed)


@also_named(input="x")
def multinomial(
    x: Tensor,
    num_samples: SizeLike = 1,
    replacement: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Positions on the last axis of `x`, drawn in proportion to the weights there."""
    return into(out, distributions.multinomial(x, as_count(num_samples), bool(replacement)))


def poisson(x: Tensor, name: str | None = None) -> Tensor:
    """Poisson counts for the rates `x`, in its dtype. As in Paddle, a negative or NaN rate gives 0."""
    require_tensor("poisson", x)
    return distributions.poisson(where(x > 0, x, 0))


def binomial(count: Tensor, prob: Tensor, name: str | None = None) -> Tensor:
    """The number of successes in `count` trials of probability `prob`, as int64."""
    return distributions.binomial(count, prob)


def standard_gamma(x: Tensor, name: str | None = None) -> Tensor:
    """Gamma draws of shape parameter `x` and scale 1. Gradients reach `x` by implicit reparameterisation."""
    require_tensor("standard_gamma", x)
    require_kind(x, FLOAT)
    return distributions.standard_gamma(where(x == 0, float(x.dtype.limits.tiny), x))  # Paddle takes 0 too


@also_named(input="x")
def bernoulli(x: Tensor, p: float | None = None, name: str | None = None) -> Tensor:
    """1 with the probability that each element of `x` gives, or with `p`; otherwise 0."""
    return generation.bernoulli(x if p is None else full_like(x, p))


@also_named(**{"from": "min", "to": "max"})
def uniform_(x: Tensor, min: float = 0, max: float = 1.0, seed: int = 0, name: str | None = None) -> Tensor:
    """Fill `x` as `uniform` would."""
    with on_device_of(x):
        return _fill(x, generation.uniform(x.dims, x.dtype, min, max, seed))


def normal_(x: Tensor, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> Tensor:
    """Fill `x` as `normal` would."""
    return gaussian_(x, mean, std)


def gaussian_(
    x: Tensor, mean: complex = 0.0, std: float = 1.0, seed: int = 0, name: str | None = None
) -> Tensor:
    """Fill `x` as `gaussian` would."""
    with on_device_of(x):
        return _fill(x, gaussian(x.dims, mean, std, seed, x.dtype))


def log_normal_(x: Tensor, mean: float = 1.0, std: float = 2.0, name: str | None = None) -> Tensor:
    """Fill `x` as `log_normal` would."""
    dtype = x.dtype if x.dtype.itemsize > 2 else DType.FLOAT32
    with on_device_of(x):
        return _fill(x, exp(gaussian(x.dims, mean, std, 0, dtype)))


def bernoulli_(x: Tensor, p: float | Tensor = 0.5, name: str | None = None) -> Tensor:
    """Fill `x` with 1 at probability `p`, which broadcasts to it, and otherwise with 0."""
    if not isinstance(p, Tensor) and not 0 <= p <= 1:
        raise InvalidArgument(f"`p` is {p}, but must be between 0 and 1", "bernoulli_")
    return _fill(x, rand_like(x, dtype=DType.FLOAT64) < _per_element(x, p))


@also_named(lambd="lam")
def exponential_(x: Tensor, lam: float = 1.0, name: str | None = None) -> Tensor:
    """Fill `x` with exponential draws of rate `lam`."""
    _require_positive("exponential_", "lam", lam)
    return _fill(x, -log1p(-_uniform_like(x)) / lam)


def geometric_(x: Tensor, probs: float | Tensor, name: str | None = None) -> Tensor:
    """Fill `x` with waiting times. As in Paddle, they are not rounded down to the numbers of failures."""
    probs = _per_element(x, probs)
    probs = checked(probs, (probs > 0) & (probs <= 1), "`probs` must be above 0 and at most 1")
    return _fill(x, log1p(-rand_like(x, dtype=DType.FLOAT64)) / log1p(-probs))


def cauchy_(x: Tensor, loc: Operand = 0, scale: Operand = 1, name: str | None = None) -> Tensor:
    """Fill `x` with Cauchy draws around `loc`, half of which lie within `scale` of it."""
    _require_positive("cauchy_", "scale", scale)
    return _fill(x, tan((_uniform_like(x) - 0.5) * math.pi) * scale + loc)


@also_named(**{"from": "from_"})
def random_(x: Tensor, from_: int = 0, to: int | None = None, *, generator: None = None) -> Tensor:
    """Fill `x` as `randint` would. Without bounds, up to the last of the integers that its dtype holds."""
    if generator is not None:
        raise Unimplemented("`generator` is not supported; use paddle.seed", "random_")
    if to is None and not from_:
        if x.dtype.is_inexact:
            to = 2 ** (x.dtype.limits.nmant + 1) + 1
        else:
            to = 2 if x.dtype is DType.BOOL else x.dtype.limits.max + 1
    return write(x, randint_like(x, from_, to))


def _uniform_like(x: Tensor) -> Tensor:
    """Uniform in [0, 1) for each element of `x`, with enough digits for a distribution's tails."""
    require_kind(x, FLOAT)
    return rand_like(x, dtype=x.dtype.wide)


def _per_element(x: Tensor, parameter: float | Tensor) -> Tensor:
    """A distribution's parameter in float64, broadcast to the shape of `x`."""
    if isinstance(parameter, Tensor):
        return broadcast_to(as_type(detach(parameter), DType.FLOAT64), x.dims)
    return full_like(x, parameter, DType.FLOAT64)


def _fill(x: Tensor, drawn: Tensor) -> Tensor:
    return refill(x, as_type(drawn, x.dtype))


def _require_positive(function: str, name: str, value: object) -> None:
    if isinstance(value, int | float) and not value > 0:
        raise InvalidArgument(f"`{name}` is {value}, but must be positive", function)
