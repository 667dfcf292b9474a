"""Grouping indices into batches."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np

from paddle.distributed import get_rank, get_world_size
from paddle.io.dataloader.checks import as_count
from paddle.io.dataloader.dataset import IterableDataset
from paddle.io.dataloader.sampler import RandomSampler, Sampler, SequenceSampler
from paddlewheel.support.errors import FailedAssertion

__all__ = ["BatchSampler", "DistributedBatchSampler"]


class BatchSampler(Sampler[list[int]]):
    """Lists of `batch_size` indices, of a whole `dataset` or from a `sampler`."""

    _acc_steps = 1
    """How many batches are joined into one, for gradient accumulation. Training frameworks set it."""

    def __init__(
        self,
        dataset: Sized | None = None,
        sampler: Iterable[int] | None = None,
        shuffle: bool = False,
        batch_size: int = 1,
        drop_last: bool = False,
    ) -> None:
        if (dataset is None) == (sampler is None):
            raise FailedAssertion("needs either `dataset` or `sampler`, and not both", "BatchSampler")
        if isinstance(dataset, IterableDataset):
            raise FailedAssertion("an IterableDataset has no indices", "BatchSampler")
        if dataset is not None:
            sampler = RandomSampler(dataset) if shuffle else SequenceSampler(dataset)
        elif shuffle or not isinstance(sampler, Iterable):
            raise FailedAssertion("`sampler` must be iterable, and cannot go with `shuffle`", "BatchSampler")
        self.sampler: Any = sampler
        self.batch_size = as_count(batch_size, "batch_size")
        self.shuffle, self.drop_last = _as_flag(shuffle, "shuffle"), _as_flag(drop_last, "drop_last")

    def __iter__(self) -> Iterator[list[int]]:
        return batched(self.sampler, self.batch_size * self._acc_steps, self.drop_last)

    def __len__(self) -> int:
        return self._batch_count(len(self.sampler))

    def _batch_count(self, samples: int) -> int:
        full, rest = divmod(samples, self.batch_size * self._acc_steps)
        return full + (rest > 0 and not self.drop_last)


class DistributedBatchSampler(BatchSampler):
    """One process's share of the batches. The first samples are repeated until all shares are equal.

    The shuffle depends on the epoch alone, which counts up by itself, so all processes agree on it.
    """

    def __init__(
        self,
        dataset: Sized,
        batch_size: int,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = False,
        drop_last: bool = False,
    ) -> None:
        super().__init__(dataset, None, shuffle, batch_size, drop_last)
        self.dataset, self.epoch = dataset, 0
        self.nranks = as_count(get_world_size() if num_replicas is None else num_replicas, "num_replicas")
        self.local_rank = as_count(get_rank() if rank is None else rank, "rank", least=0)
        if self.local_rank >= self.nranks:
            raise FailedAssertion(f"there is no rank {self.local_rank} among {self.nranks} processes")
        self.num_samples = -(-len(dataset) // self.nranks)
        self.total_size = self.num_samples * self.nranks

    def set_epoch(self, epoch: int) -> None:
        """Choose the next shuffle, as when training resumes."""
        self.epoch = epoch

    def __iter__(self) -> Iterator[list[int]]:
        order = np.resize(np.arange(len(self.dataset)), self.total_size)
        if self.shuffle:
            np.random.RandomState(self.epoch).shuffle(order)
            self.epoch += 1
        # Processes take whole batches in turn, and then equal parts of the rest.
        whole, rest = np.split(order, [self.total_size - self.total_size % (self.batch_size * self.nranks)])
        share = whole.reshape(-1, self.nranks, self.batch_size)[:, self.local_rank].ravel().tolist()
        share += np.split(rest, self.nranks)[self.local_rank].tolist()
        yield from batched(share, self.batch_size * self._acc_steps, self.drop_last)

    def __len__(self) -> int:
        return self._batch_count(self.num_samples)


def batched(items: Iterable[Any], size: int, drop_last: bool) -> Iterator[list[Any]]:
    remaining = iter(items)
    while len(batch := list(itertools.islice(remaining, size))) == size:
        yield batch
    if batch and not drop_last:
        yield batch


def _as_flag(value: object, name: str) -> bool:
    if value not in (True, False):
        raise FailedAssertion(f"`{name}` is {value!r}, but must be True or False")
    return bool(value)
