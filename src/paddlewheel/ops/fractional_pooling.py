"""Fractional max pooling (Graham, 2015): windows whose steps vary, so that any ratio of sizes is possible."""

from __future__ import annotations

from typing import Any

from paddlewheel.core.dims import Dims, Extent, below, larger, product
from paddlewheel.core.dtypes import DType
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.op import composite
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.activation import OF_FLOATS
from paddlewheel.ops.arithmetic import minimum
from paddlewheel.ops.creation import full, positions
from paddlewheel.ops.elementwise import cast
from paddlewheel.ops.gather import index_select, take_along_axis
from paddlewheel.ops.random import uniform
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.search import argmax
from paddlewheel.ops.views import regroup


def _start(window: Tensor, step: Tensor, u: Tensor) -> Tensor:
    """In float32, which decides on which side of a tie Paddle's window starts."""
    return cast((cast(window, DType.FLOAT32) + u) * step, DType.INT64) - cast(u * step, DType.INT64)


def _sources(window: Tensor, tap: Tensor, extent: Extent, count: Extent, size: Extent, u: Tensor) -> Tensor:
    """What each tap of `count` windows reads. With `size` 0 they abut, and a narrow one repeats its end."""
    if size:
        step = full((), extent - size, DType.FLOAT32) / larger(count - 1, 1)
        return minimum(_start(window, step, u) + tap, extent - 1)
    step, least = full((), extent, DType.FLOAT32) / count, extent // count
    # Graham's bound on `u` keeps the first and the last window at one of the two usual widths.
    u = u * minimum((least + 2) / step - 1, (extent + 1 - least) / step - (count - 1))
    stop = minimum(_start(window + 1, step, u), extent)
    return minimum(_start(window, step, u) + tap, stop - 1)


def _fractional_max_pool(rank: int) -> Any:
    @composite(name=f"fractional_max_pool{rank}d", inline=True, **OF_FLOATS)
    def pool(
        x: Tensor,
        output_size: Dims,
        kernel_size: Dims = (0,) * rank,
        random_u: float = 0.0,
        return_mask: bool = True,
    ) -> tuple[Tensor, Tensor]:
        """The maxima, and where they lie in the flattened spatial axes. With `random_u` 0, that is drawn."""
        require_rank(x, rank + 2)
        axes = list(zip(x.dims[2:], output_size, kernel_size, strict=True))
        if any(below(m, 1) or below(k, 0) or below(n, m + larger(k, 1) - 1) for n, m, k in axes):
            raise InvalidArgument(
                f"an input of size {list(x.dims[2:])} has no room for {list(output_size)} windows"
                + (f" of size {list(kernel_size)}" if any(kernel_size) else "")
            )
        u = full((), random_u, DType.FLOAT32) if random_u else uniform((), DType.FLOAT32, 0.0, 1.0)
        widths = tuple(size or extent // count + 1 for extent, count, size in axes)
        dims = (*output_size, *widths)
        index: Any = 0
        for axis, (extent, count, size) in enumerate(axes):
            window, tap = positions(dims, axis), positions(dims, rank + axis)
            index = _sources(window, tap, extent, count, size, u) + index * extent
        planes = regroup(x, (*x.dims[:2], product(x.dims[2:])))
        index, pooled = regroup(index, (product(dims),)), (*x.dims[:2], *output_size)
        by_window = (*x.dims[:2], product(output_size), product(widths))
        best = argmax(regroup(index_select(planes, index, 2), by_window), -1)
        slots = regroup(best + positions(best.dims, 2) * product(widths), (product(pooled),))
        chosen = regroup(index_select(index, slots), best.dims)
        return regroup(take_along_axis(planes, chosen, 2), pooled), regroup(cast(chosen, DType.INT32), pooled)

    return pool


fractional_max_pool2d = _fractional_max_pool(2)
fractional_max_pool3d = _fractional_max_pool(3)
