"""Padding layers."""

from __future__ import annotations

from typing import ClassVar

from paddle._arguments import ShapeLike
from paddle._keywords import also_named
from paddle.nn import functional as F
from paddle.nn.layer._settings import describe
from paddle.nn.layer.layers import Layer
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "CircularPad1D",
    "CircularPad2D",
    "CircularPad3D",
    "ConstantPad1D",
    "ConstantPad2D",
    "ConstantPad3D",
    "Pad1D",
    "Pad2D",
    "Pad3D",
    "ReflectionPad1D",
    "ReflectionPad2D",
    "ReflectionPad3D",
    "ReplicationPad1D",
    "ReplicationPad2D",
    "ReplicationPad3D",
    "ZeroPad1D",
    "ZeroPad2D",
    "ZeroPad3D",
]

Amounts = int | ShapeLike


class _Pad(Layer):
    _rank: ClassVar[int]
    _own_mode: ClassVar[str]
    """The mode of a subclass that is named after it, such as `ReflectionPad2D`."""

    def __init__(self, padding: Amounts, mode: str, value: float, data_format: str, name: str | None) -> None:
        super().__init__()
        self.padding = [padding] * (2 * self._rank) if isinstance(padding, int) else padding
        self._mode, self.value, self._data_format, self._name = mode, value, data_format, name

    @also_named(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return F.pad(x, self.padding, self._mode, self.value, self._data_format)

    def extra_repr(self) -> str:
        return describe(
            self._name, padding=self.padding, mode=self._mode, value=self.value, data_format=self._data_format
        )


class Pad1D(_Pad):
    """Applies `functional.pad` to sequences."""

    _rank = 1

    def __init__(
        self,
        padding: Amounts,
        mode: str = "constant",
        value: float = 0.0,
        data_format: str = "NCL",
        name: str | None = None,
    ) -> None:
        super().__init__(padding, mode, value, data_format, name)


class Pad2D(_Pad):
    """Applies `functional.pad` to images."""

    _rank = 2

    def __init__(
        self,
        padding: Amounts,
        mode: str = "constant",
        value: float = 0.0,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(padding, mode, value, data_format, name)


class Pad3D(_Pad):
    """Applies `functional.pad` to volumes."""

    _rank = 3

    def __init__(
        self,
        padding: Amounts,
        mode: str = "constant",
        value: float = 0.0,
        data_format: str = "NCDHW",
        name: str | None = None,
    ) -> None:
        super().__init__(padding, mode, value, data_format, name)


class ConstantPad1D(Pad1D):
    """Pads sequences with `value`."""

    def __init__(
        self, padding: Amounts, value: float, data_format: str = "NCL", name: str | None = None
    ) -> None:
        super().__init__(padding, "constant", value, data_format, name)


class ConstantPad2D(Pad2D):
    """Pads images with `value`."""

    def __init__(
        self, padding: Amounts, value: float, data_format: str = "NCHW", name: str | None = None
    ) -> None:
        super().__init__(padding, "constant", value, data_format, name)


class ConstantPad3D(Pad3D):
    """Pads volumes with `value`."""

    def __init__(
        self, padding: Amounts, value: float, data_format: str = "NCDHW", name: str | None = None
    ) -> None:
        super().__init__(padding, "constant", value, data_format, name)


class _NamedPad1D(Pad1D):
    def __init__(self, padding: Amounts, data_format: str = "NCL", name: str | None = None) -> None:
        super().__init__(padding, self._own_mode, 0.0, data_format, name)


class _NamedPad2D(Pad2D):
    def __init__(self, padding: Amounts, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__(padding, self._own_mode, 0.0, data_format, name)


class _NamedPad3D(Pad3D):
    def __init__(self, padding: Amounts, data_format: str = "NCDHW", name: str | None = None) -> None:
        super().__init__(padding, self._own_mode, 0.0, data_format, name)


class ZeroPad1D(_NamedPad1D):
    """Pads sequences with zeros."""

    _own_mode = "constant"


class ZeroPad2D(_NamedPad2D):
    """Pads images with zeros."""

    _own_mode = "constant"


class ZeroPad3D(_NamedPad3D):
    """Pads volumes with zeros."""

    _own_mode = "constant"


class ReflectionPad1D(_NamedPad1D):
    """Pads sequences with their mirror image."""

    _own_mode = "reflect"


class ReflectionPad2D(_NamedPad2D):
    """Pads images with their mirror image."""

    _own_mode = "reflect"


class ReflectionPad3D(_NamedPad3D):
    """Pads volumes with their mirror image."""

    _own_mode = "reflect"


class ReplicationPad1D(_NamedPad1D):
    """Pads sequences by repeating their edges."""

    _own_mode = "replicate"


class ReplicationPad2D(_NamedPad2D):
    """Pads images by repeating their edges."""

    _own_mode = "replicate"


class ReplicationPad3D(_NamedPad3D):
    """Pads volumes by repeating their edges."""

    _own_mode = "replicate"


class CircularPad1D(_NamedPad1D):
    """Pads sequences with their opposite ends."""

    _own_mode = "circular"


class CircularPad2D(_NamedPad2D):
    """Pads images with their opposite ends."""

    _own_mode = "circular"


class CircularPad3D(_NamedPad3D):
    """Pads volumes with their opposite ends."""

    _own_mode = "circular"
