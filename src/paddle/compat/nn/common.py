"""The layers of `linear`, `softmax` and `unfold`."""

from __future__ import annotations

from typing import Any

from paddle import nn
from paddle._arguments import DTypeLike
from paddle.compat.nn import functional as F
from paddle.nn.layer._settings import describe
from paddlewheel.ir.dtypes import as_dtype, default_float
from paddlewheel.tensor.tensor import Tensor


class Linear(nn.Layer):
    """Applies `functional.linear`. The weight is `[out_features, in_features]`."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__(dtype=as_dtype(dtype or default_float()).label)
        self.in_features, self.out_features = in_features, out_features
        start = self._initializer()
        self.weight = self.create_parameter([out_features, in_features], None, dtype, False, start, device)
        self.bias = self.create_parameter([out_features], None if bias else False, dtype, True, start, device)

    def _initializer(self) -> nn.initializer.Uniform:
        bound = self.in_features**-0.5 if self.in_features else 0.0
        return nn.initializer.Uniform(-bound, bound)

    def reset_parameters(self) -> None:
        """Draw the weight and the bias again, uniformly within `1 / sqrt(in_features)` of zero."""
        for parameter in (self.weight, self.bias):
            if parameter is not None:
                self._initializer()(parameter)

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return describe(
            in_features=self.in_features, out_features=self.out_features, bias=self.bias is not None
        )


class Softmax(nn.Layer):
    """Applies `functional.softmax`."""

    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, input: Tensor) -> Tensor:
        return F.softmax(input, self.dim)

    def extra_repr(self) -> str:
        return describe(dim=self.dim)


class Unfold(nn.Unfold):
    """Applies `functional.unfold`."""

    def __init__(self, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1) -> None:
        super().__init__(kernel_size, dilation, padding, stride)

    def forward(self, input: Tensor) -> Tensor:
        return F.unfold(input, self.kernel_sizes, self.dilations, self.paddings, self.strides)
