"""Activations that draw random numbers. Their gradients must see the draw that was made."""

from __future__ import annotations

from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.arithmetic import maximum
from paddlewheel.ops.math.transcendental import log
from paddlewheel.ops.nn.activation import softmax
from paddlewheel.ops.nn.dropout import unit_noise
from paddlewheel.ops.rules import FLOAT_TRAITS, wrap_axis
from paddlewheel.ops.search.searching import argmax
from paddlewheel.ops.shape.views import detach
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite(**FLOAT_TRAITS)
def rrelu(
    x: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, is_test: bool = False
) -> tuple[Tensor, Tensor]:
    """Leaky ReLU with slopes drawn from `[lower, upper]`: the output, and each element's slope."""
    if not 0 <= lower <= upper <= 1:
        raise InvalidArgument(f"needs 0 <= `lower` <= `upper` <= 1, but got {lower} and {upper}")
    share = full((), 0.5, x.dtype) if is_test else unit_noise(x.dims, x.dtype)
    slopes = where(x < 0, lower + share * (upper - lower), 1)
    return where(slopes == 0, 0, x * slopes), slopes


@rrelu.gradient
def _(gradients: tuple[Tensor, None], results: tuple[Tensor, Tensor], *args: object) -> Tensor:
    """It uses the slopes that were drawn, since running the body again would draw others."""
    return gradients[0] * detach(results[1])


@composite(inline=True, **FLOAT_TRAITS)
def gumbel_softmax(x: Tensor, temperature: float = 1.0, hard: bool = False, axis: int = -1) -> Tensor:
    """`softmax((x + Gumbel noise) / temperature)`. It is inline, so its gradient sees the same noise."""
    if not temperature > 0:
        raise InvalidArgument(f"`temperature` is {temperature}, but must be positive")
    unit = maximum(unit_noise(x.dims, x.dtype), 1e-20)
    soft = softmax((x - log(-log(unit))) / temperature, axis)
    if not hard or not x.ndim or 0 in x.dims:
        return soft
    is_chosen = positions(x.dims, wrap_axis(axis, x.ndim)) == argmax(soft, axis, True)
    # Paddle takes the slope of the softmax at the one-hot result, where it is zero.
    return as_type(is_chosen, x.dtype) + 0 * soft
