"""Dropout layers."""

from __future__ import annotations

from paddle.incubate.nn.functional import fused_dropout_add
from paddle.nn import Layer
from paddle.nn.functional import dropout
from paddle.nn.layer._settings import describe
from paddlewheel.tensor.tensor import Tensor


class FusedDropoutAdd(Layer):
    """Applies `functional.fused_dropout_add`."""

    def __init__(self, p: float = 0.5, mode: str = "upscale_in_train", name: str | None = None) -> None:
        super().__init__()
        self.p, self.mode, self.name = p, mode, name

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return fused_dropout_add(x, y, self.p, self.training, self.mode)

    def extra_repr(self) -> str:
        return describe(self.name, p=self.p, mode=self.mode)


class FusedDropout(Layer):
    """Applies `nn.functional.dropout`."""

    def __init__(
        self,
        p: float = 0.5,
        axis: int | list[int] | None = None,
        mode: str = "upscale_in_train",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.p, self.axis, self.mode, self.name = p, axis, mode, name

    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p, self.axis, self.training, mode=self.mode)

    def extra_repr(self) -> str:
        return describe(self.name, p=self.p, axis=self.axis, mode=self.mode)
