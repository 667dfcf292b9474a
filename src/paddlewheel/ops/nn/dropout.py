"""Dropout of elements or of whole slices, and alpha dropout."""

from __future__ import annotations

from typing import Any

from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type, cast
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.nn.activation import SELU_ALPHA, SELU_SCALE
from paddlewheel.ops.random.generation import key_from, lift_to_float64, random_unit, uniform
from paddlewheel.ops.rules import FLOAT_TRAITS, require_choice, wrap_axes
from paddlewheel.ops.shape.views import detach
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.generator import key_for
from paddlewheel.tensor.tensor import Operand, Tensor

UPSCALE, DOWNSCALE = "upscale_in_train", "downgrade_in_infer"


def _apply_mask(x: Tensor, mask: Tensor, p: Operand, is_test: bool, mode: str) -> Tensor:
    """`x` where it is kept. `UPSCALE` divides by `1 - p` in training; `DOWNSCALE` multiplies in testing."""
    keep_probability = 1 - detach(full((), p, x.dtype))
    if is_test:
        return x if mode == UPSCALE else x * keep_probability
    return where(
        mask != 0, x * where(keep_probability > 0, 1 / keep_probability, 0) if mode == UPSCALE else x, 0
    )


@composite(**FLOAT_TRAITS)
def dropout(
    x: Tensor,
    seed_tensor: Tensor | None = None,
    p: Operand = 0.5,
    is_test: bool = False,
    mode: str = DOWNSCALE,
    seed: int = 0,
    fix_seed: bool = False,
) -> tuple[Tensor, Tensor]:
    """The output, and a mask that is 1 where an element was kept."""
    require_choice(mode, (UPSCALE, DOWNSCALE), "mode")
    if isinstance(p, int | float) and not 0 <= p <= 1:
        raise InvalidArgument(f"`p` is {p}, but must be between 0 and 1")
    if is_test:
        mask = full(x.dims, 1, DType.UINT8)
    else:
        given = key_for(seed, 0) if seed_tensor is None else seed_tensor
        key = full((), given, DType.UINT64) if fix_seed or seed_tensor is not None else key_from()
        mask = cast(random_unit(key, x.dims, DType.FLOAT32) >= full((), p, DType.FLOAT32), DType.UINT8)
    return _apply_mask(x, mask, p, is_test, mode), mask


@dropout.lifting
def _(x: Tensor, seed_tensor: Tensor | None, p: Any, *others: Any) -> tuple[Any, ...] | None:
    lifted = lift_to_float64(p)
    return (x, seed_tensor, *lifted, *others) if lifted and 0 <= p <= 1 else None


@dropout.gradient
def _(
    gradients: tuple[Tensor, None],
    results: tuple[Tensor, Tensor],
    x: Tensor,
    seed_tensor: Tensor | None,
    p: Operand,
    is_test: bool,
    mode: str,
    *seeding: object,
) -> Tensor:
    """It uses the mask that was drawn, since running the body again would draw another."""
    return _apply_mask(gradients[0], results[1], p, is_test, mode)


@composite(internal=True, inline=True, **FLOAT_TRAITS)
def dropout_along(x: Tensor, axes: tuple[int, ...], p: Operand, is_test: bool, mode: str) -> Tensor:
    """Dropout with one draw for each position on `axes`, which the other axes share."""
    axes = wrap_axes(axes, x.ndim)
    ones = full(tuple(size if axis in axes else 1 for axis, size in enumerate(x.dims)), 1, x.dtype)
    factors, _ = dropout(ones, None, p, is_test, mode)
    return where(factors == 0, 0, x * factors)


@dropout_along.lifting
def _(x: Tensor, axes: tuple[int, ...], p: Any, *others: Any) -> tuple[Any, ...] | None:
    lifted = lift_to_float64(p)
    return (x, axes, *lifted, *others) if lifted and 0 <= p <= 1 else None


def unit_noise(dims: Dims, dtype: DType) -> Tensor:
    """Uniform in [0, 1), and for one seed the same in every dtype."""
    return as_type(uniform(dims, DType.FLOAT32, 0.0, 1.0), dtype)


@composite(internal=True, inline=True, **FLOAT_TRAITS)
def alpha_dropout(x: Tensor, p: float, drawn_axes: int) -> Tensor:
    """Dropout to SELU's lower limit, then an affine map that restores mean 0 and variance 1.

    There is one draw for each position on the first `drawn_axes`.
    """
    saturation = -SELU_SCALE * SELU_ALPHA
    draws = unit_noise((*x.dims[:drawn_axes], *(1,) * (x.ndim - drawn_axes)), x.dtype)
    variance = (1 - p) * (1 + p * saturation**2)
    return (where(draws < p, saturation, x) - p * saturation) * (variance**-0.5 if variance else 1)
