"""Intersection over union of boxes and of polygons, computed with ops as the kernels of suppression do."""

from __future__ import annotations

from typing import NamedTuple

from paddlewheel.formats.onnx.selection import as_column, rows, true_positions
from paddlewheel.ir.dims import product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import put
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import abs, clip, maximum, minimum, sign
from paddlewheel.ops.shape.concat_split import unbind
from paddlewheel.ops.shape.flip_roll import roll
from paddlewheel.ops.shape.views import narrow, raveled, reshape_to
from paddlewheel.tensor.tensor import Tensor


def areas(boxes: Tensor, pixel: bool) -> Tensor:
    """With `pixel`, a box includes its last row and column. One that is inside out has no area."""
    left, top, right, bottom = unbind(boxes, 1)
    return _unless_negative(right - left, bottom - top, _area(right - left, bottom - top, pixel))


def _area(width: Tensor, height: Tensor, pixel: bool) -> Tensor:
    return (width + 1) * (height + 1) if pixel else width * height


def _unless_negative(width: Tensor, height: Tensor, value: Tensor) -> Tensor:
    return where((width < 0) | (height < 0), 0, value)


def pairwise_iou(first: Tensor, second: Tensor, pixel: bool) -> Tensor:
    """Intersection over union of every pair. It is NaN where two boxes without area touch."""
    if first.dims[1] != 4:
        return _polygon_iou(first, second)
    a, b = [*map(as_column, unbind(first, 1))], unbind(second, 1)
    width, height = (minimum(a[i + 2], b[i + 2]) - maximum(a[i], b[i]) for i in (0, 1))
    common = _area(width, height, pixel)
    union = as_column(areas(first, pixel)) + areas(second, pixel) - common
    return _unless_negative(width, height, common / union)


class _Edges(NamedTuple):
    """The edges of polygons: where each starts, and where it ends."""

    x: Tensor
    y: Tensor
    end_x: Tensor
    end_y: Tensor

    @classmethod
    def of(cls, polygons: Tensor) -> _Edges:
        corners = polygons.dims[1] // 2
        x, y = (narrow(as_type(polygons, DType.FLOAT64), 1, start, corners, 2) for start in (0, 1))
        return cls(x, y, roll(x, (-1,), (1,)), roll(y, (-1,), (1,)))

    def areas(self) -> Tensor:
        return abs(reduction.sum((self.end_x - self.x) * (self.end_y + self.y), (1,))) / 2

    def height_at(self, x: Tensor) -> Tensor:
        run = self.end_x - self.x
        return self.y + (self.end_y - self.y) * clip((x - self.x) / where(run == 0, 1, run), 0, 1)


def _polygon_iou(first: Tensor, second: Tensor) -> Tensor:
    """Only the pairs that have areas and whose bounds meet are measured. The others give 0."""
    a, b = _Edges.of(first), _Edges.of(second)
    may_meet = as_column(a.areas() > 0) & (b.areas() > 0)
    for one, other in ((a.x, b.x), (a.y, b.y)):
        may_meet &= reduction.min(one, (1,), True) < reduction.max(other, (1,))
        may_meet &= reduction.max(one, (1,), True) > reduction.min(other, (1,))
    pairs, dims = true_positions(raveled(may_meet)), (first.dims[0], second.dims[0])
    ours, theirs = pairs // dims[1], pairs % dims[1]
    common = _common_area(
        _Edges(*(as_column(rows(each, ours)) for each in a)),
        _Edges(*(rows(each, as_column(theirs)) for each in b)),
    )
    ratios = as_type(common / (rows(a.areas(), ours) + rows(b.areas(), theirs) - common), first.dtype)
    return reshape_to(put(full((product(dims),), 0, first.dtype), [pairs], ratios, 0, "assign"), dims)


def _common_area(a: _Edges, b: _Edges) -> Tensor:
    """A signed sum, over the pairs of edges on the last two axes, of the region under the lower edge."""
    left = maximum(minimum(a.x, a.end_x), minimum(b.x, b.end_x))
    right = maximum(left, minimum(maximum(a.x, a.end_x), maximum(b.x, b.end_x)))
    (a_left, b_left), (a_right, b_right) = ((a.height_at(x), b.height_at(x)) for x in (left, right))
    # min(f, g) = (f + g - |f - g|) / 2, and the mean of |f - g| is smaller where the edges cross.
    gap_left, gap_right = a_left - b_left, a_right - b_right
    spread = abs(gap_left) + abs(gap_right)
    mean_gap = spread / 2 + minimum(gap_left * gap_right, 0) / where(spread == 0, 1, spread)
    lower = ((a_left + b_left + (a_right + b_right)) / 2 - mean_gap) / 2
    return abs(reduction.sum(sign(a.end_x - a.x) * sign(b.end_x - b.x) * (right - left) * lower, (1, 2)))
