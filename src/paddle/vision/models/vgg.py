"""VGG (Simonyan and Zisserman, 2014)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle import nn
from paddle.vision.models._blocks import Classifier
from paddle.vision.models._published import with_weights

__all__ = ["VGG", "vgg11", "vgg13", "vgg16", "vgg19"]

_CONVOLUTIONS = {"A": (1, 1, 2, 2, 2), "B": (2, 2, 2, 2, 2), "D": (2, 2, 3, 3, 3), "E": (2, 2, 4, 4, 4)}
cfgs: dict[str, list[Any]] = {
    name: [step for width, count in zip((64, 128, 256, 512, 512), counts) for step in [width] * count + ["M"]]
    for name, counts in _CONVOLUTIONS.items()
}
"""The paper's configurations, for `make_layers`."""


class VGG(Classifier):
    """Three linear layers after `features`, which gives 512 channels."""

    def __init__(self, features: nn.Layer, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        self.features = features

        def head() -> nn.Layer:
            return nn.Sequential(
                *(nn.Linear(512 * 7 * 7, 4096), nn.ReLU(), nn.Dropout()),
                *(nn.Linear(4096, 4096), nn.ReLU(), nn.Dropout()),
                nn.Linear(4096, num_classes),
            )

        self._add_ending("avgpool", 7, classifier=head)


def make_layers(cfg: Sequence[Any], batch_norm: bool = False) -> nn.Sequential:
    """The `features` of a `VGG`: a convolution for each number of channels, and a pooling for each "M"."""
    layers: list[nn.Layer] = []
    inputs = 3
    for step in cfg:
        if step == "M":
            layers.append(nn.MaxPool2D(2, 2))
        else:
            layers.append(nn.Conv2D(inputs, step, 3, padding=1))
            layers += [nn.BatchNorm2D(step), nn.ReLU()] if batch_norm else [nn.ReLU()]
            inputs = step
    return nn.Sequential(*layers)


def _vgg(depth: int, pretrained: bool, batch_norm: bool, kwargs: dict[str, Any]) -> VGG:
    features = make_layers(cfgs[{11: "A", 13: "B", 16: "D", 19: "E"}[depth]], batch_norm)
    name = f"vgg{depth} with batch_norm" if batch_norm else f"vgg{depth}"
    return with_weights(VGG(features, **kwargs), pretrained, name)


def vgg11(pretrained: bool = False, batch_norm: bool = False, **kwargs: Any) -> VGG:
    """A `VGG` of 11 layers. No weights are published for it."""
    return _vgg(11, pretrained, batch_norm, kwargs)


def vgg13(pretrained: bool = False, batch_norm: bool = False, **kwargs: Any) -> VGG:
    """A `VGG` of 13 layers. No weights are published for it."""
    return _vgg(13, pretrained, batch_norm, kwargs)


def vgg16(pretrained: bool = False, batch_norm: bool = False, **kwargs: Any) -> VGG:
    """A `VGG` of 16 layers. `pretrained` downloads its ImageNet weights."""
    return _vgg(16, pretrained, batch_norm, kwargs)


def vgg19(pretrained: bool = False, batch_norm: bool = False, **kwargs: Any) -> VGG:
    """A `VGG` of 19 layers. `pretrained` downloads its ImageNet weights."""
    return _vgg(19, pretrained, batch_norm, kwargs)
