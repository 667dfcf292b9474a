"""Nests: lists, tuples and dicts of anything. A dict's values are visited in the order of its sorted keys."""

from __future__ import annotations

import reprlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from numbers import Integral
from typing import Any

from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "assert_same_structure",
    "convert_to_list",
    "copy_mutable_vars",
    "flatten",
    "hold_mutable_vars",
    "is_sequence",
    "map_structure",
    "pack_sequence_as",
    "to_sequence",
]


def is_sequence(seq: object) -> bool:
    """Whether this is a nest, as opposed to a leaf. Text is a leaf."""
    return isinstance(seq, dict | Sequence) and not isinstance(seq, str | bytes)


def to_sequence(nest: Any) -> Any:
    """A nest as it is, and a leaf in a list."""
    return nest if is_sequence(nest) else [nest]


def flatten(nest: Any) -> list[Any]:
    """The leaves."""
    return [leaf for child in _children(nest) for leaf in flatten(child)] if is_sequence(nest) else [nest]


def pack_sequence_as(structure: Any, flat_sequence: Sequence[Any]) -> Any:
    """The inverse of `flatten`: a nest like `structure` with these leaves."""
    if not is_sequence(flat_sequence):
        raise InvalidType(f"needs a list of leaves, not a {type(flat_sequence).__name__}", "pack_sequence_as")
    if (count := len(flatten(structure))) != len(flat_sequence):
        raise InvalidArgument(f"got {len(flat_sequence)} leaves for {count} places", "pack_sequence_as")
    return _packed(structure, iter(flat_sequence))


def map_structure(func: Callable[..., Any], *structure: Any) -> Any:
    """A nest like the first, of `func` applied to the corresponding leaves of all."""
    columns = list(map(flatten, structure))
    if len(counts := {len(column) for column in columns}) != 1:
        raise InvalidArgument(f"needs nests with equally many leaves, not {sorted(counts)}", "map_structure")
    return _packed(structure[0], iter([func(*leaves) for leaves in zip(*columns)]))


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, skip_if: Callable[[Any], bool] | None = None
) -> None:
    """Raise an error unless the nests differ only in their leaves, or in parts that `skip_if` picks."""
    if skip_if is not None and (skip_if(nest1) or skip_if(nest2)):
        return
    if not (is_sequence(nest1) or is_sequence(nest2)):
        return
    are_nests = is_sequence(nest1) and is_sequence(nest2)
    if are_nests and check_types and type(nest1) is not type(nest2):
        raise InvalidType(f"a {type(nest1).__name__} stands against a {type(nest2).__name__}")
    keys_differ = are_nests and check_types and isinstance(nest1, dict) and nest1.keys() != nest2.keys()
    if not are_nests or len(nest1) != len(nest2) or keys_differ:
        raise InvalidArgument(f"the structures differ: {reprlib.repr(nest1)} against {reprlib.repr(nest2)}")
    for first, second in zip(_children(nest1), _children(nest2)):
        assert_same_structure(first, second, check_types, skip_if)


def hold_mutable_vars(structure: Any) -> bool:
    """Whether an item is itself a nest."""
    return any(map(is_sequence, structure))


def copy_mutable_vars(structure: Any) -> Any:
    """New containers around the same leaves."""
    return map_structure(lambda leaf: leaf, structure)


def convert_to_list(value: Any, n: int, name: str, dtype: type = int) -> list[Any]:
    """A list of `n` numbers, from one or from `n`. Errors call the argument `name`."""
    kind = (Integral if dtype is int else dtype, Tensor)
    items = list(value) if hasattr(value, "__iter__") else [value] * n
    if len(items) != n or not all(isinstance(item, kind) for item in items):
        raise InvalidArgument(f"`{name}` must be one {dtype.__name__} or {n} of them, but got {value!r}")
    return items


def _children(nest: Any) -> Sequence[Any]:
    return [nest[key] for key in sorted(nest)] if isinstance(nest, dict) else nest


def _packed(nest: Any, leaves: Iterator[Any]) -> Any:
    if not is_sequence(nest):
        return next(leaves)
    children = [_packed(child, leaves) for child in _children(nest)]
    if isinstance(nest, dict):
        found = dict(zip(sorted(nest), children))
        factory = [nest.default_factory] if isinstance(nest, defaultdict) else []
        return type(nest)(*factory, {key: found[key] for key in nest})  # type: ignore[call-overload]
    if hasattr(nest, "_fields"):
        return type(nest)(*children)
    return children if isinstance(nest, range) else type(nest)(children)
