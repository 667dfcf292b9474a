"""Initializers that draw random values."""

from __future__ import annotations

import math

from paddle.nn.initializer.initializer import Initializer
from paddlewheel.ir.dims import Dims, below, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.factorizations import qr
from paddlewheel.ops.random.generation import gaussian, uniform
from paddlewheel.ops.random.truncated_normal import truncated_gaussian_random
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape.diagonals import diagonal
from paddlewheel.ops.shape.views import reshape_to, transpose
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "KaimingNormal",
    "KaimingUniform",
    "Normal",
    "Orthogonal",
    "TruncatedNormal",
    "Uniform",
    "XavierNormal",
    "XavierUniform",
    "calculate_gain",
]

_LINEAR = ["linear", "sigmoid", *(f"conv{rank}d{kind}" for rank in "123" for kind in ("", "_transpose"))]
_GAINS = dict.fromkeys(_LINEAR, 1.0) | {"tanh": 5 / 3, "relu": math.sqrt(2), "selu": 3 / 4}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor on a weight's spread that makes up for `nonlinearity`. `param` is leaky_relu's slope."""
    require_choice(nonlinearity, [*_GAINS, "leaky_relu"], "nonlinearity")
    if nonlinearity == "leaky_relu":
        return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    return _GAINS[nonlinearity]


class Normal(Initializer):
    """Normally distributed values."""

    def __init__(self, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> None:
        self._mean, self._std_dev = float(mean), float(std)

    def values(self, shape: Dims, dtype: DType) -> Tensor:
        return gaussian(shape, self._mean, self._std_dev, self._seed, dtype)


class TruncatedNormal(Initializer):
    """Normally distributed values between `a` and `b`, which are values and not multiples of `std`."""

    def __init__(
        self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, name: str | None = None
    ) -> None:
        # Checked when they are used: a published model passes a weight as `mean`, and drops the result.
        self._mean, self._std_dev, self._a, self._b = mean, std, a, b

    def values(self, shape: Dims, dtype: DType) -> Tensor:
        mean, std, a, b = map(float, (self._mean, self._std_dev, self._a, self._b))
        return truncated_gaussian_random(shape, mean, std, self._seed, a, b, dtype)


class Uniform(Initializer):
    """Values spread evenly between `low` and `high`."""

    def __init__(self, low: float = -1.0, high: float = 1.0, name: str | None = None) -> None:
        if low > high:
            raise InvalidArgument(f"`low` ({low}) must not be greater than `high` ({high})", "Uniform")
        self._low, self._high = float(low), float(high)

    def values(self, shape: Dims, dtype: DType) -> Tensor:
        return uniform(shape, dtype, self._low, self._high, self._seed)


class _VarianceScaling(Initializer):
    """Values around zero with the variance `gain ** 2 / fan`."""

    _uniform = False
    _gain: float

    def _fan(self, fan_in: int, fan_out: int) -> float:
        raise NotImplementedError

    def forward(self, param: Tensor, block: object = None) -> None:
        std = self._gain / math.sqrt(self._fan(*self._compute_fans(param)) or 1)  # an empty weight has no fan
        if self._uniform:
            write(
                param, uniform(param.dims, param.dtype, -math.sqrt(3) * std, math.sqrt(3) * std, self._seed)
            )
        else:
            write(param, gaussian(param.dims, 0.0, std, self._seed, param.dtype))


class _Xavier(_VarianceScaling):
    def __init__(
        self,
        fan_in: float | None = None,
        fan_out: float | None = None,
        gain: float = 1.0,
        name: str | None = None,
    ) -> None:
        self._fan_in, self._fan_out, self._gain = fan_in, fan_out, gain

    def _fan(self, fan_in: int, fan_out: int) -> float:
        given = zip((self._fan_in, self._fan_out), (fan_in, fan_out))
        return sum(own if fan is None else fan for fan, own in given) / 2


class XavierNormal(_Xavier):
    """Normal values with the variance `gain ** 2 * 2 / (fan_in + fan_out)` (Glorot and Bengio, 2010)."""


class XavierUniform(_Xavier):
    """Uniform values with the variance of `XavierNormal`."""

    _uniform = True


class _Kaiming(_VarianceScaling):
    def __init__(
        self,
        fan_in: float | None = None,
        negative_slope: float = 0.0,
        nonlinearity: str = "relu",
        mode: str = "fan_in",
    ) -> None:
        require_choice(mode, ("fan_in", "fan_out"), "mode")
        if mode == "fan_out" and fan_in is not None:
            raise InvalidArgument("`fan_in` has no meaning with mode='fan_out'", type(self).__name__)
        self._fan_in, self._mode, self._gain = fan_in, mode, calculate_gain(nonlinearity, negative_slope)

    def _fan(self, fan_in: int, fan_out: int) -> float:
        return fan_out if self._mode == "fan_out" else fan_in if self._fan_in is None else self._fan_in


class KaimingNormal(_Kaiming):
    """Normal values with the variance `calculate_gain(nonlinearity) ** 2 / fan` (He et al., 2015)."""


class KaimingUniform(_Kaiming):
    """Uniform values with the variance of `KaimingNormal`."""

    _uniform = True


class Orthogonal(Initializer):
    """A random matrix with orthonormal rows or columns, times `gain`. Later axes count as columns."""

    def __init__(self, gain: float = 1.0, name: str | None = None) -> None:
        self._gain = float(gain)

    def values(self, shape: Dims, dtype: DType) -> Tensor:
        if len(shape) < 2:
            raise InvalidArgument(f"shape {list(shape)} must have at least 2 axes", "Orthogonal")
        rows, columns = shape[0], product(shape[1:])
        is_wide = below(rows, columns)
        precise = dtype.wide
        q, r = qr(gaussian((columns, rows) if is_wide else (rows, columns), 0.0, 1.0, 0, precise))
        q = where(diagonal(r) < 0, -q, q) * self._gain  # without these signs, some matrices would never come
        return as_type(reshape_to(transpose(q, (1, 0)) if is_wide else q, shape), dtype)
