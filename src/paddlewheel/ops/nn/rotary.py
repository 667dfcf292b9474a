"""Rotary position embedding (Su et al., 2021): pairs of features turn by their position's angles."""

from __future__ import annotations

from paddlewheel.ir.dims import Dim, Extent, differ, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_compute_dtype, as_type
from paddlewheel.ops.creation.constants import iota
from paddlewheel.ops.indexing.gather import index_select
from paddlewheel.ops.indexing.indices import as_index, checked_index
from paddlewheel.ops.math import transcendental
from paddlewheel.ops.rules import FLOAT, require_kind, require_rank
from paddlewheel.ops.shape.concat_split import stack, unbind
from paddlewheel.ops.shape.views import move_axis, narrow, raveled, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _looked_up(table: Tensor, name: str, position_ids: Tensor | None, time: Extent, width: Extent) -> Tensor:
    """The rows of a table of sines or cosines for these positions, as `[batch or 1, time, 1, width]`."""
    if table.ndim == 2:
        table = reshape_to(table, (1, table.dims[0], 1, table.dims[1]))
    if shapes_differ(table.dims[2:], (1, width)) or (position_ids is not None and differ(table.dims[0], 1)):
        raise InvalidArgument(
            f"`{name}` has shape {list(table.dims)}, but needs [time, {width}] or [1, time, 1, {width}]"
        )
    if position_ids is None:
        if not isinstance(short := time - table.dims[1], Dim) and short > 0:
            raise InvalidArgument(f"`{name}` has {table.dims[1]} positions, but the sequences have {time}")
        return narrow(table, 1, 0, time)
    rows = index_select(table, checked_index(raveled(position_ids), table.dims[1]), 1)
    return reshape_to(rows, (position_ids.dims[0], time, 1, width))


def _angles(
    position_ids: Tensor | None, time: Extent, width: Extent, interleaved: bool, base: float
) -> Tensor:
    """Each feature's angle, in float64: at far positions, float32 would lose most of a turn's digits."""
    steps = reshape_to(iota(time), (1, time)) if position_ids is None else position_ids
    pair = iota(width) // 2 if interleaved else iota(width) % (width // 2)
    frequencies = base ** (as_type(pair, DType.FLOAT64) * (-2 / max(int(width), 1)))
    return reshape_to(as_type(steps, DType.FLOAT64), (*steps.dims, 1, 1)) * frequencies


def _quarter_turn(x: Tensor, interleaved: bool) -> Tensor:
    """Each pair `(a, b)` as `(-b, a)`. A pair is two neighbours, or else one feature from each half."""
    half, axis = x.dims[3] // 2, 4 if interleaved else 3
    first, second = unbind(reshape_to(x, (*x.dims[:3], *((half, 2) if interleaved else (2, half)))), axis)
    return reshape_to(stack([-second, first], axis), x.dims)


@composite(internal=True, inline=True)
def rotary_embedding(
    x: Tensor,
    sin: Tensor | None,
    cos: Tensor | None,
    position_ids: Tensor | None,
    interleaved: bool,
    time_major: bool,
    base: float,
) -> Tensor:
    """Turn `[batch, time, heads, width]`. Without tables, pair `i` has the frequency `base^(-2i/width)`."""
    require_rank(x, 4)
    require_kind(x, FLOAT)
    data = move_axis(as_compute_dtype(x), int(time_major), 0)
    _, time, _, width = data.dims
    if differ(width % 2, 0):
        raise InvalidArgument(f"a head has {width} features, but needs an even number")
    if position_ids is not None:
        position_ids = as_index(position_ids, "position_ids")
        if shapes_differ(position_ids.dims[1:], (time,)):
            raise InvalidArgument(f"`position_ids` has shape {list(position_ids.dims)}, not [batch, {time}]")
    if sin is not None and cos is not None:
        sin = _looked_up(sin, "sin", position_ids, time, width)
        cos = _looked_up(cos, "cos", position_ids, time, width)
    elif sin is None and cos is None:
        angles = _angles(position_ids, time, width, interleaved, base)
        sin, cos = transcendental.sin(angles), transcendental.cos(angles)
    else:
        raise InvalidArgument("needs both `sin` and `cos`, or neither")
    out = data * as_type(cos, data.dtype) + _quarter_turn(data, interleaved) * as_type(sin, data.dtype)
    if differ(out.dims[0], data.dims[0]):
        raise InvalidArgument(
            f"there are positions for {out.dims[0]} sequences, but {data.dims[0]} sequences"
        )
    return as_type(move_axis(out, 0, int(time_major)), x.dtype)
