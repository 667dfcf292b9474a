"""The contents of a checkpoint's `.metadata` file: which parts of which tensors there are, and where."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

K, V = TypeVar("K"), TypeVar("V")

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


PICKLED_CLASSES = LocalTensorMetadata, LocalTensorIndex, Metadata
for _class in PICKLED_CLASSES:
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
