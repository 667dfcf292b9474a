"""Pooling boxes `[R, 4]` of features `[N, C, H, W]`. `boxes_num` counts the boxes of each image."""

from __future__ import annotations

from collections.abc import Sequence

from paddle._arguments import as_axis, per_axis, require_tensors
from paddle.nn.layer.layers import Layer
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.vision import roi_pooling
from paddlewheel.tensor.tensor import Tensor

Bins = int | Sequence[int]


def _bins(output_size: Bins) -> tuple[int, int]:
    height, width = per_axis(output_size, 2, "output_size")
    return as_axis(height), as_axis(width)


def roi_align(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor,
    output_size: Bins,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = True,
    name: str | None = None,
) -> Tensor:
    """The mean of bilinear samples in each bin of each box; by default about one sample for each pixel."""
    settings = *_bins(output_size), float(spatial_scale), as_axis(sampling_ratio), bool(aligned)
    return roi_pooling.roi_align(x, boxes, boxes_num, *settings)


def roi_pool(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor,
    output_size: Bins,
    spatial_scale: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """The maximum in each bin of each box, with boxes and bins rounded to whole pixels."""
    return roi_pooling.roi_pool(x, boxes, boxes_num, *_bins(output_size), float(spatial_scale))[0]


def psroi_pool(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor,
    output_size: Bins,
    spatial_scale: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """The mean in each bin of each box, where each bin has its own share of the channels."""
    require_tensors("psroi_pool", x=x)
    require_rank(x, 4)
    height, width = _bins(output_size)
    channels = as_axis(x.dims[1]) // max(height * width, 1)
    return roi_pooling.psroi_pool(x, boxes, boxes_num, height, width, channels, float(spatial_scale))


class _BoxPooling(Layer):
    def __init__(self, output_size: Bins, spatial_scale: float = 1.0) -> None:
        super().__init__()
        self._output_size, self._spatial_scale = output_size, spatial_scale


class RoIAlign(_BoxPooling):
    """Applies `roi_align`."""

    def forward(self, x: Tensor, boxes: Tensor, boxes_num: Tensor, aligned: bool = True) -> Tensor:
        return roi_align(x, boxes, boxes_num, self._output_size, self._spatial_scale, aligned=aligned)


class RoIPool(_BoxPooling):
    """Applies `roi_pool`."""

    def forward(self, x: Tensor, boxes: Tensor, boxes_num: Tensor) -> Tensor:
        return roi_pool(x, boxes, boxes_num, self._output_size, self._spatial_scale)


class PSRoIPool(_BoxPooling):
    """Applies `psroi_pool`."""

    def forward(self, x: Tensor, boxes: Tensor, boxes_num: Tensor) -> Tensor:
        return psroi_pool(x, boxes, boxes_num, self._output_size, self._spatial_scale)
