"""Nested arguments and results: taking them apart, and putting them together again."""

from __future__ import annotations

import dataclasses
import enum
import hashlib
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import freeze
from paddlewheel.tensor.tensor import Tensor, is_symbolic

_SCALARS = {type(None), type(...), bool, int, float, complex, str, bytes, range, DType}
_NUMPY_SCALARS = (np.number, np.bool_, np.dtype)
_DATA = (Tensor, np.ndarray, int, float, str, slice, enum.Enum)


class TensorList(list[Tensor]):
    """A tensor array in eager mode. Unlike other lists, it goes through branches and loops by reference."""


def is_constant(value: object) -> bool:
    """Whether `value` can never change, and holds nothing that can."""
    return type(value) in _SCALARS or issubclass(type(value), _NUMPY_SCALARS)


def constant_key(value: Any) -> object:
    """Equal for two constants only if no computation tells them apart."""
    return type(value), value.tobytes() if isinstance(value, np.generic) else freeze(value)


def is_same(first: Any, second: Any) -> bool:
    """Whether two values are one object, or constants that no computation tells apart."""
    if first is second or type(first) is not type(second):
        return first is second
    if type(first) is tuple:
        return all_same(first, second)
    return is_constant(first) and constant_key(first) == constant_key(second)


def all_same(first: Sequence[Any], second: Sequence[Any]) -> bool:
    return len(first) == len(second) and all(map(is_same, first, second))


def is_plain(value: Any) -> bool:
    """Whether `value` is only data: tensors, arrays and constants, in built-in containers."""
    kind = type(value)
    if kind is dict:
        return all(map(is_plain, value.values()))
    if issubclass(kind, list | tuple):
        return all(map(is_plain, value))
    return issubclass(kind, _DATA) or is_constant(value)


def parts_of(value: Any) -> Sequence[Any] | None:
    """What a container holds, or None if `value` is not one that `assemble` can make."""
    kind = type(value)
    if kind is tuple or kind is list or kind is TensorList:
        return value
    if kind is dict or kind is OrderedDict:
        return _interleaved(value.items())
    if kind is slice:
        return value.start, value.stop, value.step
    if isinstance(value, tuple | list):
        is_plain = hasattr(kind, "_make") or kind.__module__.startswith("paddle.")
        return value if is_plain and not getattr(value, "__dict__", None) else None
    if dataclasses.is_dataclass(kind) and not callable(value) and not isinstance(value, dict):
        names = [field.name for field in dataclasses.fields(value)] + list(getattr(value, "__dict__", ()))
        return _interleaved((x, getattr(value, x)) for x in dict.fromkeys(names) if hasattr(value, x))
    return None


def assemble(kind: Any, parts: list[Any]) -> Any:
    """The inverse of `parts_of`."""
    if issubclass(kind, tuple | list):
        return getattr(kind, "_make", kind)(parts)
    if kind is slice:
        return slice(*parts)
    pairs = zip(parts[::2], parts[1::2])
    if issubclass(kind, dict):
        return kind(pairs)
    instance = object.__new__(kind)  # `__post_init__` has had its say already
    for name, value in pairs:
        object.__setattr__(instance, name, value)
    return instance


def annotations_of(tensor: Tensor) -> list[str]:
    """The names of the attributes that users have put on a tensor."""
    return [name for name in vars(tensor) if not is_engine_field(name)]


def is_engine_field(name: str) -> bool:
    """Whether an attribute of tensors is part of their data or history."""
    return name in ("_data", "persistable") or (name[:1] == "_" and hasattr(Tensor, name))


def _interleaved(pairs: Iterable[tuple[Any, Any]]) -> list[Any]:
    return [item for pair in pairs for item in pair]


class Arguments:
    """The arguments of one call, sorted into what is an input, what is a key and what needs a guard.

    `general` has, by a tensor's id, the shape with unknown sizes that it is to be traced at.
    """

    def __init__(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], general: dict[int, Dims] | None = None
    ) -> None:
        self.args, self.kwargs, self.general = args, kwargs, general or {}
        self.tensors: list[Tensor] = []
        """Each distinct tensor, in order."""
        self.objects: list[Any] = []
        """What a key cannot describe."""
        self.described: list[Any] = []
        """The tensors, arrays and containers that the key stands for."""
        self._places: dict[int, int] = {}
        self.key = self._describe(args), self._describe(kwargs) if kwargs else None

    def _describe(self, value: Any) -> object:
        if is_constant(value):
            return constant_key(value)
        self.described.append(value)
        if isinstance(value, Tensor):
            return self._describe_tensor(value)
        kind = type(value)
        if kind is np.ndarray and not value.dtype.hasobject:
            return kind, value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        parts = parts_of(value)
        if parts is None:
            self.objects.append(self.described.pop())
            return kind
        if kind.__module__ != "builtins":
            self.objects.append(kind)
        return kind, *map(self._describe, parts)

    def _describe_tensor(self, tensor: Tensor) -> object:
        if id(tensor) in self._places:
            return self._places[id(tensor)]
        self._places[id(tensor)] = len(self.tensors)
        self.tensors.append(tensor)
        data = tensor._data
        return (
            type(tensor),
            data.dtype,
            self.general.get(id(tensor), data.shape),
            tensor.stop_gradient,
            tensor.persistable,
            data.strides if is_strided_view(tensor) else None,
            *[(name, self._describe(getattr(tensor, name))) for name in annotations_of(tensor)],
        )


def is_strided_view(tensor: Tensor) -> bool:
    """Whether users can tell that the tensor's elements are not in row-major order."""
    return tensor._view is not None and not is_symbolic(tensor) and not tensor._data.flags.c_contiguous
