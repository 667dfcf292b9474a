"""Random keys and the basic draws: uniform, normal, integer, permutation and Bernoulli.

Only drawing a key has an effect. The rest is elementwise, so it fuses and runs on several threads.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from paddlewheel.ir.dims import Dims, Extent, product
from paddlewheel.ir.dtypes import DType, Kind, promote
from paddlewheel.ir.graph import TensorType
from paddlewheel.ir.op import Effect
from paddlewheel.ops.casting import as_type, cast
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.elementwise import elementwise, where
from paddlewheel.ops.math.arithmetic import sqrt
from paddlewheel.ops.math.complex_numbers import complex
from paddlewheel.ops.math.transcendental import cos, log1p
from paddlewheel.ops.rules import INTEGER, require_shape
from paddlewheel.ops.search.sorting import ranking
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.generator import STRIDE, default_generator, key_for, scramble
from paddlewheel.tensor.tensor import Operand, Tensor, wrap

_WORDS = 2**63
"""How many values `random_bits` has."""


@primitive(
    internal=True,
    effects=Effect.RANDOM,
    array_kernel=lambda: np.array(default_generator.next_key(), np.uint64),
)
def random_key() -> TensorType:
    return TensorType((), DType.UINT64)


def _nth_word(key: Any, index: Any) -> Any:
    """Output number `index` of the SplitMix64 stream that `key` starts, cut to 63 bits."""
    return scramble(key + index * STRIDE) >> 1


_random_word = elementwise(
    "random_word",
    2,
    _nth_word,
    lambda m, key, index: _nth_word(key, index),
    internal=True,
    input_kinds=INTEGER,
)


def key_from(seed: int = 0) -> Tensor:
    """The next key of the global stream, or for a `seed` other than 0 always the same one."""
    if seed:
        return full((), key_for(seed, 0), DType.UINT64)
    return ((context.recorder and context.recorder.key_source) or random_key)()


def random_bits(key: Tensor, shape: Dims) -> Tensor:
    """int64 values, uniform in [0, 2**63)."""
    require_shape(shape)
    return cast(_random_word(key, cast(reshape_to(iota(product(shape)), shape), DType.UINT64)), DType.INT64)


def random_unit(key: Tensor, shape: Dims, dtype: DType) -> Tensor:
    """Uniform in [0, 1): float64 if `dtype` is, otherwise float32."""
    if dtype.kind is not Kind.FLOAT:
        raise InvalidType(f"`dtype` is {dtype.label}, but must be a float type")
    digits, dtype = (53, dtype) if dtype is DType.FLOAT64 else (24, DType.FLOAT32)
    return cast(random_bits(key, shape) & (2**digits - 1), dtype) * 2.0**-digits


def random_normal(key: Tensor, shape: Dims, dtype: DType) -> Tensor:
    """Standard normal, by the Box-Muller transform. Each part of a complex number has half the variance."""
    if dtype.kind is Kind.COMPLEX:
        return complex(*(random_normal(half, shape, dtype.real) * math.sqrt(0.5) for half in (key, key + 1)))
    radius, turn = random_unit(key, shape, dtype), random_unit(~key, shape, dtype)
    return sqrt(-2 * log1p(-radius)) * cos(2 * math.pi * turn)


def lift_to_float64(*numbers: Any) -> list[Tensor] | None:
    """Python's numbers as float64 tensors, for a lifting rule. None if one is anything else."""
    if {int, float}.issuperset(map(type, numbers)):
        return [wrap(np.array(number, np.float64)) for number in numbers]
    return None


@composite()
def uniform(
    shape: Dims, dtype: DType, min: Operand, max: Operand, seed: int = 0, place: object = None
) -> Tensor:
    unit = random_unit(key_from(seed), shape, dtype)
    low, high = (full((), bound, unit.dtype) for bound in (min, max))
    out = as_type(unit * (high - low) + low, dtype)
    if not dtype.is_narrow:
        return out
    # With so few digits, many draws round up to `max`, which is excluded.
    return where((low < high) & (as_type(out, high.dtype) >= high), low, out)


@uniform.lifting
def _(shape: Dims, dtype: DType, min: Any, max: Any, seed: int, place: object) -> tuple[Any, ...] | None:
    bounds = lift_to_float64(min, max)
    return (shape, dtype, *bounds, seed) if bounds and (min, max) != (0, 1) else None


@composite()
def gaussian(shape: Dims, mean: float, std: float, seed: int, dtype: DType, place: object = None) -> Tensor:
    noise = random_normal(key_from(seed), shape, dtype)
    return as_type(noise * full((), std, noise.dtype) + full((), mean, noise.dtype), dtype)


@gaussian.lifting
def _(shape: Dims, mean: Any, std: Any, seed: int, dtype: DType, place: object) -> tuple[Any, ...] | None:
    moments = lift_to_float64(mean, std)
    return (shape, *moments, seed, dtype) if moments and (mean, std) != (0, 1) else None


def _is_valid_range(dtype: DType, low: int, high: int) -> bool:
    limits = dtype.limits
    return 0 < high - low <= _WORDS and limits.min <= low and high - 1 <= limits.max and high <= _WORDS


@composite()
def randint(low: int, high: int, shape: Dims, dtype: DType = DType.INT64, place: object = None) -> Tensor:
    if dtype.kind is not Kind.INTEGER:
        raise InvalidType(f"`dtype` is {dtype.label}, but must be an integer type")
    span = high - low
    if isinstance(span, Tensor):  # lifted, so valid and too narrow for a bias to matter
        return as_type(random_bits(key_from(), shape) % span + low, dtype)
    if not _is_valid_range(dtype, low, high):
        raise InvalidArgument(
            f"[{low}, {high}) must hold between 1 and 2**63 integers that fit in {dtype.label}"
        )
    key = key_from()
    bits = random_bits(key, shape)
    # Words past the last whole multiple of `span` favour small results: redraw them until too few matter.
    excess, attempt = _WORDS % span, 1
    while (excess / _WORDS) ** attempt > 2**-30:
        bits = where(bits < _WORDS - excess, bits, random_bits(key + attempt, shape))
        attempt += 1
    return as_type((bits if span == _WORDS else bits % span) + low, dtype)


@randint.lifting
def _(low: Any, high: Any, shape: Dims, dtype: DType, place: object) -> tuple[Any, ...] | None:
    is_small = type(low) is int is type(high) and -(2**32) <= low < high <= 2**32
    if is_small and dtype.kind is Kind.INTEGER and _is_valid_range(dtype, low, high):
        return wrap(np.array(low, np.int64)), wrap(np.array(high, np.int64)), shape, dtype
    return None


@composite()
def randperm(n: Extent, dtype: DType, place: object = None) -> Tensor:
    return as_type(ranking(random_bits(key_from(), (n,)), n, False), dtype)


@composite()
def bernoulli(x: Tensor) -> Tensor:
    x = checked(x, (x >= 0) & (x <= 1), "each probability must be between 0 and 1")
    return as_type(
        random_unit(key_from(), x.dims, x.dtype) < as_type(x, promote(x.dtype, DType.FLOAT32)), x.dtype
    )
