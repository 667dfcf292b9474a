"""Layers that move the elements of images."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from paddle._keywords import also_named
from paddle.nn import functional as F
from paddle.nn.functional.rearranging import Sizes, singular_keywords
from paddle.nn.layer._settings import alias, describe
from paddle.nn.layer.layers import Layer
from paddlewheel.ops.rules import require_choice
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "ChannelShuffle",
    "Fold",
    "MaxUnPool1D",
    "MaxUnPool2D",
    "MaxUnPool3D",
    "PixelShuffle",
    "PixelUnshuffle",
    "Unfold",
]


class _Shuffle(Layer):
    _function: ClassVar[Callable[..., Tensor]]

    def __init__(self, data_format: str, name: str | None, **factor: int) -> None:
        super().__init__()
        require_choice(data_format, ("NCHW", "NHWC"), "data_format")
        self._settings = factor | ({} if data_format == "NCHW" else {"data_format": data_format})
        self._name = name

    def forward(self, x: Tensor) -> Tensor:
        return type(self)._function(x, **self._settings)

    def extra_repr(self) -> str:
        return describe(self._name, **self._settings)


class PixelShuffle(_Shuffle):
    """Applies `functional.pixel_shuffle`."""

    _function = F.pixel_shuffle

    def __init__(self, upscale_factor: int, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__(data_format, name, upscale_factor=upscale_factor)


class PixelUnshuffle(_Shuffle):
    """Applies `functional.pixel_unshuffle`."""

    _function = F.pixel_unshuffle

    def __init__(self, downscale_factor: int, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__(data_format, name, downscale_factor=downscale_factor)


class ChannelShuffle(_Shuffle):
    """Applies `functional.channel_shuffle`."""

    _function = F.channel_shuffle

    def __init__(self, groups: int, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__(data_format, name, groups=groups)


class _Windowed(Layer):
    def __init__(
        self,
        kernel_sizes: Sizes,
        dilations: Sizes = 1,
        paddings: Sizes = 0,
        strides: Sizes = 1,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.kernel_sizes, self.dilations = kernel_sizes, dilations
        self.paddings, self.strides, self.name = paddings, strides, name

    def extra_repr(self) -> str:
        window = {"kernel_size": self.kernel_sizes, "dilation": self.dilations}
        return describe(self.name, **window, padding=self.paddings, stride=self.strides)


class Unfold(_Windowed):
    """Applies `functional.unfold`."""

    def forward(self, input: Tensor) -> Tensor:
        return F.unfold(input, self.kernel_sizes, self.strides, self.paddings, self.dilations)


class Fold(_Windowed):
    """Applies `functional.fold`."""

    output_size, kernel_size = alias("output_sizes"), alias("kernel_sizes")
    dilation, padding, stride = alias("dilations"), alias("paddings"), alias("strides")

    @singular_keywords
    def __init__(
        self,
        output_sizes: Sizes,
        kernel_sizes: Sizes,
        dilations: Sizes = 1,
        paddings: Sizes = 0,
        strides: Sizes = 1,
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_sizes, dilations, paddings, strides, name)
        self.output_sizes = output_sizes

    def forward(self, input: Tensor) -> Tensor:
        return F.fold(
            input, self.output_sizes, self.kernel_sizes, self.strides, self.paddings, self.dilations
        )


class _MaxUnPool(Layer):
    _function: ClassVar[Callable[..., Tensor]]

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        data_format: str = "NCHW",
        output_size: Sizes | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.ksize, self.stride, self.padding = kernel_size, stride, padding
        self.data_format, self.output_size, self.name = data_format, output_size, name

    @also_named(input="x")
    def forward(self, x: Tensor, indices: Tensor, output_size: Sizes | None = None) -> Tensor:
        size = self.output_size if output_size is None else output_size
        window = self.ksize, self.stride, self.padding
        return type(self)._function(x, indices, *window, self.data_format, size)

    def extra_repr(self) -> str:
        return describe(output_size=self.output_size)


class MaxUnPool2D(_MaxUnPool):
    """Applies `functional.max_unpool2d`."""

    _function = F.max_unpool2d


class MaxUnPool1D(_MaxUnPool):
    """Applies `functional.max_unpool1d`."""

    _function = F.max_unpool1d

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        data_format: str = "NCL",
        output_size: Sizes | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, data_format, output_size, name)


class MaxUnPool3D(_MaxUnPool):
    """Applies `functional.max_unpool3d`."""

    _function = F.max_unpool3d

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        data_format: str = "NCDHW",
        output_size: Sizes | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, data_format, output_size, name)
