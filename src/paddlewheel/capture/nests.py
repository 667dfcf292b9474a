"""The leaves of nested values, and where two such values differ in structure."""

from __future__ import annotations

import dataclasses
import reprlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from paddlewheel.capture.structure import TensorList, assemble, flatten_node
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


def _children(value: Any) -> dict[Any, Any] | None:
    """The children of a pytree node by position, key or field name. None for a leaf."""
    parts = None if isinstance(value, Tensor | TensorList | slice) else flatten_node(value)
    if parts is None:
        return None
    return dict(enumerate(parts) if isinstance(value, list | tuple) else zip(parts[::2], parts[1::2]))


def leaves(value: Any) -> Iterator[Any]:
    """The leaves of a pytree, in order."""
    if (children := _children(value)) is None:
        yield value
    else:
        for child in children.values():
            yield from leaves(child)


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """`value` with `function` applied to each of its leaves, in order."""
    if (children := _children(value)) is None:
        return function(value)
    pairs = [(key, mapped(function, child)) for key, child in children.items()]
    is_sequence = isinstance(value, list | tuple)
    return assemble(type(value), [part for pair in pairs for part in (pair[1:] if is_sequence else pair)])


def flattened(value: Any, kinds: tuple[type, ...]) -> Iterator[Any]:
    """The leaves of these kinds, with each dict's keys sorted, which is the order that model files have."""
    if isinstance(value, kinds):
        yield value
    else:
        for part in (
            [value[key] for key in sorted(value, key=str)]
            if isinstance(value, dict)
            else flatten_node(value) or ()
        ):
            yield from flattened(part, kinds)


class Described:
    """A tensor's shape and dtype. It stands for the tensor without keeping its memory alive."""

    def __init__(self, tensor: Tensor) -> None:
        self.shape, self.dtype = tensor.dims, tensor.dtype


def abstractify(value: Any) -> Any:
    """`value` with a `ShapeDtype` for each of its tensors."""
    return mapped(lambda leaf: Described(leaf) if isinstance(leaf, Tensor) else leaf, value)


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
        return f"{value.dtype.label}{list(value.dims)}"
    if (children := _children(value)) is None:
        return reprlib.repr(value)
    return f"a {type(value).__name__} of {len(children) if _node_kind(value) is list else list(children)}"
