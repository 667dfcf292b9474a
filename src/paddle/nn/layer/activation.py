"""Activation layers."""

from __future__ import annotations

from typing import ClassVar

from paddle._keywords import also_named
from paddle.base.param_attr import ParamAttrLike
from paddle.nn import functional as F
from paddle.nn.initializer import Constant
from paddle.nn.layer._settings import alias, describe
from paddle.nn.layer.layers import Layer
from paddle.nn.layer.norm import require_ranks
from paddlewheel.ir.dtypes import default_float
from paddlewheel.ops.nn.activation import SELU_ALPHA, SELU_SCALE
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "CELU",
    "ELU",
    "GELU",
    "GLU",
    "SELU",
    "Hardshrink",
    "Hardsigmoid",
    "Hardswish",
    "Hardtanh",
    "LeakyReLU",
    "LogSigmoid",
    "LogSoftmax",
    "Maxout",
    "Mish",
    "PReLU",
    "RReLU",
    "ReLU",
    "ReLU6",
    "Sigmoid",
    "Silu",
    "Softmax",
    "Softmax2D",
    "Softplus",
    "Softshrink",
    "Softsign",
    "Swish",
    "Tanh",
    "Tanhshrink",
    "ThresholdedReLU",
]


class _Activation(Layer):
    _shown: ClassVar[tuple[str, ...]] = ()
    """The settings in the layer's `repr`. Each is an attribute, with a leading underscore."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self._name = name

    def extra_repr(self) -> str:
        return describe(self._name, **{setting: getattr(self, f"_{setting}") for setting in self._shown})


class ReLU(_Activation):
    """Applies `functional.relu`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x)


class ReLU6(_Activation):
    """Applies `functional.relu6`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.relu6(x)


class LeakyReLU(_Activation):
    """Applies `functional.leaky_relu`."""

    _shown = ("negative_slope",)

    def __init__(self, negative_slope: float = 0.01, name: str | None = None) -> None:
        super().__init__(name)
        self._negative_slope = negative_slope

    def forward(self, x: Tensor) -> Tensor:
        return F.leaky_relu(x, self._negative_slope)


class PReLU(_Activation):
    """Applies `functional.prelu`, with one learned slope or one for each channel."""

    _shown = ("num_parameters", "data_format", "init", "dtype")

    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        weight_attr: ParamAttrLike = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self._num_parameters, self._init, self._data_format = num_parameters, init, data_format
        self._dtype = default_float().label
        self._weight = self.create_parameter(
            [num_parameters], weight_attr, default_initializer=Constant(init)
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.prelu(x, self._weight, self._data_format)


class RReLU(_Activation):
    """Applies `functional.rrelu`, according to the layer's mode."""

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3, name: str | None = None) -> None:
        super().__init__(name)
        self._lower, self._upper = lower, upper

    def forward(self, x: Tensor) -> Tensor:
        return F.rrelu(x, self._lower, self._upper, self.training)

    def extra_repr(self) -> str:
        return describe(
            self._name, lower=self._lower, upper=self._upper, training=self.training, dtype=self._dtype
        )


class ThresholdedReLU(_Activation):
    """Applies `functional.thresholded_relu`."""

    _shown = ("threshold", "value")

    def __init__(self, threshold: float = 1.0, value: float = 0.0, name: str | None = None) -> None:
        super().__init__(name)
        self._threshold, self._value = threshold, value

    def forward(self, x: Tensor) -> Tensor:
        return F.thresholded_relu(x, self._threshold, self._value)


class ELU(_Activation):
    """Applies `functional.elu`."""

    _shown = ("alpha",)

    def __init__(self, alpha: float = 1.0, name: str | None = None) -> None:
        super().__init__(name)
        self._alpha = alpha

    def forward(self, x: Tensor) -> Tensor:
        return F.elu(x, self._alpha)


class CELU(_Activation):
    """Applies `functional.celu`."""

    _shown = ("alpha",)

    def __init__(self, alpha: float = 1.0, name: str | None = None) -> None:
        super().__init__(name)
        self._alpha = alpha

    def forward(self, x: Tensor) -> Tensor:
        return F.celu(x, self._alpha)


class SELU(_Activation):
    """Applies `functional.selu`."""

    _shown = ("scale", "alpha")

    def __init__(self, scale: float = SELU_SCALE, alpha: float = SELU_ALPHA, name: str | None = None) -> None:
        super().__init__(name)
        self._scale, self._alpha = scale, alpha

    def forward(self, x: Tensor) -> Tensor:
        return F.selu(x, self._scale, self._alpha)


class GELU(_Activation):
    """Applies `functional.gelu`."""

    _shown = ("approximate",)

    def __init__(self, approximate: bool | str = False, name: str | None = None) -> None:
        super().__init__(name)
        self._approximate = approximate

    def forward(self, x: Tensor) -> Tensor:
        return F.gelu(x, self._approximate)


class Silu(_Activation):
    """Applies `functional.silu`."""

    _shown = ("inplace",)

    def __init__(self, inplace: bool = False, name: str | None = None) -> None:
        super().__init__(name)
        self._inplace = inplace

    def forward(self, x: Tensor) -> Tensor:
        return F.silu(x, self._inplace)


class Swish(_Activation):
    """Applies `functional.swish`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.swish(x)


class Mish(_Activation):
    """Applies `functional.mish`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.mish(x)


class Sigmoid(_Activation):
    """Applies `functional.sigmoid`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.sigmoid(x)


class LogSigmoid(_Activation):
    """Applies `functional.log_sigmoid`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.log_sigmoid(x)


class Tanh(_Activation):
    """Applies `functional.tanh`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.tanh(x)


class Hardtanh(_Activation):
    """Applies `functional.hardtanh`."""

    _shown = ("min", "max")

    def __init__(self, min: float = -1.0, max: float = 1.0, name: str | None = None) -> None:
        super().__init__(name)
        self._min, self._max = min, max

    def forward(self, x: Tensor) -> Tensor:
        return F.hardtanh(x, self._min, self._max)


class Hardsigmoid(_Activation):
    """Applies `functional.hardsigmoid`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.hardsigmoid(x)


class Hardswish(_Activation):
    """Applies `functional.hardswish`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.hardswish(x)


class Hardshrink(_Activation):
    """Applies `functional.hardshrink`."""

    _shown = ("threshold",)
    lambd = alias("_threshold")

    @also_named(lambd="threshold")
    def __init__(self, threshold: float = 0.5, name: str | None = None) -> None:
        super().__init__(name)
        self._threshold = threshold

    @also_named(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return F.hardshrink(x, self._threshold)


class Softshrink(_Activation):
    """Applies `functional.softshrink`."""

    _shown = ("threshold",)
    lambd = alias("_threshold")

    @also_named(lambd="threshold")
    def __init__(self, threshold: float = 0.5, name: str | None = None) -> None:
        super().__init__(name)
        self._threshold = threshold

    @also_named(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return F.softshrink(x, self._threshold)


class Softplus(_Activation):
    """Applies `functional.softplus`."""

    _shown = ("beta", "threshold")

    def __init__(self, beta: float = 1, threshold: float = 20, name: str | None = None) -> None:
        super().__init__(name)
        self._beta, self._threshold = beta, threshold

    def forward(self, x: Tensor) -> Tensor:
        return F.softplus(x, self._beta, self._threshold)


class Softsign(_Activation):
    """Applies `functional.softsign`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.softsign(x)


class Tanhshrink(_Activation):
    """Applies `functional.tanhshrink`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.tanhshrink(x)


class GLU(_Activation):
    """Applies `functional.glu`."""

    _shown = ("axis",)
    dim = alias("_axis")

    @also_named(dim="axis")
    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self._axis = axis

    @also_named(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return F.glu(x, self._axis)


class Maxout(_Activation):
    """Applies `functional.maxout`."""

    _shown = ("groups", "axis")

    def __init__(self, groups: int, axis: int = 1, name: str | None = None) -> None:
        super().__init__(name)
        self._groups, self._axis = groups, axis

    def forward(self, x: Tensor) -> Tensor:
        return F.maxout(x, self._groups, self._axis)


class Softmax(_Activation):
    """Applies `functional.softmax`."""

    _shown = ("axis",)

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self._axis = axis

    def forward(self, x: Tensor) -> Tensor:
        return F.softmax(x, self._axis)


class Softmax2D(_Activation):
    """Applies `functional.softmax` to the channels of images, with or without a batch axis."""

    def forward(self, x: Tensor) -> Tensor:
        require_ranks(self, x, (3, 4))
        return F.softmax(x, -3)


class LogSoftmax(_Activation):
    """Applies `functional.log_softmax`."""

    _shown = ("axis",)

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self._axis = axis

    def forward(self, x: Tensor) -> Tensor:
        return F.log_softmax(x, self._axis)
