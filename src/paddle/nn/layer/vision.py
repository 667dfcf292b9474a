"""Resizing, as layers."""

from __future__ import annotations

from paddle._arguments import ShapeLike, SizeLike
from paddle._keywords import also_named
from paddle.nn.functional.vision import ScaleLike, interpolate
from paddle.nn.layer._settings import describe
from paddle.nn.layer.layers import Layer
from paddlewheel.tensor.tensor import Tensor

__all__ = ["Upsample", "UpsamplingBilinear2D", "UpsamplingNearest2D"]


class Upsample(Layer):
    """Applies `functional.interpolate`."""

    def __init__(
        self,
        size: ShapeLike | SizeLike | None = None,
        scale_factor: ScaleLike | None = None,
        mode: str = "nearest",
        align_corners: bool = False,
        align_mode: int = 0,
        data_format: str | None = None,
        recompute_scale_factor: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.size, self.scale_factor, self.recompute_scale_factor = size, scale_factor, recompute_scale_factor
        self.mode, self.align_corners, self.align_mode = mode, align_corners, align_mode
        self.data_format, self.name = data_format, name

    @also_named(input="x")
    def forward(self, x: Tensor) -> Tensor:
        method = self.mode, self.align_corners, self.align_mode
        return interpolate(
            x, self.size, self.scale_factor, *method, self.data_format, self.recompute_scale_factor
        )

    def extra_repr(self) -> str:
        target = {"size": self.size} if self.scale_factor is None else {"scale_factor": self.scale_factor}
        return describe(
            self.name,
            **target,
            mode=self.mode,
            align_corners=self.align_corners,
            align_mode=self.align_mode,
            data_format=self.data_format,
        )


class UpsamplingNearest2D(Upsample):
    """`Upsample` of images in mode "nearest"."""

    def __init__(
        self,
        size: ShapeLike | SizeLike | None = None,
        scale_factor: ScaleLike | None = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(size, scale_factor, "nearest", data_format=data_format, name=name)


class UpsamplingBilinear2D(Upsample):
    """`Upsample` of images in mode "bilinear", with aligned corners."""

    def __init__(
        self,
        size: ShapeLike | SizeLike | None = None,
        scale_factor: ScaleLike | None = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(size, scale_factor, "bilinear", True, data_format=data_format, name=name)
