"""Layers that normalise each sample on its own, by channels or groups of them."""

from __future__ import annotations

from typing import ClassVar

from paddle._arguments import DTypeLike
from paddle._keywords import also_named
from paddle.base.param_attr import ParamAttrLike
from paddle.device import PlaceLike
from paddle.nn import functional as F
from paddle.nn.functional.norm import channel_layout
from paddle.nn.initializer import Constant
from paddle.nn.layer._settings import describe
from paddle.nn.layer.layers import Layer
from paddle.nn.layer.norm import require_ranks
from paddlewheel.ir.dtypes import default_float
from paddlewheel.tensor.tensor import Tensor

__all__ = ["GroupNorm", "InstanceNorm1D", "InstanceNorm2D", "InstanceNorm3D"]


class GroupNorm(Layer):
    """Applies `functional.group_norm`, with a learned scale and bias for each channel if `affine`."""

    @also_named(eps="epsilon")
    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        epsilon: float = 1e-5,
        *,
        affine: bool = True,
        device: PlaceLike = None,
        dtype: DTypeLike | None = None,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=dtype or default_float().label)
        self._num_groups, self._num_channels, self._epsilon = num_groups, num_channels, epsilon
        self._data_format, shape = channel_layout(data_format), [num_channels]
        self._weight_attr, self._bias_attr = affine and weight_attr, affine and bias_attr
        self.weight = self.create_parameter(shape, self._weight_attr, dtype, False, Constant(1.0), device)
        self.bias = self.create_parameter(shape, self._bias_attr, dtype, is_bias=True, device=device)
        for parameter in self.parameters():  # as in Paddle, the learning rate alone decides
            parameter.stop_gradient = parameter.optimize_attr["learning_rate"] == 0

    def forward(self, input: Tensor) -> Tensor:
        return F.group_norm(input, self._num_groups, self._epsilon, self.weight, self.bias, self._data_format)

    def extra_repr(self) -> str:
        return describe(num_groups=self._num_groups, num_channels=self._num_channels, epsilon=self._epsilon)


class _InstanceNormBase(Layer):
    """There are no running statistics, so `momentum` has nothing to act on."""

    _ranks: ClassVar[tuple[int, ...]]

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-5,
        momentum: float = 0.9,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=default_float().label)
        self._num_features, self._epsilon, self._data_format = (
            num_features,
            epsilon,
            channel_layout(data_format),
        )
        self._momentum, self._weight_attr, self._bias_attr = momentum, weight_attr, bias_attr
        self.scale = self.create_parameter([num_features], weight_attr, default_initializer=Constant(1.0))
        self.bias = self.create_parameter([num_features], bias_attr, is_bias=True)

    def _check_input_dim(self, input: Tensor) -> None:
        require_ranks(self, input, self._ranks)

    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        return F.instance_norm(
            input, weight=self.scale, bias=self.bias, eps=self._epsilon, data_format=self._data_format
        )

    def extra_repr(self) -> str:
        return describe(num_features=self._num_features, epsilon=self._epsilon)


class InstanceNorm2D(_InstanceNormBase):
    """Applies `functional.instance_norm` to images, with a learned scale and bias."""

    _ranks = (4,)


class InstanceNorm1D(_InstanceNormBase):
    """Applies `functional.instance_norm` to sequences, with a learned scale and bias."""

    _ranks = (2, 3)

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-5,
        momentum: float = 0.9,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCL",
        name: str | None = None,
    ) -> None:
        super().__init__(num_features, epsilon, momentum, weight_attr, bias_attr, data_format, name)


class InstanceNorm3D(_InstanceNormBase):
    """Applies `functional.instance_norm` to volumes, with a learned scale and bias."""

    _ranks = (5,)

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-5,
        momentum: float = 0.9,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCDHW",
        name: str | None = None,
    ) -> None:
        super().__init__(num_features, epsilon, momentum, weight_attr, bias_attr, data_format, name)
