"""The contents of a checkpoint's `.metadata` file: which parts of which tensors there are, and where."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from paddlewheel.support.errors import InvalidArgument

K = TypeVar("K")
V = TypeVar("V")

PICKLED_MODULE = "paddle.distributed.flex_checkpoint.dcp.metadata"
"""Where Paddle looks for these classes when it reads a file."""


@dataclass(frozen=True)
class LocalTensorMetadata:
    """A part of a tensor: a block, or the `flattened_range` of a block's elements."""

    global_offset: tuple[int, ...]
    local_shape: tuple[int, ...]
    dtype: str
    global_shape: tuple[int, ...] | None = None
    is_flattened: bool = False
    flattened_range: tuple[int, int] | None = None

    @property
    def size(self) -> int:
        return len(range(*self.flattened_range)) if self.flattened_range else math.prod(self.local_shape)

    def check(self, key: str) -> None:
        """Refuse a part that does not lie within its tensor."""
        offset, shape, whole = self.global_offset, self.local_shape, self.global_shape
        ends = [start + size for start, size in zip(offset, shape)]
        limits = ends if whole is None else whole
        start, stop = self.flattened_range or (0, 0)
        if not (
            len(offset) == len(shape) == len(limits)
            and all(type(number) is int and number >= 0 for number in (*offset, *shape, *limits, start, stop))
            and all(end <= limit for end, limit in zip(ends, limits))
            and start <= stop <= math.prod(shape)
        ):
            raise InvalidArgument(f"a part of {key!r} does not lie within its tensor: {self}")


@dataclass(frozen=True)
class LocalTensorIndex:
    """Names one stored copy of a part."""

    tensor_key: str
    global_offset: tuple[int, ...]
    is_flattened: bool = False
    flattened_range: tuple[int, int] | None = None
    replica_id: int | None = None
    local_shape: tuple[int, ...] | None = None


@dataclass
class Metadata:
    """The parts of each tensor, the file of each part, and each tensor's path in the nested state dict."""

    state_dict_metadata: dict[str, list[LocalTensorMetadata]] = field(default_factory=dict)
    storage_metadata: dict[LocalTensorIndex, str] = field(default_factory=dict)
    flat_mapping: dict[str, tuple[str, ...]] = field(default_factory=dict)


for _class in (LocalTensorMetadata, LocalTensorIndex, Metadata):
    _class.__module__ = PICKLED_MODULE


def merge_state_dict_metadata(
    global_state_dict_metadata: Iterable[Mapping[str, LocalTensorMetadata | list[LocalTensorMetadata]]],
) -> dict[str, list[LocalTensorMetadata]]:
    """The distinct parts of each tensor, given those of each rank."""
    merged: dict[str, dict[LocalTensorMetadata, None]] = {}
    for of_rank in global_state_dict_metadata:
        for key, parts in of_rank.items():
            merged.setdefault(key, {}).update(dict.fromkeys(parts if isinstance(parts, list) else [parts]))
    return {key: list(parts) for key, parts in merged.items()}


def dedup_key_in_dict(global_storage_metadata: Iterable[Mapping[K, V]]) -> dict[K, V]:
    """The union of the ranks' dicts, in which the first rank to have a key wins."""
    merged: dict[K, V] = {}
    for of_rank in global_storage_metadata:
        for key, value in of_rank.items():
            merged.setdefault(key, value)
    return merged
