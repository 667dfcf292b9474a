"""Parts that several networks share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from paddle import nn
from paddle.base.param_attr import ParamAttr
from paddlewheel.tensor.tensor import Tensor

LayerMaker = Callable[..., nn.Layer]


class Classifier(nn.Layer):
    """A network whose last stages are optional.

    The final pooling runs only if `with_pool`, and the head, which gives the scores, only if `num_classes` is
    positive.
    """

    def __init__(self, num_classes: int, with_pool: bool) -> None:
        super().__init__()
        self.num_classes, self.with_pool = num_classes, with_pool

    def _add_ending(self, pool: str, size: int = 1, /, **head: LayerMaker) -> None:
        """Add the pooling and the last layers under these names. All sublayers so far run before them."""
        self._body, self._pooling, self._head = list(self._sub_layers), pool, list(head)
        if self.with_pool:
            self.add_sublayer(pool, nn.AdaptiveAvgPool2D(size))
        for name, make in head.items() if self.num_classes > 0 else ():
            self.add_sublayer(name, make())

    def forward(self, x: Tensor) -> Tensor:
        x = self._through([*self._body, self._pooling] if self.with_pool else self._body, x)
        return self._through(self._head, x.flatten(1)) if self.num_classes > 0 else x

    def _through(self, names: Sequence[str], x: Tensor) -> Tensor:
        """Run sublayers in order. They are found by name, because users replace layers and add their own."""
        for name in names:
            x = getattr(self, name)(x)
        return x


def chain(**layers: nn.Layer) -> nn.Sequential:
    """Layers that run in order, under these names in a state dict."""
    return nn.Sequential(*layers.items())


def scaling_dropout(p: float) -> nn.Dropout:
    """Dropout as the older networks were trained with it: the scaling is done at inference."""
    return nn.Dropout(p, mode="downscale_in_infer")


def uniform_within(bound: float) -> ParamAttr:
    return ParamAttr(initializer=nn.initializer.Uniform(-bound, bound))


def rounded_channels(count: float) -> int:
    """The nearest multiple of 8 that is not more than a tenth smaller."""
    nearest = max(8, int(count + 4) // 8 * 8)
    return nearest + 8 if nearest < 0.9 * count else nearest
