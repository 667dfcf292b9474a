"""Merging samples into a batch."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from paddle.tensor import stack
from paddlewheel.support.errors import InvalidArgument, InvalidType, PreconditionNotMet
from paddlewheel.tensor.tensor import Tensor


def default_collate_fn(batch: Sequence[Any]) -> Any:
    """Stack each field of the samples along a new first axis. Text stays as it is."""
    first = batch[0]
    if isinstance(first, str | bytes):
        return batch
    if isinstance(first, Tensor):
        return stack(list(batch))
    if isinstance(first, np.ndarray):
        if len(shapes := {np.shape(sample) for sample in batch}) > 1:
            raise InvalidArgument(
                f"all samples must have the same shape, but got {sorted(shapes)[:4]}; "
                "resize them, or pad them in a `collate_fn`"
            )
        return np.stack(batch)
    if isinstance(first, Number | np.generic):
        return np.array(batch)
    if not isinstance(first, Mapping | Sequence):
        raise InvalidType(
            f"cannot batch a {type(first).__name__}: samples must be made of tensors, arrays, numbers, text, "
            "lists and dicts. Convert it in the dataset (an image with ToTensor), or pass a `collate_fn`"
        )
    if len(sizes := set(map(len, batch))) > 1:
        raise PreconditionNotMet(f"all samples must have the same number of fields, but got {sorted(sizes)}")
    if isinstance(first, Mapping):
        return {key: default_collate_fn([sample[key] for sample in batch]) for key in first}
    return [default_collate_fn(field) for field in zip(*batch)]


def default_convert_fn(batch: Any) -> Any:
    """The default `collate_fn` without automatic batching: containers become plain lists and dicts."""
    return map_fields(batch, lambda field: field)


def map_fields(batch: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(batch, Mapping):
        return {key: map_fields(field, convert) for key, field in batch.items()}
    if isinstance(batch, Sequence) and not isinstance(batch, str | bytes):
        return [map_fields(field, convert) for field in batch]
    return convert(batch)
