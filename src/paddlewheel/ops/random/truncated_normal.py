"""Normal random numbers within bounds."""

from __future__ import annotations

import math

from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import elementwise
from paddlewheel.ops.math.arithmetic import clip
from paddlewheel.ops.math.transcendental import exp, from_scipy
from paddlewheel.ops.random.generation import key_from, random_unit
from paddlewheel.ops.rules import FLOAT
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

normal_quantile = elementwise(
    "normal_quantile",
    1,
    from_scipy("ndtri"),
    None,
    internal=True,
    input_kinds=FLOAT,
    derivatives=lambda out, x: math.sqrt(2 * math.pi) * exp(out * out / 2),
)


@composite()
def truncated_gaussian_random(
    shape: Dims,
    mean: float,
    std: float,
    seed: int,
    a: float,
    b: float,
    dtype: DType = DType.FLOAT32,
    place: object = None,
) -> Tensor:
    """Values in `[a, b]`, drawn by inverting the distribution function."""
    if dtype.kind is not Kind.FLOAT:
        raise InvalidType(f"`dtype` is {dtype.label}, but must be a float type")
    if not (std > 0 and a <= b):
        raise InvalidArgument(f"needs `std` > 0 and `a` <= `b`, but got std={std}, a={a}, b={b}")
    signed_std = -std if a > mean else std  # mirrored, as only the lower tail's probabilities are accurate
    start, end = (math.erfc((mean - bound) / signed_std / math.sqrt(2)) / 2 for bound in (a, b))
    probability = random_unit(key_from(seed), shape, DType.FLOAT64) * (end - start) + start
    return as_type(clip(normal_quantile(probability) * signed_std + mean, a, b), dtype)
