"""The layers of a converted model, whose scales are fixed: they record `quantize_linear` and its inverse."""

from __future__ import annotations

import abc
from collections.abc import Callable, Sequence
from typing import Any, Self

import paddle
from paddle.nn.layer.layers import Layer
from paddle.nn.quant._scales import scale_parameter, store
from paddlewheel.ops.quantization.levels import FLOAT8_E4M3, FLOAT8_E5M2, TIES_TO_EVEN, highest_level
from paddlewheel.ops.quantization.linear import dequantize_linear, quantize_linear
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument, PreconditionNotMet
from paddlewheel.tensor.tensor import Tensor

_FLOAT8 = {(4, 3): (448, FLOAT8_E4M3), (5, 2): (57344, FLOAT8_E5M2)}
"""For the bits of the exponent and the fraction, the largest value and the `round_type`."""


class _FixedScales(Layer):
    """`scales` is one number, one for each channel of `quant_axis`, or a matrix with a row for each
    `group_size` rows of the input. `bit_length` may be `(4, 3)` or `(5, 2)`, for float8.
    """

    def __init__(
        self,
        scales: Any,
        zero_point: Any = None,
        quant_axis: int | None = None,
        bit_length: int | tuple[int, int] = 8,
        group_size: int = 128,
    ) -> None:
        super().__init__()
        self._scales = self._constant("scale", scales)
        zeros = paddle.zeros(self._scales.shape)
        self._zero_point = self._constant("zero_point", zeros if zero_point is None else zero_point)
        self._quant_axis, self._group_size = -1 if quant_axis is None else quant_axis, group_size
        if isinstance(bit_length, tuple):
            require_choice(bit_length, _FLOAT8, "bit_length")
            self._qmax, self._round_type = _FLOAT8[bit_length]
            self._qmin, self._bit_length = -self._qmax, 8
        else:
            self._qmax, self._round_type = highest_level(bit_length), TIES_TO_EVEN
            self._qmin, self._bit_length = -self._qmax - 1, bit_length

    def _constant(self, name: str, value: Any) -> Tensor:
        tensor = value if isinstance(value, Tensor) else paddle.to_tensor(value, "float32")
        parameter = scale_parameter(self, f"quant_dequant.{name}", 0.0, "float32", tensor.shape)
        store(parameter, tensor)
        return parameter

    @classmethod
    def from_quanter(cls, quanter: Any) -> Self:
        """The layer with the scales that a quanter or an observer has found."""
        if (scales := quanter.scales()) is None:
            raise PreconditionNotMet(f"a {type(quanter).__name__} has no scales yet; run the model first")
        group_size = getattr(quanter, "group_size", 128)
        return cls(scales, quanter.zero_points(), quanter.quant_axis(), quanter.bit_length(), group_size)

    def _run(self, op: Callable[..., tuple[Tensor, ...]], x: Tensor) -> Tensor:
        settings = self._bit_length, self._qmin, self._qmax, self._round_type
        wide = x.astype("float32")
        if self._scales.ndim < 2:
            out = op(wide, self._scales, self._zero_point, None, None, self._quant_axis, *settings)[0]
        else:  # each group of each column becomes one channel
            groups, columns = self._scales.shape
            if x.shape != (needed := [groups * self._group_size, columns]):
                raise InvalidArgument(f"the input has shape {x.shape}, but the scales are for {needed}")
            channels = wide.reshape([groups, -1, columns]).transpose([0, 2, 1]).flatten(0, 1)
            out = op(channels, self._scales.flatten(), self._zero_point.flatten(), None, None, 0, *settings)[
                0
            ]
            out = out.reshape([groups, columns, -1]).transpose([0, 2, 1]).reshape(needed)
        return out.astype(x.dtype) if paddle.is_floating_point(x) else out


class LinearQuanter(_FixedScales):
    """Gives the level of each element, as a float."""

    def forward(self, input: Tensor) -> Tensor:
        return self._run(quantize_linear, input)


class LinearDequanter(_FixedScales):
    """Gives the value of each level."""

    def forward(self, input: Tensor) -> Tensor:
        return self._run(dequantize_linear, input)


class LinearQuanterDequanter(Layer):
    """Runs a `LinearQuanter` and then a `LinearDequanter`. Either may be None."""

    def __init__(self, quanter: Layer | None, dequanter: Layer | None) -> None:
        super().__init__()
        self._quanter, self._dequanter = quanter, dequanter

    def forward(self, input: Tensor) -> Tensor:
        levels = input if self._quanter is None else self._quanter(input)
        return levels if self._dequanter is None else self._dequanter(levels)

    @staticmethod
    def from_quanter(quanter: Any) -> LinearQuanterDequanter:
        """The pair with the scales that a quanter or an observer has found."""
        return LinearQuanterDequanter(
            LinearQuanter.from_quanter(quanter), LinearDequanter.from_quanter(quanter)
        )


class ConvertibleQuantedLayer(Layer, metaclass=abc.ABCMeta):
    """A layer with quanters, which tells `convert` where they are."""

    def __init__(self) -> None:
        super().__init__()
        self.converted = False

    @abc.abstractmethod
    def weights_to_quanters(self) -> Sequence[tuple[str, str]]:
        """For each weight, the names of its attribute and of its quanter's."""

    @abc.abstractmethod
    def activation_quanters(self) -> Sequence[str]:
        """The names of the attributes that hold the quanters of activations."""

    def _convert_quanter_to_qdq(self, quanter_name: str) -> LinearQuanterDequanter | None:
        if (quanter := getattr(self, quanter_name, None)) is None:
            return None
        pair = LinearQuanterDequanter.from_quanter(quanter)
        setattr(self, quanter_name, pair)
        return pair

    def _quant_weights(self, weight_name: str, quanter: Any) -> None:
        weight = getattr(self, weight_name)
        store(weight, quanter(weight))

    def _convert(self, remain_weight: bool = False) -> None:
        if self.converted:
            raise PreconditionNotMet(f"this {type(self).__name__} is converted already")
        for weight_name, quanter_name in self.weights_to_quanters():
            pair = self._convert_quanter_to_qdq(quanter_name)
            if pair is not None and not remain_weight:
                self._quant_weights(weight_name, pair._quanter)
                pair._quanter = None
        for quanter_name in self.activation_quanters():
            self._convert_quanter_to_qdq(quanter_name)
        self.converted = True
