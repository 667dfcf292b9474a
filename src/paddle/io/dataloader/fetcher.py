"""Making one batch of tensors, in the caller's process or in a worker."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from paddle.io.dataloader.batch_sampler import batched
from paddle.io.dataloader.collate import default_collate_fn, default_convert_fn, map_fields
from paddle.io.dataloader.dataset import IterableDataset
from paddle.tensor import to_tensor
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor, from_array

_USUAL_DTYPES = frozenset(map(np.dtype, ("uint8", "int32", "int64", "float16", "float32", "float64")))


class Signal(enum.Enum):
    """Sent between processes in place of indices or of a batch."""

    NEXT = enum.auto()
    EXHAUSTED = enum.auto()
    RESTART = enum.auto()
    STOP = enum.auto()


@dataclass
class Fetcher:
    """Reads the samples of one batch from a dataset, and collates them into tensors."""

    dataset: Any
    collate_fn: Callable[[Any], Any] | None
    batches: bool
    """Whether samples are to be merged. If not, each is a batch already."""
    stream_batch_size: int
    drop_last: bool
    stream: Iterator[Any] | None = field(default=None, init=False)

    def fetch(self, key: Any) -> Any:
        """The batch at some indices, or a stream's next one, which may be `Signal.EXHAUSTED`."""
        with context.using(recorder=None):  # data is computed now, also while a program is being built
            samples = self._samples(key)
            if samples is Signal.EXHAUSTED:
                return samples
            collate = self.collate_fn or (default_collate_fn if self.batches else default_convert_fn)
            return map_fields(
                collate(samples), _wrap_as_tensor if collate is default_collate_fn else _copy_to_tensor
            )

    def _samples(self, key: Any) -> Any:
        if not isinstance(self.dataset, IterableDataset):
            return [self.dataset[index] for index in key] if self.batches else self.dataset[key]
        if self.stream is None:
            samples = iter(self.dataset)
            self.stream = (
                batched(samples, self.stream_batch_size, self.drop_last) if self.batches else samples
            )
        return next(self.stream, Signal.EXHAUSTED)


def _copy_to_tensor(field: Any) -> Any:
    """A numeric field as a new tensor. It is copied, since the dataset may keep or reuse the memory."""
    is_numeric = isinstance(field, Tensor) or (
        isinstance(field, np.ndarray) and field.dtype.kind not in "OSU"
    )
    return to_tensor(field) if is_numeric else field


def _wrap_as_tensor(field: Any) -> Any:
    """As `_copy_to_tensor`, but without the copy, for an array that the default collation has just made."""
    if type(field) is np.ndarray and field.dtype in _USUAL_DTYPES and field.flags.c_contiguous:
        return from_array(field)
    return _copy_to_tensor(field)
