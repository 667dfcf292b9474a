"""Nested state dicts, whose tensors a checkpoint stores under dotted keys."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from paddle.distributed.checkpoint.sharded_weight import ShardedWeight
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


def flatten_state_dict(
    state_dict: Mapping[str, Any],
) -> tuple[dict[str, Tensor | ShardedWeight], dict[str, tuple[str, ...]]]:
    """The tensors by their dotted keys, and the path to each through the nested dicts."""
    flat, paths = {}, {}
    for path, value in _leaves(state_dict, ()):
        if (key := ".".join(path)) in flat:
            raise InvalidArgument(f"two entries of the state dict would both be stored as {key!r}")
        flat[key], paths[key] = value, path
    return flat, paths


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Tensor | ShardedWeight]]:
    if path and isinstance(value, Tensor | ShardedWeight):
        yield path, value
    elif isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        for key, entry in value.items():
            yield from _leaves(entry, (*path, key))
    else:
        raise InvalidArgument(
            "a sharded checkpoint holds tensors, in dicts with string keys, but "
            f"{'.'.join(path) or 'the state dict'} is a {type(value).__name__}; store that with paddle.save"
        )
