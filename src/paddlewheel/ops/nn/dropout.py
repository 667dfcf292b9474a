"""Dropout."""

from __future__ import annotations

from typing import Any

from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import cast
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.nn.activation import OF_FLOATS
from paddlewheel.ops.random.generation import exactly, key_from, random_unit
from paddlewheel.ops.rules import require_choice, wrap_axes
from paddlewheel.ops.shape.views import detach
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.generator import key_for
from paddlewheel.tensor.tensor import Operand, Tensor

UPSCALE, DOWNSCALE = "upscale_in_train", "downgrade_in_infer"


def _masked(x: Tensor, mask: Tensor, p: Operand, is_test: bool, mode: str) -> Tensor:
    share = 1 - detach(full((), p, x.dtype))
    if is_test:
        return x if mode == UPSCALE else x * share
    return where(mask != 0, x * where(share > 0, 1 / share, 0) if mode == UPSCALE else x, 0)


@composite(**OF_FLOATS)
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
    return _masked(x, mask, p, is_test, mode), mask


@dropout.lifting
def _(x: Tensor, seed_tensor: Tensor | None, p: Any, *others: Any) -> tuple[Any, ...] | None:
    share = exactly(p)
    return (x, seed_tensor, *share, *others) if share and 0 <= p <= 1 else None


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
    """From the mask: running the body again would draw another one."""
    return _masked(gradients[0], results[1], p, is_test, mode)


@composite(internal=True, inline=True, **OF_FLOATS)
def dropout_along(x: Tensor, axes: tuple[int, ...], p: Operand, is_test: bool, mode: str) -> Tensor:
    """One draw for each position on `axes`, which the other axes share."""
    axes = wrap_axes(axes, x.ndim)
    ones = full(tuple(size if axis in axes else 1 for axis, size in enumerate(x.dims)), 1, x.dtype)
    factors, _ = dropout(ones, None, p, is_test, mode)
    return where(factors == 0, 0, x * factors)


@dropout_along.lifting
def _(x: Tensor, axes: tuple[int, ...], p: Any, *others: Any) -> tuple[Any, ...] | None:
    share = exactly(p)
    return (x, axes, *share, *others) if share and 0 <= p <= 1 else None
