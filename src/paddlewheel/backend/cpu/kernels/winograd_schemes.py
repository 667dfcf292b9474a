"""Convolution with fewer multiplications (Lavin and Gray, 2016).

Tiles of the image and the filter are taken as polynomials and evaluated at a few points. There, the
convolution is one matrix product per point, from which a tile of outputs is interpolated:

    out = A' [(G filter G') * (B' tile B)] A
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cpu.values import Element
from paddlewheel.ir.symbolic import computed, pinned
from paddlewheel.ops.nn.windows import Window

# The finite points for each side of a tile. Those near 1 lose the fewest digits; these are exact in binary.
_POINTS = {1: (), 4: (0, 1, -1), 6: (0, 0.625, -0.625, 1.5, -1.5)}
# Costs, in multiply-adds: of one element of a transformed tile, and of one of a transformed filter.
_TILE_COST, _FILTER_COST = 28, 20


@dataclass(frozen=True, eq=False)
class Transform:
    """The separable map `down @ tile @ across.T`."""

    down: np.ndarray
    across: np.ndarray

    @property
    def input_shape(self) -> tuple[int, int]:
        return self.down.shape[1], self.across.shape[1]

    @property
    def output_shape(self) -> tuple[int, int]:
        return len(self.down), len(self.across)

    def __call__(self, tile: Iterator[Sequence[Element]]) -> list[Element]:
        """From the tile's rows to the result's elements, row by row."""
        columns = list(zip(*([_combine(weights, row) for weights in self.across] for row in tile)))
        return [_combine(weights, column) for weights in self.down for column in columns]


def _combine(weights: Sequence[float], values: Sequence[Element]) -> Element:
    """The weighted sum. It skips weights of 0, and multiplies by none of 1."""
    (weight, total), *terms = sorted(
        ((float(w), x) for w, x in zip(weights, values) if w), key=lambda term: term[0] != 1
    )
    total = total if weight == 1 else total * weight
    for weight, x in terms:
        total = total + x if weight == 1 else x.builder.intrinsic("fmuladd", x, weight, total)
    return total


def _matrices(side: int, taps: int) -> tuple[np.ndarray, ...]:
    """B', G and A for one axis, then the transposes of the last two. The last point is infinity."""
    points = np.array(_POINTS[side], float)
    others = [np.delete(points, index) for index in range(len(points))]

    def powers(count: int) -> np.ndarray:
        return np.vstack([np.vander(points, count, increasing=True), np.eye(count)[-1]])

    image = np.zeros((side, side))
    for row, roots in zip(image, [*others, points]):
        row[: len(roots) + 1] = np.atleast_1d(np.poly(roots))[::-1]
    filter = powers(taps) / np.array([*(np.prod(p - rest) for p, rest in zip(points, others)), 1])[:, None]
    gradient = powers(side - taps + 1)
    return image, filter, gradient, filter.T, gradient.T


class Scheme(NamedTuple):
    """The transforms for one size of tile and of filter."""

    image: Transform
    filter: Transform
    gradient: Transform
    to_filter: Transform
    to_output: Transform

    @property
    def points(self) -> int:
        return math.prod(self.image.output_shape)

    def grid(self, outputs: Sequence[int]) -> tuple[int, ...]:
        """How many tiles cover `[batch, height, width]`."""
        return (outputs[0], *map(ceil_div, outputs[1:], self.to_output.output_shape))


@cache
def _scheme(side: int, size: tuple[int, ...]) -> Scheme:
    return Scheme(*map(Transform, *(_matrices(side if taps > 1 else 1, taps) for taps in size)))


def choose(window: Window, outputs: Sequence[int], channels: int, columns: int) -> Scheme | None:
    """The cheapest scheme for outputs of `[batch, height, width]`; None if the direct sum is cheaper."""
    size, stride, dilation, *_ = window.pinned()
    if len(size) != 2 or {*stride, *dilation} != {1} or max(size) == 1:
        return None
    side = pinned(computed(_cheapest_side, size, tuple(outputs), channels, columns))
    return _scheme(side, size) if side else None


def _cheapest_side(size: tuple[int, ...], outputs: Sequence[int], channels: int, columns: int) -> int:
    """The side of a tile, or 0 for the direct sum."""

    def cost(side: int) -> float:
        if not side:  # which skips the taps that lie in the padding of a small image
            taps = math.prod(map(min, size, outputs[1:]))
            return (math.prod(outputs) * taps + _FILTER_COST * math.prod(size)) * channels * columns
        scheme = _scheme(side, size)
        # Counting the partial tiles exactly would make the choice flicker from one size to the next.
        steps = scheme.to_output.output_shape
        tiles = outputs[0] * math.prod(
            (size + (step - 1) / 2) / step for size, step in zip(outputs[1:], steps)
        )
        moved = _TILE_COST * tiles * (max(channels, 16) + max(columns, 16))
        return scheme.points * ((tiles + _FILTER_COST) * channels * columns + moved)

    return min([0, *(side for side in (4, 6) if max(size) < side)], key=cost)
