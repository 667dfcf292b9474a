"""Reversing and rotating the order of elements along axes."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, larger
from paddlewheel.ops.rules import wrap_axes, wrap_axis
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import narrow, raveled, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite()
def flip(x: Tensor, axis: tuple[int, ...]) -> Tensor:
    for index in wrap_axes(axis, x.ndim):
        x = narrow(x, index, x.dims[index] - 1, x.dims[index], -1)
    return x


@composite()
def roll(x: Tensor, shifts: Dims = (), axis: tuple[int, ...] = ()) -> Tensor:
    """Shift the elements cyclically. Without axes, the flattened tensor is shifted."""
    if len(shifts) != max(len(axis), 1):
        raise InvalidArgument(f"got shifts {list(shifts)} for axes {list(axis)}; each axis needs one shift")
    out = x if axis and x.ndim else raveled(x)
    for shift, index in zip(shifts, axis or (0,)):
        index = wrap_axis(index, out.ndim)
        size = out.dims[index]
        tail = shift % larger(size, 1)
        out = concat([narrow(out, index, size - tail, tail), narrow(out, index, 0, size - tail)], index)
    return reshape_to(out, x.dims)
