"""Extending a tensor at the ends of its axes. A negative amount cuts elements off."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, Extent, below, larger
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.indexing.indices import checked_index
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math.arithmetic import abs, maximum, minimum
from paddlewheel.ops.rules import require_choice, require_rank, with_size
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import broadcast_to, extract_slice, insert_slice, narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Operand, Tensor

_SOURCES = {
    "reflect": lambda at, size: (size - 1) - abs(abs(at) - (size - 1)),
    "replicate": lambda at, size: minimum(maximum(at, 0), size - 1),
    "circular": lambda at, size: at % size,
}
"""By mode: where the element comes from whose position `at` may lie outside an axis of this size."""


@composite()
def pad(x: Tensor, paddings: Dims, pad_value: Operand = 0.0) -> Tensor:
    """`paddings` holds the amounts before and after each axis, from the first axis on."""
    if len(paddings) != 2 * x.ndim:
        raise InvalidArgument(
            f"`paddings` is {list(paddings)}, but needs two amounts for each of {x.ndim} axes"
        )
    befores, afters, steps = paddings[::2], paddings[1::2], (1,) * x.ndim
    padded = tuple(size + before + after for size, before, after in zip(x.dims, befores, afters))
    if not all(isinstance(amount, int) and amount >= 0 for amount in paddings):
        cuts = tuple(larger(-before, 0) for before in befores)
        kept = (larger(size - cut - larger(-after, 0), 0) for size, cut, after in zip(x.dims, cuts, afters))
        x = extract_slice(x, cuts, tuple(kept), steps)
    return insert_slice(full(padded, pad_value, x.dtype), x, tuple(larger(n, 0) for n in befores), steps)


def _pad_axis(x: Tensor, axis: int, before: Extent, after: Extent, mode: str) -> Tensor:
    """Pad one axis with elements of `x` itself, which `mode` chooses."""
    size = x.dims[axis]
    if size == 0 or (mode == "reflect" and below(size - 1, larger(before, after))):
        raise InvalidArgument(f"axis {axis} of size {size} is too short to {mode} by {before} and {after}")
    if mode != "circular" and all(isinstance(amount, int) and amount >= 0 for amount in (before, after)):
        if mode == "reflect":
            head, tail = narrow(x, axis, before, before, -1), narrow(x, axis, size - 2, after, -1)
        else:
            ends = (narrow(x, axis, 0, 1), before), (narrow(x, axis, size - 1, 1), after)
            head, tail = (broadcast_to(edge, with_size(x.dims, axis, amount)) for edge, amount in ends)
        return concat([head, x, tail], axis)  # copies whole rows, where `take` would look up each element
    sources = _SOURCES[mode](iota(size + before + after) - before, size)
    return take(x, [checked_index(sources, size)], axis)


@composite()
def pad3d(
    x: Tensor, paddings: Dims, mode: str = "constant", pad_value: Operand = 0.0, data_format: str = "NCDHW"
) -> Tensor:
    """`paddings` holds the amounts before and after the width, the height and the depth."""
    require_rank(x, 5)
    require_choice(mode, ("constant", *_SOURCES), "mode")
    require_choice(data_format, ("NCDHW", "NDHWC"), "data_format")
    if len(paddings) != 6:
        raise InvalidArgument(f"`paddings` is {list(paddings)}, but must hold 6 amounts")
    amounts = {data_format.index(name): paddings[2 * n : 2 * n + 2] for n, name in enumerate("WHD")}
    if mode == "constant":
        return pad(x, tuple(amount for axis in range(5) for amount in amounts.get(axis, (0, 0))), pad_value)
    for axis, (before, after) in amounts.items():
        if (before, after) != (0, 0):
            x = _pad_axis(x, axis, before, after, mode)
    return x


@composite(internal=True, inline=True)
def pad_spatial(x: Tensor, amounts: Dims, mode: str, channels_last: bool) -> Tensor:
    """`pad3d` for one to three spatial axes."""
    first, missing = 1 if channels_last else 2, 5 - x.ndim
    volume = reshape_to(x, (*x.dims[:first], *(1,) * missing, *x.dims[first:]))
    out = pad3d(volume, amounts + (0, 0) * missing, mode, 0.0, "NDHWC" if channels_last else "NCDHW")
    return reshape_to(out, (*out.dims[:first], *out.dims[first + missing :]))
