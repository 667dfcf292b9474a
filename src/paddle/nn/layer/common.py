"""Linear maps, dropout, reshaping and embeddings, as layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle._arguments import DTypeLike, ShapeLike
from paddle._keywords import also_named
from paddle.base.param_attr import ParamAttrLike
from paddle.base.parameter import EagerParamBase
from paddle.device import PlaceLike
from paddle.nn import functional as F
from paddle.nn.functional.input import padding_row
from paddle.nn.layer._settings import alias, describe
from paddle.nn.layer.layers import Layer
from paddle.tensor.manipulation import unflatten
from paddlewheel.ir.dtypes import default_float
from paddlewheel.ops.shape.manipulation import flatten
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor, is_symbolic

__all__ = [
    "AlphaDropout",
    "Bilinear",
    "Dropout",
    "Dropout2D",
    "Dropout3D",
    "Embedding",
    "FeatureAlphaDropout",
    "Flatten",
    "Identity",
    "Linear",
    "Unflatten",
]


class Identity(Layer):
    """Returns its input. It takes any arguments, so that it can stand in for any layer."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Tensor) -> Tensor:
        return input


class Linear(Layer):
    """Applies `functional.linear`, with a learned weight and bias."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=default_float().label)
        self._weight_attr, self._bias_attr, self.name = weight_attr, bias_attr, name
        self.weight = self.create_parameter([in_features, out_features], weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        inputs, outputs = self.weight.dims
        return describe(self.name, in_features=inputs, out_features=outputs, dtype=self.weight.dtype.label)


class Bilinear(Layer):
    """Applies `functional.bilinear`, with a learned weight and bias."""

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=default_float().label)
        self._name = name
        self.weight = self.create_parameter([out_features, in1_features, in2_features], weight_attr)
        self.bias = self.create_parameter([1, out_features], bias_attr, is_bias=True)

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return F.bilinear(x1, x2, self.weight, self.bias)

    def extra_repr(self) -> str:
        outputs, first, second = self.weight.dims
        sizes = {"in1_features": first, "in2_features": second, "out_features": outputs}
        return describe(self._name, **sizes, dtype=self.weight.dtype.label)


class Flatten(Layer):
    """Merges the axes from `start_axis` to `stop_axis`, both included."""

    def __init__(self, start_axis: int = 1, stop_axis: int = -1) -> None:
        super().__init__()
        self.start_axis, self.stop_axis = start_axis, stop_axis

    def forward(self, input: Tensor) -> Tensor:
        return flatten(input, self.start_axis, self.stop_axis)


class Unflatten(Layer):
    """Splits `axis` into axes of `shape`."""

    def __init__(self, axis: int, shape: ShapeLike, name: str | None = None) -> None:
        super().__init__()
        self.axis, self.shape, self.name = axis, shape, name

    def forward(self, input: Tensor) -> Tensor:
        return unflatten(input, self.axis, self.shape)

    def extra_repr(self) -> str:
        return describe(self.name, axis=self.axis, shape=self.shape)


class Dropout(Layer):
    """Applies `functional.dropout`, according to the layer's mode."""

    def __init__(
        self,
        p: float = 0.5,
        inplace: bool = False,
        axis: int | Sequence[int] | None = None,
        mode: str = "upscale_in_train",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.p, self.inplace, self.axis, self.mode, self.name = p, inplace, axis, mode, name

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout(input, self.p, self.axis, self.training, self.inplace, self.mode)

    def extra_repr(self) -> str:
        return describe(self.name, p=self.p, axis=self.axis, mode=self.mode, inplace=self.inplace)


class _ChannelDropout(Layer):
    def __init__(self, p: float = 0.5, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__()
        self.p, self.data_format, self.name = p, data_format, name

    def extra_repr(self) -> str:
        return describe(self.name, p=self.p, data_format=self.data_format)


class Dropout2D(_ChannelDropout):
    """Applies `functional.dropout2d` in training mode."""

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout2d(input, self.p, self.training, self.data_format)


class Dropout3D(_ChannelDropout):
    """Applies `functional.dropout3d` in training mode."""

    def __init__(self, p: float = 0.5, data_format: str = "NCDHW", name: str | None = None) -> None:
        super().__init__(p, data_format, name)

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout3d(input, self.p, self.training, self.data_format)


class _AlphaDropout(Layer):
    def __init__(self, p: float = 0.5, name: str | None = None) -> None:
        super().__init__()
        self.p, self.name = p, name

    def extra_repr(self) -> str:
        return describe(self.name, p=self.p)


class AlphaDropout(_AlphaDropout):
    """Applies `functional.alpha_dropout` in training mode."""

    def forward(self, input: Tensor) -> Tensor:
        return F.alpha_dropout(input, self.p, self.training)


class FeatureAlphaDropout(_AlphaDropout):
    """Applies `functional.feature_alpha_dropout` in training mode."""

    def forward(self, input: Tensor) -> Tensor:
        return F.feature_alpha_dropout(input, self.p, self.training)


class Embedding(Layer):
    """Applies `functional.embedding`, with a learned table or with `_weight`."""

    padding_idx = alias("_padding_idx")

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        *,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: PlaceLike = None,
        dtype: DTypeLike | None = None,
        weight_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=dtype or default_float().label)
        shape = num_embeddings, embedding_dim
        if min(shape) < 1:
            raise InvalidArgument(f"the table has shape {list(shape)}, but needs positive sizes", "Embedding")
        if _weight is not None and _weight.dims != shape:
            raise InvalidArgument(f"`_weight` has shape {list(_weight.dims)}, not {list(shape)}", "Embedding")
        row = padding_row(padding_idx, num_embeddings)
        self._num_embeddings, self._embedding_dim, self._padding_idx = *shape, padding_idx
        self._max_norm, self._norm_type, self._name = max_norm, norm_type, name
        self._sparse, self._scale_grad_by_freq = sparse, scale_grad_by_freq
        if _weight is None:
            self.weight = self.create_parameter(shape, weight_attr, dtype, device=device)
        else:
            self.weight = _weight if isinstance(_weight, EagerParamBase) else EagerParamBase(_weight)
        if _freeze:
            self.weight.stop_gradient = True
        if row >= 0 and not is_symbolic(self.weight):  # a lookup gives zeros there whatever the table holds
            with context.using(grad_enabled=False, recorder=None):
                self.weight[row] = 0

    @also_named(input="x")
    def forward(self, x: Tensor) -> Tensor:
        settings = self._max_norm, self._norm_type, self._sparse, self._scale_grad_by_freq
        return F.embedding(x, self.weight, self._padding_idx, *settings)

    def extra_repr(self) -> str:
        padding = {} if self._padding_idx is None else {"padding_idx": self._padding_idx}
        settings = describe(
            self._name, **padding, sparse=self._sparse, scale_grad_by_freq=self._scale_grad_by_freq
        )
        return f"{self._num_embeddings}, {self._embedding_dim}, {settings}"
