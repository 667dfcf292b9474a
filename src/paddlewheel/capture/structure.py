"""Pytrees: nested lists, tuples, dicts and dataclasses, and the functions that walk and rebuild them.

`flatten_node` and `unflatten_node` know the container types. The `tree_` functions are built on them, but
take slices and `TensorList`s to be leaves.
"""

from __future__ import annotations

import dataclasses
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import Any

from paddlewheel.capture.classify import is_engine_field
from paddlewheel.tensor.tensor import Tensor, is_symbolic


class TensorList(list[Tensor]):
    """A tensor array in eager mode. Unlike other lists, it goes through branches and loops by reference.

    Users' pickles name this class and its module.
    """


def flatten_node(value: Any) -> Sequence[Any] | None:
    """One level of a container, or None for a type that cannot be rebuilt.

    Of a dict or a dataclass, that is its keys or field names alternating with their values.
    """
    kind = type(value)
    if kind is tuple or kind is list or kind is TensorList:
        return value
    if kind is dict or kind is OrderedDict:
        return _interleaved(value.items())
    if kind is slice:
        return value.start, value.stop, value.step
    if isinstance(value, tuple | list):
        can_rebuild = hasattr(kind, "_make") or kind.__module__.startswith("paddle.")
        return value if can_rebuild and not getattr(value, "__dict__", None) else None
    if dataclasses.is_dataclass(kind) and not callable(value) and not isinstance(value, dict):
        names = [field.name for field in dataclasses.fields(value)] + list(getattr(value, "__dict__", ()))
        return _interleaved((x, getattr(value, x)) for x in dict.fromkeys(names) if hasattr(value, x))
    return None


def assemble(kind: Any, parts: list[Any]) -> Any:
    """The inverse of `flatten_node`."""
    if issubclass(kind, tuple | list):
        return getattr(kind, "_make", kind)(parts)
    if kind is slice:
        return slice(*parts)
    pairs = zip(parts[::2], parts[1::2])
    if issubclass(kind, dict):
        return kind(pairs)
    instance = object.__new__(kind)  # without `__init__`, since the fields are past `__post_init__`
    for name, value in pairs:
        object.__setattr__(instance, name, value)
    return instance


def annotations_of(tensor: Tensor) -> list[str]:
    """The names of the attributes that users have put on a tensor."""
    return [name for name in vars(tensor) if not is_engine_field(name)]


def _interleaved(pairs: Iterable[tuple[Any, Any]]) -> list[Any]:
    return [item for pair in pairs for item in pair]


def is_strided_view(tensor: Tensor) -> bool:
    """Whether the tensor is a view whose elements are not in row-major order, which users can tell."""
    return tensor._view is not None and not is_symbolic(tensor) and not tensor._data.flags.c_contiguous
