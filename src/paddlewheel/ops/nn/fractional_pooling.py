"""Fractional max pooling (Graham, 2015): windows whose steps vary, so that any ratio of sizes is possible."""

from __future__ import annotations

from typing import Any

from paddlewheel.ir.dims import Dims, Extent, below, larger, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import cast
from paddlewheel.ops.creation.constants import full, positions
from paddlewheel.ops.indexing.gather import index_select, take_along_axis
from paddlewheel.ops.math.arithmetic import minimum
from paddlewheel.ops.random.generation import uniform
from paddlewheel.ops.rules import FLOAT_TRAITS, require_rank
from paddlewheel.ops.search.searching import argmax
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _start(window: Tensor, step: Tensor, u: Tensor) -> Tensor:
    """Where a window starts: `floor((window + u) * step) - floor(u * step)`.

    It is computed in float32, as in Paddle, since rounding decides the result near a whole number.
    """
    return cast((cast(window, DType.FLOAT32) + u) * step, DType.INT64) - cast(u * step, DType.INT64)


def _sources(window: Tensor, tap: Tensor, extent: Extent, count: Extent, size: Extent, u: Tensor) -> Tensor:
    """The index that each tap of `count` windows reads on an axis of size `extent`.

    With `size` 0 the windows abut and vary in width, and a narrow one repeats its last index.
    """
    if size:
        step = full((), extent - size, DType.FLOAT32) / larger(count - 1, 1)
        return minimum(_start(window, step, u) + tap, extent - 1)
    step, least = full((), extent, DType.FLOAT32) / count, extent // count
    # Graham's bound on `u` keeps the first and the last window at one of the two usual widths.
    u = u * minimum((least + 2) / step - 1, (extent + 1 - least) / step - (count - 1))
    stop = minimum(_start(window + 1, step, u), extent)
    return minimum(_start(window, step, u) + tap, stop - 1)


def _fractional_max_pool(rank: int) -> Any:
    @composite(name=f"fractional_max_pool{rank}d", inline=True, **FLOAT_TRAITS)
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
        planes = reshape_to(x, (*x.dims[:2], product(x.dims[2:])))
        index, pooled = reshape_to(index, (product(dims),)), (*x.dims[:2], *output_size)
        by_window = (*x.dims[:2], product(output_size), product(widths))
        best = argmax(reshape_to(index_select(planes, index, 2), by_window), -1)
        slots = reshape_to(best + positions(best.dims, 2) * product(widths), (product(pooled),))
        chosen = reshape_to(index_select(index, slots), best.dims)
        return reshape_to(take_along_axis(planes, chosen, 2), pooled), reshape_to(
            cast(chosen, DType.INT32), pooled
        )

    return pool


fractional_max_pool2d = _fractional_max_pool(2)
fractional_max_pool3d = _fractional_max_pool(3)
