"""Dividing a batch for a pipeline."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

from paddlewheel.ops.shape.views import detach, narrow
from paddlewheel.support.errors import FailedAssertion, InvalidType
from paddlewheel.tensor.tensor import Tensor


class PipelineDatasetPreprocessor:
    """A batch that `function` makes once the pipeline starts."""

    def __init__(self, function: Callable[[], Any]) -> None:
        self.function = function

    def __call__(self) -> Any:
        return self.function()


def micro_batches_of(data: Any, count: int, size: int, used: tuple[bool, bool]) -> list[tuple[Any, ...]]:
    """The inputs and labels of each micro-batch. `data` is such a pair, or an iterator of micro-batches.

    Only what is `used` is looked at, since other stages may be given anything.
    """
    data = data() if isinstance(data, PipelineDatasetPreprocessor) else data
    if not any(used):
        return [(None, None)] * count
    if isinstance(data, Iterator):
        if len(batches := list(islice(data, count))) < count:
            raise FailedAssertion(
                f"the data ends after {len(batches)} of {count} micro-batches", "PipelineParallel"
            )
        return batches
    if not (isinstance(data, list | tuple) and len(data) == 2):
        raise InvalidType(f"the data must be [inputs, labels], but is {data!r:.60}", "PipelineParallel")
    pair = tuple(side if is_used else None for side, is_used in zip(data, used))
    return [_part(pair, index, count, size) for index in range(count)]


def _part(data: Any, index: int, count: int, size: int) -> Any:
    """A tensor is cut along its first axis, and a list has an entry for each micro-batch."""
    if isinstance(data, tuple):
        return tuple(_part(entry, index, count, size) for entry in data)
    if isinstance(data, Mapping):
        return {key: _part(entry, index, count, size) for key, entry in data.items()}
    if isinstance(data, list):
        if len(data) != count:
            raise FailedAssertion(
                f"a list has {len(data)} micro-batches, but `accumulate_steps` is {count}", "PipelineParallel"
            )
        return detach(data[index]) if isinstance(data[index], Tensor) else data[index]
    if not isinstance(data, Tensor):
        return data
    if data.dims[:1] != (count * size,):
        raise FailedAssertion(
            f"shape {list(data.dims)} is not `accumulate_steps` ({count}) times `micro_batch_size` ({size})",
            "PipelineParallel",
        )
    return narrow(detach(data), 0, index * size, size)
