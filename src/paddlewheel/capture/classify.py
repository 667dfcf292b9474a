"""Classifying the leaves of pytrees: constants, plain data, and what users can see of a tensor."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import freeze
from paddlewheel.ir.symbolic import Symbolic
from paddlewheel.tensor.tensor import Tensor, is_symbolic

_SCALARS = {type(None), type(...), bool, int, float, complex, str, bytes, range, DType}
_NUMPY_SCALARS = (np.number, np.bool_, np.dtype)
_DATA = (Tensor, np.ndarray, int, float, Symbolic, str, slice, enum.Enum)


def is_constant(value: object) -> bool:
    """Whether `value` can never change, and holds nothing that can."""
    return type(value) in _SCALARS or issubclass(type(value), _NUMPY_SCALARS)


def constant_key(value: Any) -> object:
    """A key that is equal for two constants only if no computation tells them apart, unlike 1 and 1.0."""
    return type(value), value.tobytes() if isinstance(value, np.generic) else freeze(value)


def is_same(first: Any, second: Any) -> bool:
    """Whether two values are one object, or constants that no computation tells apart."""
    if first is second:
        return True
    if issubclass(type(first), Symbolic) or issubclass(type(second), Symbolic):
        return first.__class__ is second.__class__ and first == second
    if type(first) is not type(second):
        return False
    if type(first) is tuple:
        return all_same(first, second)
    return is_constant(first) and constant_key(first) == constant_key(second)


def all_same(first: Sequence[Any], second: Sequence[Any]) -> bool:
    return len(first) == len(second) and all(map(is_same, first, second))


def is_plain_data(value: Any) -> bool:
    """Whether `value` is only tensors, arrays and constants, in lists, tuples and dicts."""
    kind = type(value)
    if kind is dict:
        return all(map(is_plain_data, value.values()))
    if issubclass(kind, list | tuple):
        return all(map(is_plain_data, value))
    return issubclass(kind, _DATA) or is_constant(value)


def is_engine_field(name: str) -> bool:
    """Whether an attribute of tensors is the engine's, and so is part of their data or history."""
    return name in ("_data", "persistable") or (name[:1] == "_" and hasattr(Tensor, name))


def user_attributes(tensor: Tensor) -> list[str]:
    """The names of the attributes that users have put on a tensor."""
    return [name for name in vars(tensor) if not is_engine_field(name)]


def is_strided_view(tensor: Tensor) -> bool:
    """Whether the tensor is a view whose elements are not in row-major order, which users can tell."""
    return tensor._view is not None and not is_symbolic(tensor) and not tensor._data.flags.c_contiguous
