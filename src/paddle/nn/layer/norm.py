"""Normalisation layers."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from paddle._arguments import DTypeLike, as_dims, require_tensors
from paddle._keywords import also_named
from paddle.base.param_attr import ParamAttr, ParamAttrLike
from paddle.device import PlaceLike
from paddle.nn import functional as F
from paddle.nn.initializer import Constant, Normal
from paddle.nn.layer._settings import describe
from paddle.nn.layer.layers import Layer
from paddlewheel.ir.dtypes import as_dtype, default_float
from paddlewheel.ops.math import arithmetic, transcendental
from paddlewheel.ops.nn import activation
from paddlewheel.ops.normalization.distributed_batch import batch_norm_over_ranks
from paddlewheel.ops.normalization.spectral import spectral_norm
from paddlewheel.ops.rules import require_choice, wrap_axis
from paddlewheel.ranks.environment import rank_info
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "BatchNorm",
    "BatchNorm1D",
    "BatchNorm2D",
    "BatchNorm3D",
    "LayerNorm",
    "LocalResponseNorm",
    "SpectralNorm",
    "SyncBatchNorm",
]


_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    **{name: getattr(F, name) for name in F.activation.__all__},
    "abs": arithmetic.abs,
    "exp": transcendental.exp,
    "log": transcendental.log,
    "sqrt": arithmetic.sqrt,
    "square": arithmetic.square,
    "tanh_shrink": activation.tanh_shrink,
    "hard_shrink": activation.hardshrink,
    "hard_sigmoid": activation.hardsigmoid,
    "hard_swish": activation.hardswish,
}
"""`BatchNorm` also takes the older names of ops, which come with those ops' defaults."""


def require_ranks(layer: Layer, input: Tensor, ranks: Sequence[int]) -> None:
    name, needed = type(layer).__name__, " or ".join(map(str, ranks))
    require_tensors(name, input=input)
    if input.ndim not in ranks:
        raise InvalidArgument(f"the input has shape {list(input.dims)}, but must have {needed} axes", name)


class _RunningStatistics(Layer):
    """A scale, a bias and running statistics for each channel: in float32, if the data is narrower."""

    def __init__(
        self,
        channels: int,
        dtype: DTypeLike,
        weight_attr: ParamAttrLike,
        bias_attr: ParamAttrLike,
        names: tuple[str | None, str | None],
        averaged: bool = True,
    ) -> None:
        super().__init__(dtype="float32" if as_dtype(dtype).is_narrow else as_dtype(dtype).label)
        self.weight = self.create_parameter([channels], weight_attr, self._dtype, False, Constant(1.0))
        self.bias = self.create_parameter([channels], bias_attr, self._dtype, is_bias=True)

        def statistic(name: str | None, value: float) -> Any:
            attr = ParamAttr(name, Constant(value), trainable=False, do_model_average=averaged)
            return self.create_parameter([channels], attr, self._dtype)

        self._mean, self._variance = statistic(names[0], 0.0), statistic(names[1], 1.0)


class BatchNorm(_RunningStatistics):
    """The older batch normalisation layer, for any rank, followed by the activation named `act`.

    `train()` and `eval()` decide the statistics, not `is_test`. `in_place` is only a hint about memory.
    """

    _is_excluded_by_default = True

    def __init__(
        self,
        num_channels: int,
        act: str | None = None,
        is_test: bool = False,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        param_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        dtype: DTypeLike = "float32",
        data_layout: str = "NCHW",
        in_place: bool = False,
        moving_mean_name: str | None = None,
        moving_variance_name: str | None = None,
        do_model_average_for_mean_and_var: bool = True,
        use_global_stats: bool = False,
        trainable_statistics: bool = False,
    ) -> None:
        names = moving_mean_name, moving_variance_name
        super().__init__(num_channels, dtype, param_attr, bias_attr, names, do_model_average_for_mean_and_var)
        require_choice(act, (None, *_ACTIVATIONS), "act")
        self._param_attr, self._bias_attr = param_attr, bias_attr
        self._act, self._momentum, self._epsilon, self._data_layout = act, momentum, epsilon, data_layout
        self._use_global_stats, self._trainable_statistics = use_global_stats, trainable_statistics

    def forward(self, input: Tensor) -> Tensor:
        use_global_stats = self._use_global_stats or (False if self._trainable_statistics else None)
        settings = self.training, self._momentum, self._epsilon, self._data_layout, use_global_stats
        out = F.batch_norm(input, self._mean, self._variance, self.weight, self.bias, *settings)
        return out if self._act is None else _ACTIVATIONS[self._act](out)


class _BatchNormBase(_RunningStatistics):
    _ranks: ClassVar[tuple[int, ...]]
    _formats: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCHW",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        names = (f"{name}_mean", f"{name}_variance") if name else (None, None)
        super().__init__(num_features, default_float(), weight_attr, bias_attr, names)
        self._check_data_format(data_format)
        self._num_features, self._momentum, self._epsilon = num_features, momentum, epsilon
        self._weight_attr, self._bias_attr = weight_attr, bias_attr
        self._data_format, self._use_global_stats, self._name = data_format, use_global_stats, name

    def _check_input_dim(self, input: Tensor) -> None:
        require_ranks(self, input, self._ranks)

    def _check_data_format(self, input: str) -> None:
        require_choice(input, self._formats, "data_format")

    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        settings = self.training, self._momentum, self._epsilon, self._data_format, self._use_global_stats
        return F.batch_norm(input, self._mean, self._variance, self.weight, self.bias, *settings)

    def extra_repr(self) -> str:
        layout = {} if self._data_format == "NCHW" else {"data_format": self._data_format}
        return describe(
            self._name,
            num_features=self._num_features,
            momentum=self._momentum,
            epsilon=self._epsilon,
            **layout,
        )


class BatchNorm1D(_BatchNormBase):
    """Applies `functional.batch_norm` to vectors or sequences, and keeps the running statistics."""

    _ranks = (2, 3)
    _formats = ("NC", "NCL", "NCHW", "NLC", "NHWC")

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCL",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            num_features, momentum, epsilon, weight_attr, bias_attr, data_format, use_global_stats, name
        )


class BatchNorm2D(_BatchNormBase):
    """Applies `functional.batch_norm` to images, and keeps the running statistics."""

    _ranks = (4,)
    _formats = ("NCHW", "NHWC")


class BatchNorm3D(_BatchNormBase):
    """Applies `functional.batch_norm` to volumes, and keeps the running statistics."""

    _ranks = (5,)
    _formats = ("NCDHW", "NCHW", "NDHWC", "NHWC")

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCDHW",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            num_features, momentum, epsilon, weight_attr, bias_attr, data_format, use_global_stats, name
        )


class SyncBatchNorm(_BatchNormBase):
    """Batch normalisation over the batches of all ranks. In a lone process, it is the plain one."""

    _ranks = (2, 3, 4, 5)
    _formats = ("NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC", "NDHWC")

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(num_features, momentum, epsilon, weight_attr, bias_attr, data_format, None, name)
        for part, value in (("weight", 1.0), ("bias", 0.0)):  # Paddle's checkpoints always have both
            if getattr(self, part) is None:
                attr = ParamAttr(initializer=Constant(value), trainable=False)
                setattr(self, part, self.create_parameter([num_features], attr, self._dtype, part == "bias"))

    def forward(self, x: Tensor) -> Tensor:
        uses_batch = self.training if self._use_global_stats is None else not self._use_global_stats
        if not uses_batch or rank_info().size == 1:
            return super().forward(x)
        require_ranks(self, x, self._ranks)
        settings = self._momentum, self._epsilon, self._data_format
        return batch_norm_over_ranks(x, self._mean, self._variance, self.weight, self.bias, *settings)

    @classmethod
    def convert_sync_batchnorm(cls, layer: Layer) -> Layer:
        """`layer`, with each 1-, 2- or 3-D batch norm replaced by one of these that has the same tensors."""
        if isinstance(layer, _BatchNormBase) and not isinstance(layer, cls):
            absent = (False if each is None else None for each in (layer.weight, layer.bias))
            settings: Any = layer._num_features, layer._momentum, layer._epsilon, *absent, layer._data_format
            converted = cls(*settings)
            for kept in ("weight", "bias", "_mean", "_variance", "_use_global_stats", "_name", "training"):
                if (value := getattr(layer, kept)) is not None:
                    setattr(converted, kept, value)
            converted._sub_layers.update(layer._sub_layers)
            layer = converted
        for name, child in list(layer._sub_layers.items()):
            layer.add_sublayer(name, None if child is None else cls.convert_sync_batchnorm(child))
        return layer


class LayerNorm(Layer):
    """Applies `functional.layer_norm`, with a learned scale and bias, which are flat as in Paddle."""

    @also_named(eps="epsilon")
    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        epsilon: float = 1e-5,
        *,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: PlaceLike = None,
        dtype: DTypeLike | None = None,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=dtype or default_float().label)
        self._normalized_shape: list[Any] = list(as_dims(normalized_shape))
        self._epsilon = epsilon
        self._weight_attr = elementwise_affine and weight_attr
        self._bias_attr = elementwise_affine and bias and bias_attr
        shape = [math.prod(self._normalized_shape)]
        self.weight = self.create_parameter(shape, self._weight_attr, dtype, False, Constant(1.0), device)
        self.bias = self.create_parameter(shape, self._bias_attr, dtype, is_bias=True, device=device)

    def forward(self, input: Tensor) -> Tensor:
        return F.layer_norm(input, self._normalized_shape, self.weight, self.bias, self._epsilon)

    def extra_repr(self) -> str:
        return describe(normalized_shape=self._normalized_shape, epsilon=self._epsilon)


class LocalResponseNorm(Layer):
    """Applies `functional.local_response_norm`."""

    def __init__(
        self,
        size: int,
        alpha: float = 1e-4,
        beta: float = 0.75,
        k: float = 1.0,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.size, self.alpha, self.beta, self.k = size, alpha, beta, k
        self.data_format, self.name = data_format, name

    def forward(self, input: Tensor) -> Tensor:
        return F.local_response_norm(input, self.size, self.alpha, self.beta, self.k, self.data_format)

    def extra_repr(self) -> str:
        layout = {} if self.data_format == "NCHW" else {"data_format": self.data_format}
        return describe(self.name, size=self.size, alpha=self.alpha, beta=self.beta, k=self.k, **layout)


class SpectralNorm(Layer):
    """Divides a weight by an estimate of its largest singular value.

    As in Paddle, every call starts its `power_iters` steps from the same two random vectors.
    """

    def __init__(
        self,
        weight_shape: Sequence[int],
        dim: int = 0,
        power_iters: int = 1,
        eps: float = 1e-12,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self._dim, self._power_iters, self._eps = dim, power_iters, eps
        self._weight_shape, others = list(weight_shape), list(weight_shape)
        if min(others, default=0) < 1:
            raise InvalidArgument(f"`weight_shape` is {others}, but needs positive sizes", "SpectralNorm")
        rows = others.pop(wrap_axis(dim, len(others)))
        self.weight_u, self.weight_v = (
            self.create_parameter([size], ParamAttr(initializer=Normal(), trainable=False), dtype)
            for size in (rows, math.prod(others))
        )

    def forward(self, x: Tensor) -> Tensor:
        return spectral_norm(x, self.weight_u, self.weight_v, self._dim, self._power_iters, self._eps)
