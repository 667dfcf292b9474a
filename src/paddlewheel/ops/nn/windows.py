"""Sliding windows over the spatial axes of `[batch, channel, *spatial]`, and max pooling's primitives."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.ir.dims import Dims, Extent, below, larger, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType, Value
from paddlewheel.ir.symbolic import pinned
from paddlewheel.ops.rules import FLOAT, require_choice, require_kind, require_rank
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import primitive
from paddlewheel.tensor.tensor import Tensor

MAX_EXTENT = 2**31 - 1


class Window(NamedTuple):
    """The geometry of a sliding window, with one entry per spatial axis. A position inside it is a tap."""

    size: tuple[Any, ...]
    stride: tuple[Any, ...]
    dilation: tuple[Any, ...]
    before: tuple[Any, ...]
    """The padding before each axis. `after` is that behind it."""
    after: tuple[Any, ...]

    @classmethod
    def padded(
        cls, spatial: Dims, size: Dims, stride: Dims, dilation: Dims, paddings: Dims, algorithm: str
    ) -> Window:
        """From Paddle's attributes: one padding per axis or a pair for each, unless the algorithm decides."""
        rank = len(spatial)
        require_choice(algorithm, ("EXPLICIT", "SAME", "VALID"), "padding_algorithm")
        window = cls(size, stride, dilation, (0,) * rank, (0,) * rank).pinned()
        window.check(rank)
        if algorithm == "SAME":
            # Paddle drops the dilation here, and weights that were trained with it depend on that.
            window = window._replace(dilation=(1,) * rank)
            totals = [
                larger((extent + step - 1) // step * step - step + span - extent, 0)
                for extent, step, span in zip(spatial, window.stride, window.spans)
            ]
            paddings = tuple(side for total in totals for side in (total // 2, total - total // 2))
        elif algorithm == "VALID":
            return window
        if len(paddings) == rank:
            return window._replace(before=paddings, after=paddings)
        return window._replace(before=paddings[::2], after=paddings[1::2])

    def pinned(self) -> Window:
        """With plain numbers for all but the padding, since those select a kernel."""
        return self._replace(
            size=pinned(self.size), stride=pinned(self.stride), dilation=pinned(self.dilation)
        )

    @property
    def spans(self) -> list[Extent]:
        """How many input elements the dilated window spans on each axis."""
        return [(size - 1) * dilation + 1 for size, dilation in zip(self.size, self.dilation)]

    def check(self, rank: int) -> None:
        names = ("the window's size", "stride", "dilation", "padding", "padding")
        for name, values, least in zip(names, self, (1, 1, 1, 0, 0)):
            if len(values) != rank or any(
                below(value, least) or below(MAX_EXTENT, value) for value in values
            ):
                raise InvalidArgument(
                    f"{name} is {list(values)}, but must be {rank} integers in [{least}, 2**31)"
                )

    def output_size(self, spatial: Dims) -> Dims:
        """How many windows fit along each axis. Also checks the window."""
        self.check(len(spatial))
        room = [
            extent + a + b - span for extent, a, b, span in zip(spatial, self.before, self.after, self.spans)
        ]
        if any(below(free, 0) and extent != 0 for free, extent in zip(room, spatial)):
            raise InvalidArgument(
                f"a window spanning {self.spans} does not fit in an input of size {list(spatial)} "
                f"with padding {list(self.before)} before and {list(self.after)} after"
            )
        return tuple(larger(free // stride + 1, 0) for free, stride in zip(room, self.stride))

    def taps(
        self, spatial: Sequence[int]
    ) -> Iterator[tuple[tuple[Any, ...], tuple[Any, ...], tuple[Any, ...]]]:
        """For each tap: its position, the windows in which it is not padding, and the input that it reads."""
        per_axis = []
        for extent, count, size, stride, dilation, before, _ in zip(
            spatial, self.output_size(tuple(spatial)), *self
        ):
            entries = []
            for tap in range(size):
                shift = tap * dilation - before
                first, stop = max(-(shift // stride), 0), min((extent - 1 - shift) // stride + 1, count)
                if first < stop:
                    read = slice(first * stride + shift, (stop - 1) * stride + shift + 1, stride)
                    entries.append((tap, slice(first, stop), read))
            per_axis.append(entries)
        for combination in itertools.product(*per_axis):
            position, windows, reads = zip(*combination)
            yield position, (..., *windows), (..., *reads)

    def number(self, position: Sequence[int]) -> int:
        """A tap's index in row-major order."""
        return int(np.ravel_multi_index(tuple(position), self.size))


def _pooled(x: Tensor, window: Window) -> Dims:
    require_rank(x, len(window.size) + 2)
    require_kind(x, FLOAT)
    return (*x.dims[:2], *window.output_size(x.dims[2:]))


def _filled(x: Array, window: Window, value: Any, dtype: Any = None) -> Array:
    return np.full_like(x, value, dtype, shape=(*x.shape[:2], *window.output_size(x.shape[2:])))


def _cost(out: Value, *args: Any) -> int:
    return math.prod(out.shape) * math.prod(next(arg for arg in args if isinstance(arg, Window)).size)


@primitive(internal=True, widens=True, cost=_cost, calls=8)
def window_max(x: Tensor, window: Window) -> TensorType:
    """The maximum in each window. Padding is left out, and a window of padding alone gives -inf."""
    return TensorType(_pooled(x, window), x.dtype)


@window_max.kernel
def _(x: Array, window: Window) -> Array:
    out = _filled(x, window, -np.inf)
    for _, windows, read in window.taps(x.shape[2:]):
        np.maximum(out[windows], x[read], out=out[windows])
    return out


@window_max.gradient
def _(g: Tensor, out: Tensor, x: Tensor, window: Window) -> Tensor:
    return window_scatter(g, window_argmax(x, window), window, x.dims)


@primitive(internal=True, widens=True, cost=_cost, calls=8)
def window_argmax(x: Tensor, window: Window) -> TensorType:
    """The number of the first tap that holds the maximum, or -1 in a window of padding alone."""
    return TensorType(_pooled(x, window), DType.INT32)


@window_argmax.kernel
def _(x: Array, window: Window) -> Array:
    best, chosen = _filled(x, window, -np.inf), _filled(x, window, -1, np.int32)
    for position, windows, read in window.taps(x.shape[2:]):
        so_far = best[windows]
        wins = (~(x[read] <= so_far) & (so_far == so_far)) | (chosen[windows] < 0)
        np.copyto(so_far, x[read], where=wins)
        np.copyto(chosen[windows], window.number(position), where=wins)
    return chosen


def _check_choices(chosen: Tensor, dims: Dims) -> None:
    if chosen.dtype is not DType.INT32 or shapes_differ(chosen.dims, dims):
        raise InvalidArgument(
            f"needs one int32 tap per window, in shape {list(dims)}, but got {chosen.tensor_type}"
        )


@primitive(internal=True, widens=True, cost=_cost, calls=8)
def window_scatter(x: Tensor, chosen: Tensor, window: Window, shape: Dims) -> TensorType:
    """Add each element of `x` to the chosen tap of its window, in zeros of `shape`."""
    for given in (x.dims, (*shape[:2], *window.output_size(shape[2:]))):
        _check_choices(chosen, given)
    return TensorType(shape, x.dtype)


@window_scatter.kernel
def _(x: Array, chosen: Array, window: Window, shape: tuple[int, ...]) -> Array:
    out = np.zeros_like(x, shape=shape)
    for position, windows, read in window.taps(shape[2:]):
        out[read] += np.where(chosen[windows] == window.number(position), x[windows], 0)
    return out


@window_scatter.gradient
def _(g: Tensor, out: Tensor, x: Tensor, chosen: Tensor, window: Window, shape: Dims) -> Tensor:
    return window_gather(g, chosen, window)


@primitive(internal=True, widens=True)
def window_gather(x: Tensor, chosen: Tensor, window: Window) -> TensorType:
    """The chosen tap of each window."""
    _check_choices(chosen, _pooled(x, window))
    return TensorType(chosen.dims, x.dtype)


@window_gather.kernel
def _(x: Array, chosen: Array, window: Window) -> Array:
    out = _filled(x, window, 0)
    for position, windows, read in window.taps(x.shape[2:]):
        np.copyto(out[windows], x[read], where=chosen[windows] == window.number(position))
    return out


@window_gather.gradient
def _(g: Tensor, out: Tensor, x: Tensor, chosen: Tensor, window: Window) -> Tensor:
    return window_scatter(g, chosen, window, x.dims)
