"""The arithmetic that the quantisation ops share. A *scale* is the real value of the highest level."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, are_known, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_compute_dtype, as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math import arithmetic
from paddlewheel.ops.math.arithmetic import clip, maximum, minimum
from paddlewheel.ops.math.reduction import reduce_max
from paddlewheel.ops.math.rounding import rint, trunc
from paddlewheel.ops.rules import FLOAT, require_choice, require_kind, with_size, wrap_axis
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

TIES_TO_EVEN, TIES_AWAY, FLOAT8_E4M3, FLOAT8_E5M2 = range(4)
"""The values of the attribute `round_type`."""

_FLOAT8 = {FLOAT8_E4M3: DType.FLOAT8_E4M3FN, FLOAT8_E5M2: DType.FLOAT8_E5M2}


def highest_level(bit_length: int) -> int:
    if not 1 < bit_length <= 16:
        raise InvalidArgument(f"`bit_length` is {bit_length}, but must be from 2 to 16")
    return (1 << (bit_length - 1)) - 1


def round_away(x: Tensor) -> Tensor:
    """The nearest integers, with halves going away from zero."""
    whole = trunc(x)
    return whole + trunc((x - whole) * 2)


def abs_max(x: Tensor, axis: int | None = None) -> Tensor:
    """The largest magnitude, of shape `[1]`, or that of each channel along `axis`. It has no gradient."""
    require_kind(x, FLOAT)
    kept = None if axis is None else wrap_axis(axis, x.ndim)
    dims = (1 if kept is None else x.dims[kept],)
    if 0 in x.dims:
        return full(dims, 0, x.dtype)
    others = tuple(each for each in range(x.ndim) if each != kept)
    return reshape_to(reduce_max(arithmetic.abs(detach(x)), others), dims)


def aligned(scale: Tensor, x: Tensor, axis: int | None = None) -> Tensor:
    """One scale, or one for each channel along `axis`, in the shape and dtype to compute with `x`."""
    require_kind(scale, FLOAT, "scale")
    dims: Dims = (1,) * x.ndim
    count = product(scale.dims)
    if axis is not None and count != 1:
        axis = wrap_axis(axis, x.ndim)
        if are_known((count, x.dims[axis])) and count != x.dims[axis]:
            raise InvalidArgument(f"there are {count} scales for the {x.dims[axis]} channels of axis {axis}")
        dims = with_size(dims, axis, count)
    elif are_known(scale.dims) and count != 1:
        raise InvalidArgument(f"the scale has shape {list(scale.dims)}, but must have one element")
    return reshape_to(as_type(scale, as_compute_dtype(x).dtype), dims)


def to_levels(x: Tensor, scale: Tensor, highest: int, round_type: int, lowest: int | None = None) -> Tensor:
    """The level of each element, as a float. `scale` is aligned with `x`."""
    require_kind(x, FLOAT)
    require_choice(round_type, range(4), "round_type")
    x = as_compute_dtype(x)
    factor = highest * (1 / where(scale <= 1e-30, scale + 1e-6, scale))
    if round_type == TIES_AWAY:
        return round_away(factor * minimum(maximum(x, -scale), scale))
    levels = clip(factor * x, -highest - 1 if lowest is None else lowest, highest)
    return (
        rint(levels) if round_type == TIES_TO_EVEN else as_type(as_type(levels, _FLOAT8[round_type]), x.dtype)
    )


def moving_average(
    x: Tensor, accum: Tensor | None, state: Tensor | None, rate: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The next scale, state and accumulator: the scale is a decaying mean of the largest magnitudes."""
    if accum is None or state is None:
        raise InvalidArgument("needs `in_accum` and `in_state` unless `is_test` is set")
    state = detach(state) * rate + 1
    accum = detach(accum) * rate + reshape_to(as_type(abs_max(x), accum.dtype), accum.dims)
    return accum / state, state, accum


def or_zero(statistic: Tensor | None, x: Tensor) -> Tensor:
    """A statistic that a call passes through, or a placeholder for one that it was not given."""
    return full((1,), 0, x.dtype) if statistic is None else detach(statistic)
