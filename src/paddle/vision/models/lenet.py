"""LeNet (LeCun et al., 1998)."""

from __future__ import annotations

from paddle import nn
from paddle.vision.models._blocks import Classifier

__all__ = ["LeNet"]


class LeNet(Classifier):
    """Two convolutions and three linear layers, for grey images of 28x28."""

    def __init__(self, num_classes: int = 10) -> None:
        super().__init__(num_classes, with_pool=False)
        self.features = nn.Sequential(
            *(nn.Conv2D(1, 6, 3, padding=1), nn.ReLU(), nn.MaxPool2D(2, 2)),
            *(nn.Conv2D(6, 16, 5), nn.ReLU(), nn.MaxPool2D(2, 2)),
        )
        sizes = (400, 120), (120, 84), (84, num_classes)
        self._add_ending("", fc=lambda: nn.Sequential(*(nn.Linear(*pair) for pair in sizes)))
