"""Pytrees: nested lists, tuples, dicts and dataclasses, and the functions that walk and rebuild them.

`flatten_node` and `unflatten_node` know the container types. The `tree_` functions are built on them, but
take slices and `TensorList`s to be leaves.
"""

from __future__ import annotations

import dataclasses
import reprlib
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from paddlewheel.ir.symbolic import example
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.sparse import is_single_tensor
from paddlewheel.tensor.tensor import Tensor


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


def unflatten_node(kind: Any, parts: list[Any]) -> Any:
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


def _interleaved(pairs: Iterable[tuple[Any, Any]]) -> list[Any]:
    return [item for pair in pairs for item in pair]


def _children(value: Any) -> dict[Any, Any] | None:
    """The children of a pytree node by position, key or field name. None for a leaf."""
    parts = None if is_single_tensor(value) or isinstance(value, TensorList | slice) else flatten_node(value)
    if parts is None:
        return None
    return dict(enumerate(parts) if isinstance(value, list | tuple) else zip(parts[::2], parts[1::2]))


def tree_leaves(value: Any) -> Iterator[Any]:
    """The leaves of a pytree, in order."""
    if (children := _children(value)) is None:
        yield value
    else:
        for child in children.values():
            yield from tree_leaves(child)


def tree_map(function: Callable[[Any], Any], value: Any) -> Any:
    """`value` with `function` applied to each of its leaves, in order."""
    if (children := _children(value)) is None:
        return function(value)
    pairs = [(key, tree_map(function, child)) for key, child in children.items()]
    is_sequence = isinstance(value, list | tuple)
    return unflatten_node(
        type(value), [part for pair in pairs for part in (pair[1:] if is_sequence else pair)]
    )


def flatten_sorted(value: Any, kinds: tuple[type, ...]) -> Iterator[Any]:
    """The leaves of these kinds, with each dict's keys sorted, which is the order that model files have."""
    if isinstance(value, kinds):
        yield value
    else:
        for part in (
            [value[key] for key in sorted(value, key=str)]
            if isinstance(value, dict)
            else flatten_node(value) or ()
        ):
            yield from flatten_sorted(part, kinds)


class ShapeDtype:
    """A tensor's shape and dtype. It stands for the tensor without keeping its memory alive."""

    def __init__(self, tensor: Tensor) -> None:
        self.shape, self.dtype = tensor.dims, tensor.dtype


def abstractify(value: Any) -> Any:
    """`value` with a `ShapeDtype` for each of its tensors."""
    return tree_map(lambda leaf: ShapeDtype(leaf) if isinstance(leaf, Tensor) else leaf, value)


def tree_zip(
    first: Any, second: Any, subject: str, caller: str, names: Sequence[str] = (), path: str = "result"
) -> Iterator[tuple[str, Any, Any]]:
    """Each leaf of `first` as `(path, leaf, its counterpart in second)`. Different structures are an error.

    A list matches a tuple, and the keys of a dict may be in any order. `names` are the paths of the root's
    children, and `subject` and `caller` go into the error's message.
    """
    left, right = _children(first), _children(second)
    if left is None and right is None:
        yield path, first, second
        return
    if (
        left is None
        or right is None
        or left.keys() != right.keys()
        or _node_kind(first) != _node_kind(second)
    ):
        raise InvalidArgument(
            f"{subject} must have one structure, but differ at {path}: "
            f"{describe(first)} against {describe(second)}",
            caller,
        )
    for position, key in enumerate(left):
        step = f".{key}" if dataclasses.is_dataclass(first) else f"[{key!r}]"
        inner = names[position] if position < len(names) else path + step
        yield from tree_zip(left[key], right[key], subject, caller, path=inner)


def _node_kind(value: Any) -> type:
    return list if isinstance(value, list | tuple) else dict if isinstance(value, dict) else type(value)


def describe(value: Any) -> str:
    """A short description of a leaf or a node, for an error message."""
    if isinstance(value, Tensor):
        return f"{value.dtype.label}{list(example(value.dims))}"
    if (children := _children(value)) is None:
        return reprlib.repr(example(value))
    return f"a {type(value).__name__} of {len(children) if _node_kind(value) is list else list(children)}"
