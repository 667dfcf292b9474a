"""The leaves of nested values, and where two such values differ in structure."""

from __future__ import annotations

import dataclasses
import reprlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from paddlewheel.capture.structure import TensorList, assemble, parts_of
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


def _children(value: Any) -> dict[Any, Any] | None:
    """By position, key or field name; None for a leaf."""
    parts = None if isinstance(value, Tensor | TensorList | slice) else parts_of(value)
    if parts is None:
        return None
    return dict(enumerate(parts) if isinstance(value, list | tuple) else zip(parts[::2], parts[1::2]))


def leaves(value: Any) -> Iterator[Any]:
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
    """The leaves of these kinds, in the order that model files have: a dict's keys are sorted."""
    if isinstance(value, kinds):
        yield value
    else:
        for part in (
            [value[key] for key in sorted(value, key=str)]
            if isinstance(value, dict)
            else parts_of(value) or ()
        ):
            yield from flattened(part, kinds)


class Described:
    """A tensor's shape and dtype, which keep none of its memory alive."""

    def __init__(self, tensor: Tensor) -> None:
        self.shape, self.dtype = tensor.dims, tensor.dtype


def described(value: Any) -> Any:
    """`value` with each of its tensors only described."""
    return mapped(lambda leaf: Described(leaf) if isinstance(leaf, Tensor) else leaf, value)


def paired(
    first: Any, second: Any, subject: str, caller: str, names: Sequence[str] = (), place: str = "result"
) -> Iterator[tuple[str, Any, Any]]:
    """The leaves of `first`, each with its place and with its counterpart in `second`.

    A list matches a tuple, and the keys of a dict may be in any order. `names` are the outermost places.
    """
    left, right = _children(first), _children(second)
    if left is None and right is None:
        yield place, first, second
        return
    if left is None or right is None or left.keys() != right.keys() or _family(first) != _family(second):
        raise InvalidArgument(
            f"{subject} must have one structure, but differ at {place}: "
            f"{describe(first)} against {describe(second)}",
            caller,
        )
    for position, key in enumerate(left):
        step = f".{key}" if dataclasses.is_dataclass(first) else f"[{key!r}]"
        inner = names[position] if position < len(names) else place + step
        yield from paired(left[key], right[key], subject, caller, place=inner)


def _family(value: Any) -> type:
    return list if isinstance(value, list | tuple) else dict if isinstance(value, dict) else type(value)


def describe(value: Any) -> str:
    """For an error message."""
    if isinstance(value, Tensor):
        return f"{value.dtype.label}{list(value.dims)}"
    if (children := _children(value)) is None:
        return reprlib.repr(value)
    return f"a {type(value).__name__} of {len(children) if _family(value) is list else list(children)}"
