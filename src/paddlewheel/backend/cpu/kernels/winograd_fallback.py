"""Keeping each output of Winograd's method accurate against its own window.

The method mixes all pixels of a tile, so every output gets a rounding error in proportion to the tile's
largest element. Where a window is far smaller than that, or the output is not finite, it is summed plainly.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from paddlewheel.backend.common.buffers import Buffer, BufferView, temporary
from paddlewheel.backend.common.builder import Index
from paddlewheel.backend.common.launch import Fixed
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.operand import Operand
from paddlewheel.backend.cpu.kernels.winograd_schemes import Scheme
from paddlewheel.backend.cpu.values import Element, Pointer
from paddlewheel.ir.dtypes import DType

Rows: TypeAlias = Iterator[Sequence[Element]]
Box: TypeAlias = Sequence[tuple[Index, Index]]

_CONTRAST = 32
"""How much larger than its window a tile may be. The error is then about 3e-5 of the window, in float32."""
_GRADIENT_CONTRAST = 256
"""The same for a filter's gradient, against a tile's largest term. Terms that cancel make this looser."""


def _larger(first: Element, second: Element) -> Element:
    """One instruction. A NaN needs no care, as it reaches the outputs and is found there."""
    return first.builder.where(first > second, first, second)


def _magnitude(x: Element) -> Element:
    return x.builder.intrinsic("fabs", x)


class Image(NamedTuple):
    """`[batch, height, width, channel]`, with zeros around it."""

    pixels: Operand
    extents: tuple[Any, ...]
    channels: Any

    @classmethod
    def of(cls, x: BufferView) -> Image:
        return cls(Operand.of(x), x.shape[1:-1], x.shape[-1])

    def box(self, kernel: Kernel, corner: Sequence[Index], size: Sequence[Index]) -> Iterator[list[Element]]:
        """A loop over the pixels of a box that are no padding."""
        bounds = zip(corner, size, self.extents)
        return kernel.nest(
            [(kernel.intrinsic("smax", at, 0), kernel.least(at + n, end)) for at, n, end in bounds]
        )

    def peak(self, kernel: Kernel, batch: Index, corner: Sequence[Index], size: Sequence[Index]) -> Element:
        """The largest magnitude in a box."""
        lanes = kernel.lanes(self.pixels.dtype)
        peak = kernel.variable(kernel.constant(0, self.pixels.dtype, lanes))
        for place in self.box(kernel, corner, size):
            for channel, mask in kernel.vectors(0, self.channels, lanes):
                x = self.pixels.moved([batch, *place]).load(kernel, channel, lanes, mask)
                peak.value = _larger(_magnitude(x), peak.value)
        return kernel.fold_lanes(peak.value, _larger)


class Screen(NamedTuple):
    """A quick test for tiles that may hold a faint window, made while the tiles are read anyway.

    Every window holds one of a few probe pixels. So if no probe is far below the tile's peak, no window is.
    """

    peaks: Operand
    """For each tile its largest magnitude, or 0 if it passed."""
    outputs: tuple[Any, ...]
    """The height and width of the convolution's result."""
    taps: tuple[Any, ...]
    step: tuple[Any, ...]

    @classmethod
    def of(cls, scheme: Scheme, outputs: Sequence[int], dtype: DType) -> Screen:
        """For outputs of `[batch, height, width]`."""
        peaks = temporary((math.prod(scheme.grid(outputs)),), dtype)
        taps, step = (tuple(map(Fixed, sizes)) for sizes in (scheme.filter.takes, scheme.to_output.gives))
        return cls(Operand.of(peaks), tuple(outputs[1:]), taps, step)

    @property
    def buffer(self) -> Buffer:
        return self.peaks.start.buffer

    def probes(self, kernel: Kernel, first_output: Sequence[Index]) -> list[tuple[Element, ...]]:
        """Their places in a tile. Windows past the last output need none."""
        axes = []
        for first, extent, taps, step in zip(first_output, self.outputs, self.taps, self.step):
            last = kernel.least(extent - first, step) - 1
            axes.append([kernel.least(last, at) for at in range(taps - 1, step + taps - 1, taps)])
        return list(itertools.product(*axes))

    def peak_of(self, kernel: Kernel, tile: Index) -> Element:
        return kernel.load(self.peaks.moved([tile]).start, self.peaks.dtype)


class Screening:
    """The test of one tile, a vector of channels at a time."""

    def __init__(self, kernel: Kernel, screen: Screen, probes: Sequence[Pointer]) -> None:
        self._kernel, self._screen, self._probes = kernel, screen, probes
        self._dtype = screen.peaks.dtype
        zero = kernel.constant(0, self._dtype, kernel.lanes(self._dtype))
        self._peak, *self._probed = (kernel.variable(zero) for _ in range(1 + len(probes)))

    def noting(self, rows: Rows, offset: Index, mask: Element | None) -> Rows:
        """Pass on the tile's `rows`, which were loaded at `offset` from each pixel."""
        for row in rows:
            self._peak.value = _larger(reduce(_larger, map(_magnitude, row)), self._peak.value)
            yield row
        for at, peak in zip(self._probes, self._probed):
            x = self._kernel.load(at + offset, self._dtype, self._kernel.lanes(self._dtype), mask)
            peak.value = _larger(_magnitude(x), peak.value)

    def finish(self, tile: Index) -> None:
        kernel = self._kernel
        peak = kernel.fold_lanes(self._peak.value, _larger)
        passes = reduce(Element.__and__, (kernel.any(x.value * _CONTRAST >= peak) for x in self._probed))
        kernel.store(self._screen.peaks.moved([tile]).start, kernel.where(passes, 0, peak))


def _is_not_finite(x: Element) -> Element:
    return x.builder.any(x - x != 0)


class Repair(NamedTuple):
    """For the results of one tile."""

    threshold: Element
    """What is below it is faint. It is 0 for a tile that passed the screen."""
    of: Callable[[Element, Element, Element, Element, Element | None], Element]
    """A vector of results put right, given its row and column in the tile, its first channel and its mask."""

    def is_due(self, results: Sequence[Element]) -> Element:
        return _is_not_finite(reduce(operator.add, results)) | (self.threshold > 0)


class OutputRepair(NamedTuple):
    """For a convolution's outputs."""

    x: Image
    before: tuple[Any, ...]
    screen: Screen
    weights: Operand
    """As `[panel, channel, *tap, column]`."""
    panel_width: Any

    def for_tile(
        self, kernel: Kernel, tile: Index, batch: Index, corner: Sequence[Index], box: Box
    ) -> Repair:
        """`box` has the tile's outputs, from `corner` on. A window is measured once for all columns."""
        dtype, (height, width) = self.weights.dtype, self.screen.step
        threshold = self.screen.peak_of(kernel, tile) * (1 / _CONTRAST)
        windows = kernel.stack(height * width * dtype.itemsize)
        start = [first - before for first, before in zip(corner, self.before)]
        with kernel.when(threshold > 0):
            for i, j in kernel.nest(box):
                peak = self.x.peak(kernel, batch, [start[0] + i, start[1] + j], self.screen.taps)
                kernel.store(windows + (i * width + j) * dtype.itemsize, peak)

        def repaired(
            given: Element, i: Element, j: Element, column: Element, mask: Element | None
        ) -> Element:
            result, is_wrong = kernel.variable(given), kernel.variable(_is_not_finite(given))
            with kernel.when(~is_wrong.value & (threshold > 0)):
                window = kernel.load(windows + (i * width + j) * dtype.itemsize, dtype)
                result.value = kernel.where(window == 0, 0, given)
                is_wrong.value = (window > 0) & (window < threshold)
            with kernel.when(is_wrong.value):
                result.value = self._sum(kernel, batch, [start[0] + i, start[1] + j], column)
            return result.value

        return Repair(threshold, repaired)

    def _sum(self, kernel: Kernel, batch: Index, corner: Sequence[Index], column: Element) -> Element:
        dtype, lanes = self.weights.dtype, kernel.lanes(self.weights.dtype)
        panel = self.weights.moved([column // self.panel_width])
        total = kernel.variable(kernel.constant(0, dtype, lanes))
        for place in self.x.box(kernel, corner, self.screen.taps):
            taps = [index - first for index, first in zip(place, corner)]
            is_open = total.value == total.value  # NaN is final: a diverged run stays quick
            with kernel.when(kernel.any(is_open)):
                for channel in kernel.range(0, self.x.channels):
                    row = panel.moved([channel, *taps])
                    weights = row.load(kernel, column % self.panel_width, lanes, None)
                    pixel = kernel.load(self.x.pixels.moved([batch, *place, channel]).start, dtype)
                    total.value += pixel * weights
        return total.value


def largest_terms_kernel(
    kernel: Kernel, screen: Screen, grid: Sequence[Index], g: Image, out: Operand
) -> None:
    """For each channel of the gradient `g`, its largest product with `x` in a tile that failed the screen."""
    lanes = kernel.lanes(out.dtype)
    for channel, mask in kernel.vectors(0, g.channels, lanes):
        out.store(kernel, channel, kernel.constant(0, out.dtype, lanes), mask)
    for batch, row, column in kernel.nest([(0, count) for count in grid]):
        peak = screen.peak_of(kernel, (batch * grid[1] + row) * grid[2] + column)
        with kernel.when(peak > 0):
            for place in g.box(kernel, (row * screen.step[0], column * screen.step[1]), screen.step):
                for channel, mask in kernel.vectors(0, g.channels, lanes):
                    gradient = g.pixels.moved([batch, *place]).load(kernel, channel, lanes, mask)
                    term = _magnitude(gradient) * peak
                    out.store(kernel, channel, _larger(term, out.load(kernel, channel, lanes, mask)), mask)


class GradientRepair(NamedTuple):
    """For a filter's gradient, whose sums run over all tiles."""

    x: Image
    before: tuple[Any, ...]
    g: Image
    batch_size: Any
    largest_terms: Operand

    def for_tile(
        self, kernel: Kernel, tile: Index, column: Index, corner: Sequence[Index], box: Box
    ) -> Repair:
        """A sum far below the largest term has lost that to cancellation, or was never meant to have it."""
        threshold = self.largest_terms.load(kernel, column, 1, None) * (1 / _GRADIENT_CONTRAST)

        def repaired(
            given: Element, i: Element, j: Element, channel: Element, mask: Element | None
        ) -> Element:
            result = kernel.variable(given)
            with kernel.when(_is_not_finite(given) | ~kernel.any(_magnitude(given) >= threshold)):
                result.value = self._sum(kernel, [column, i, j], channel, mask)
            return result.value

        return Repair(threshold, repaired)

    def _sum(self, kernel: Kernel, pixel: Sequence[Index], channel: Element, mask: Element | None) -> Element:
        (column, *taps), dtype, lanes = pixel, self.x.pixels.dtype, kernel.lanes(self.x.pixels.dtype)
        corner = [tap - before for tap, before in zip(taps, self.before)]
        total = kernel.variable(kernel.constant(0, dtype, lanes))
        for batch in kernel.range(0, self.batch_size):
            is_open = total.value == total.value
            with kernel.when(kernel.any(is_open if mask is None else is_open & mask)):
                for place in self.x.box(kernel, corner, self.g.extents):
                    output = [index - first for index, first in zip(place, corner)]
                    factor = kernel.load(self.g.pixels.moved([batch, *output, column]).start, dtype)
                    total.value += factor * self.x.pixels.moved([batch, *place]).load(
                        kernel, channel, lanes, mask
                    )
        return total.value
