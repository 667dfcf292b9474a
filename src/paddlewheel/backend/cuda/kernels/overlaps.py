"""Intersection over union inside a kernel, for one pair of boxes or polygons. The ops' kernels define it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import FLOAT64
from paddlewheel.backend.common.launch import Constexpr
from paddlewheel.backend.cuda.builder import Element, Kernel
from paddlewheel.backend.cuda.kernels.operand import Operand
from paddlewheel.backend.cuda.scalars import Scalars


class Box:
    """With `pixel`, it includes its last row and column."""

    def __init__(self, kernel: Kernel, boxes: Boxes, line: Element, place: Element) -> None:
        self._m, self._pixel = Scalars(kernel), boxes.pixel
        self.corners = [boxes.coordinates.load(kernel, [line, place, number]) for number in range(4)]
        left, top, right, bottom = self.corners
        is_inside_out, area = self._measure(right - left, bottom - top)
        self.area = kernel.where(is_inside_out, 0, area)

    def _measure(self, width: Element, height: Element) -> tuple[Element, Element]:
        return (width < 0) | (height < 0), (width + 1) * (height + 1) if self._pixel else width * height

    def iou(self, other: Box) -> Element:
        m, a, b = self._m, self.corners, other.corners
        is_apart, common = self._measure(
            *(m.minimum(a[i + 2], b[i + 2]) - m.maximum(a[i], b[i]) for i in (0, 1))
        )
        ratio = m.builder.variable(0, common.dtype)
        with m.builder.when(~is_apart):
            m.builder.update(ratio, common / (self.area + other.area - common))
        return ratio


class _Edge(NamedTuple):
    x: Element
    y: Element
    end_x: Element
    end_y: Element

    def height_at(self, m: Scalars, x: Element) -> Element:
        run = self.end_x - self.x
        fraction = (x - self.x) / m.where(run == 0, 1, run)
        return self.y + (self.end_y - self.y) * m.minimum(m.maximum(fraction, m.like(x, 0)), m.like(x, 1))


def _signed_area_under(m: Scalars, a: _Edge, b: _Edge) -> Element:
    """The region under the lower of two edges, which counts as negative if their directions differ."""
    left = m.maximum(m.minimum(a.x, a.end_x), m.minimum(b.x, b.end_x))
    right = m.maximum(left, m.minimum(m.maximum(a.x, a.end_x), m.maximum(b.x, b.end_x)))
    (a_left, b_left), (a_right, b_right) = ((a.height_at(m, x), b.height_at(m, x)) for x in (left, right))
    # min(f, g) = (f + g - |f - g|) / 2, and the mean of |f - g| is smaller where the edges cross.
    gap_left, gap_right = a_left - b_left, a_right - b_right
    spread = m.abs(gap_left) + m.abs(gap_right)
    mean_gap = spread / 2 + m.minimum(gap_left * gap_right, m.like(left, 0)) / m.where(spread == 0, 1, spread)
    area = (right - left) * (((a_left + b_left + (a_right + b_right)) / 2 - mean_gap) / 2)
    return m.where((a.end_x < a.x) == (b.end_x < b.x), area, -area)


class Polygon:
    def __init__(self, kernel: Kernel, boxes: Boxes, line: Element, place: Element) -> None:
        self._m, self._boxes, self._at = Scalars(kernel), boxes, (line, place)
        sides = [[self._coordinate(number) for number in range(axis, boxes.width, 2)] for axis in (0, 1)]
        self.bounds = [(reduce(self._m.minimum, side), reduce(self._m.maximum, side)) for side in sides]

    def _coordinate(self, number: Element | int) -> Element:
        return self._m.cast(self._boxes.coordinates.load(self._m.builder, [*self._at, number]), FLOAT64)

    def edges(self) -> Iterator[_Edge]:
        kernel, width = self._m.builder, self._boxes.width
        for start in kernel.range(0, width, 2):
            end = kernel.where(start + 2 < width, start + 2, 0)
            yield _Edge(*map(self._coordinate, (start, start + 1, end, end + 1)))

    def area(self) -> Element:
        total = self._m.builder.variable(0, FLOAT64)
        for edge in self.edges():
            self._m.builder.update(total, total + (edge.end_x - edge.x) * (edge.end_y + edge.y))
        return self._m.abs(total) / 2

    def iou(self, other: Polygon) -> Element:
        m, kernel = self._m, self._m.builder
        ratio, common = kernel.variable(0, FLOAT64), kernel.variable(0, FLOAT64)
        across, down = ((a[0] < b[1]) & (b[0] < a[1]) for a, b in zip(self.bounds, other.bounds))
        with kernel.when(across & down):
            for ours in self.edges():
                for theirs in other.edges():
                    kernel.update(common, common + _signed_area_under(m, ours, theirs))
            first, second, common = self.area(), other.area(), m.abs(common)
            kernel.update(
                ratio, kernel.where((first > 0) & (second > 0), common / (first + second - common), 0)
            )
        return m.cast(ratio, self._boxes.coordinates.dtype)


class Boxes(NamedTuple):
    """A kernel's argument: `[line, place, width]` boxes, or polygons if they are wider than 4."""

    coordinates: Operand
    width: int
    pixel: bool

    @classmethod
    def of(cls, boxes: BufferView, pixel: bool) -> Boxes:
        return cls(Operand.of(boxes), Constexpr(boxes.shape[2]), bool(pixel))

    def load(self, kernel: Kernel, line: Element, place: Element) -> Any:
        """A `Box` or a `Polygon`."""
        return (Box if self.width == 4 else Polygon)(kernel, self, line, place)
