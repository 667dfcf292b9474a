"""The fallback to direct sums that keeps each output of Winograd's method accurate against its own window.

The method mixes all pixels of a tile, so every output gets a rounding error in proportion to the tile's
largest element. Where a window is far smaller than that, or the output is not finite, it is summed directly.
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
from paddlewheel.backend.common.launch import Constexpr
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.operand import Operand
from paddlewheel.backend.cpu.kernels.winograd_schemes import Scheme
from paddlewheel.backend.cpu.values import Element, Pointer
from paddlewheel.ir.dtypes import DType

Rows: TypeAlias = Iterator[Sequence[Element]]
Bounds: TypeAlias = Sequence[tuple[Index, Index]]

_MAX_RATIO = 32
"""How much larger than its window a tile may be. The error is then about 3e-5 of the window, in float32."""
_MAX_GRADIENT_RATIO = 256
"""The same for a filter's gradient, against a tile's largest term. Terms that cancel make this looser."""


def _larger(first: Element, second: Element) -> Element:
    """A maximum in one instruction. A NaN needs no care, as it reaches the outputs and is found there."""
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

    def region(
        self, kernel: Kernel, corner: Sequence[Index], size: Sequence[Index]
    ) -> Iterator[list[Element]]:
        """A loop over the pixels of a rectangle, without those in the padding."""
        bounds = zip(corner, size, self.extents)
        return kernel.nest(
            [(kernel.intrinsic("smax", at, 0), kernel.min(at + n, end)) for at, n, end in bounds]
        )

    def absmax(self, kernel: Kernel, batch: Index, corner: Sequence[Index], size: Sequence[Index]) -> Element:
        """The largest magnitude in a rectangle, over all channels."""
        lanes = kernel.lanes(self.pixels.dtype)
        absmax = kernel.variable(kernel.constant(0, self.pixels.dtype, lanes))
        for position in self.region(kernel, corner, size):
            for channel, mask in kernel.vector_range(0, self.channels, lanes):
                x = self.pixels.indexed([batch, *position]).load(kernel, channel, lanes, mask)
                absmax.value = _larger(_magnitude(x), absmax.value)
        return kernel.reduce_lanes(absmax.value, _larger)


class RangeCheck(NamedTuple):
    """A quick test of each tile's dynamic range, made while the tiles are read anyway.

    Every window holds one of a few probe pixels. So if no probe is far below the tile's largest magnitude, no
    window is, and the tile passes.
    """

    absmaxes: Operand
    """For each tile its largest magnitude, or 0 if it passed."""
    outputs: tuple[Any, ...]
    """The height and width of the convolution's result."""
    taps: tuple[Any, ...]
    step: tuple[Any, ...]

    @classmethod
    def of(cls, scheme: Scheme, outputs: Sequence[int], dtype: DType) -> RangeCheck:
        """For outputs of `[batch, height, width]`."""
        absmaxes = temporary((math.prod(scheme.grid(outputs)),), dtype)
        taps, step = (
            tuple(map(Constexpr, sizes))
            for sizes in (scheme.filter.input_shape, scheme.to_output.output_shape)
        )
        return cls(Operand.of(absmaxes), tuple(outputs[1:]), taps, step)

    @property
    def buffer(self) -> Buffer:
        return self.absmaxes.start.buffer

    def probes(self, kernel: Kernel, first_output: Sequence[Index]) -> list[tuple[Element, ...]]:
        """The positions of the probe pixels in a tile. Windows past the last output need none."""
        axes = []
        for first, extent, taps, step in zip(first_output, self.outputs, self.taps, self.step):
            last = kernel.min(extent - first, step) - 1
            axes.append([kernel.min(last, at) for at in range(taps - 1, step + taps - 1, taps)])
        return list(itertools.product(*axes))

    def absmax_of(self, kernel: Kernel, tile: Index) -> Element:
        return kernel.load(self.absmaxes.indexed([tile]).start, self.absmaxes.dtype)


class RunningMaxima:
    """The range check of one tile: the largest magnitudes of the tile and of each probe, over channels."""

    def __init__(self, kernel: Kernel, check: RangeCheck, probes: Sequence[Pointer]) -> None:
        self._kernel, self._check, self._probes = kernel, check, probes
        self._dtype = check.absmaxes.dtype
        zero = kernel.constant(0, self._dtype, kernel.lanes(self._dtype))
        self._absmax, *self._probed = (kernel.variable(zero) for _ in range(1 + len(probes)))

    def observe(self, rows: Rows, offset: Index, mask: Element | None) -> Rows:
        """Pass on the tile's `rows`, which were loaded at `offset` from each pixel, and update the maxima."""
        for row in rows:
            self._absmax.value = _larger(reduce(_larger, map(_magnitude, row)), self._absmax.value)
            yield row
        for at, absmax in zip(self._probes, self._probed):
            x = self._kernel.load(at + offset, self._dtype, self._kernel.lanes(self._dtype), mask)
            absmax.value = _larger(_magnitude(x), absmax.value)

    def finish(self, tile: Index) -> None:
        kernel = self._kernel
        absmax = kernel.reduce_lanes(self._absmax.value, _larger)
        passes = reduce(Element.__and__, (kernel.any(x.value * _MAX_RATIO >= absmax) for x in self._probed))
        kernel.store(self._check.absmaxes.indexed([tile]).start, kernel.where(passes, 0, absmax))


def _is_not_finite(x: Element) -> Element:
    return x.builder.any(x - x != 0)


class TileFallback(NamedTuple):
    """The fallback for the results of one tile."""

    threshold: Element
    """Magnitudes below it are too small to trust. It is 0 where the range check passed."""
    correct: Callable[[Element, Element, Element, Element, Element | None], Element]
    """`(results, row, column, first channel, mask)` gives the vector, summed directly if need be."""

    def is_needed(self, results: Sequence[Element]) -> Element:
        return _is_not_finite(reduce(operator.add, results)) | (self.threshold > 0)


class OutputFallback(NamedTuple):
    """The fallback for a convolution's outputs."""

    x: Image
    before: tuple[Any, ...]
    check: RangeCheck
    weights: Operand
    """As `[panel, channel, *tap, column]`."""
    panel_width: Any

    def for_tile(
        self, kernel: Kernel, tile: Index, batch: Index, corner: Sequence[Index], bounds: Bounds
    ) -> TileFallback:
        """`bounds` has the tile's outputs, from `corner` on. A window is measured once for all columns."""
        dtype, (height, width) = self.weights.dtype, self.check.step
        threshold = self.check.absmax_of(kernel, tile) * (1 / _MAX_RATIO)
        windows = kernel.stack(height * width * dtype.itemsize)
        start = [first - before for first, before in zip(corner, self.before)]
        with kernel.when(threshold > 0):
            for i, j in kernel.nest(bounds):
                absmax = self.x.absmax(kernel, batch, [start[0] + i, start[1] + j], self.check.taps)
                kernel.store(windows + (i * width + j) * dtype.itemsize, absmax)

        def correct(given: Element, i: Element, j: Element, column: Element, mask: Element | None) -> Element:
            result, is_wrong = kernel.variable(given), kernel.variable(_is_not_finite(given))
            with kernel.when(~is_wrong.value & (threshold > 0)):
                window = kernel.load(windows + (i * width + j) * dtype.itemsize, dtype)
                result.value = kernel.where(window == 0, 0, given)
                is_wrong.value = (window > 0) & (window < threshold)
            with kernel.when(is_wrong.value):
                result.value = self._direct_sum(kernel, batch, [start[0] + i, start[1] + j], column)
            return result.value

        return TileFallback(threshold, correct)

    def _direct_sum(self, kernel: Kernel, batch: Index, corner: Sequence[Index], column: Element) -> Element:
        dtype, lanes = self.weights.dtype, kernel.lanes(self.weights.dtype)
        panel = self.weights.indexed([column // self.panel_width])
        total = kernel.variable(kernel.constant(0, dtype, lanes))
        for position in self.x.region(kernel, corner, self.check.taps):
            taps = [index - first for index, first in zip(position, corner)]
            is_not_nan = total.value == total.value  # NaN is final: a diverged run stays quick
            with kernel.when(kernel.any(is_not_nan)):
                for channel in kernel.range(0, self.x.channels):
                    row = panel.indexed([channel, *taps])
                    weights = row.load(kernel, column % self.panel_width, lanes, None)
                    pixel = kernel.load(self.x.pixels.indexed([batch, *position, channel]).start, dtype)
                    total.value += pixel * weights
        return total.value


def largest_terms_kernel(
    kernel: Kernel, check: RangeCheck, grid: Sequence[Index], g: Image, out: Operand
) -> None:
    """For each channel of `g`, a bound on its products with `x` in the tiles that failed the check."""
    lanes = kernel.lanes(out.dtype)
    for channel, mask in kernel.vector_range(0, g.channels, lanes):
        out.store(kernel, channel, kernel.constant(0, out.dtype, lanes), mask)
    for batch, row, column in kernel.nest([(0, count) for count in grid]):
        absmax = check.absmax_of(kernel, (batch * grid[1] + row) * grid[2] + column)
        with kernel.when(absmax > 0):
            for position in g.region(kernel, (row * check.step[0], column * check.step[1]), check.step):
                for channel, mask in kernel.vector_range(0, g.channels, lanes):
                    gradient = g.pixels.indexed([batch, *position]).load(kernel, channel, lanes, mask)
                    term = _magnitude(gradient) * absmax
                    out.store(kernel, channel, _larger(term, out.load(kernel, channel, lanes, mask)), mask)


class GradientFallback(NamedTuple):
    """The fallback for a filter's gradient, whose sums run over all tiles."""

    x: Image
    before: tuple[Any, ...]
    g: Image
    batch_size: Any
    largest_terms: Operand

    def for_tile(
        self, kernel: Kernel, tile: Index, column: Index, corner: Sequence[Index], bounds: Bounds
    ) -> TileFallback:
        """An entry far below the largest term is mostly that term's rounding error, so it is summed again."""
        threshold = self.largest_terms.load(kernel, column, 1, None) * (1 / _MAX_GRADIENT_RATIO)

        def correct(
            given: Element, i: Element, j: Element, channel: Element, mask: Element | None
        ) -> Element:
            result = kernel.variable(given)
            with kernel.when(_is_not_finite(given) | ~kernel.any(_magnitude(given) >= threshold)):
                result.value = self._direct_sum(kernel, [column, i, j], channel, mask)
            return result.value

        return TileFallback(threshold, correct)

    def _direct_sum(
        self, kernel: Kernel, pixel: Sequence[Index], channel: Element, mask: Element | None
    ) -> Element:
        (column, *taps), dtype, lanes = pixel, self.x.pixels.dtype, kernel.lanes(self.x.pixels.dtype)
        corner = [tap - before for tap, before in zip(taps, self.before)]
        total = kernel.variable(kernel.constant(0, dtype, lanes))
        for batch in kernel.range(0, self.batch_size):
            is_not_nan = total.value == total.value
            with kernel.when(kernel.any(is_not_nan if mask is None else is_not_nan & mask)):
                for position in self.x.region(kernel, corner, self.g.extents):
                    output = [index - first for index, first in zip(position, corner)]
                    factor = kernel.load(self.g.pixels.indexed([batch, *output, column]).start, dtype)
                    total.value += factor * self.x.pixels.indexed([batch, *position]).load(
                        kernel, channel, lanes, mask
                    )
        return total.value
