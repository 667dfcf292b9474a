"""VGG (Simonyan and Zisserman, 2014)."""

from __future__ import annotations

from typing import Any

from paddle import nn
from paddle.vision.models._blocks import Classifier
from paddle.vision.models._published import with_weights

__all__ = ["VGG", "vgg11", "vgg13", "vgg16", "vgg19"]

_CONVOLUTIONS = {11: (1, 1, 2, 2, 2), 13: (2, 2, 2, 2, 2), 16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}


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


def _vgg(depth: int, pretrained: bool, batch_norm: bool, kwargs: dict[str, Any]) -> VGG:
    layers: list[nn.Layer] = []
    inputs = 3
    for outputs, count in zip((64, 128, 256, 512, 512), _CONVOLUTIONS[depth]):
        for _ in range(count):
            layers.append(nn.Conv2D(inputs, outputs, 3, padding=1))
            layers += [nn.BatchNorm2D(outputs), nn.ReLU()] if batch_norm else [nn.ReLU()]
            inputs = outputs
        layers.append(nn.MaxPool2D(2, 2))
    name = f"vgg{depth} with batch_norm" if batch_norm else f"vgg{depth}"
    return with_weights(VGG(nn.Sequential(*layers), **kwargs), pretrained, name)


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
