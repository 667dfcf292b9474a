"""The DataLoader."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any

from paddle.device import PlaceLike, as_place
from paddle.io.dataloader.batch_sampler import BatchSampler
from paddle.io.dataloader.checks import as_count
from paddle.io.dataloader.collate import map_fields
from paddle.io.dataloader.dataset import Dataset, IterableDataset
from paddle.io.dataloader.fetcher import Fetcher, Signal
from paddle.io.dataloader.pool import WorkerPool
from paddle.io.dataloader.sampler import RandomSampler
from paddle.io.dataloader.transport import HAS_SHARED_MEMORY
from paddle.io.dataloader.worker import Job, draw_seed
from paddlewheel.support import probes
from paddlewheel.support.errors import FailedAssertion, InvalidArgument, InvalidType, Unimplemented
from paddlewheel.support.probes import Event
from paddlewheel.tensor.tensor import Tensor


class _NoLength(InvalidType, ValueError):
    """Also a ValueError, which Paddle's callers catch. `list` needs a TypeError from what has no length."""

    category = "InvalidType"


class DataLoader:
    """The batches of a dataset, as tensors. Each iteration is one epoch.

    With `num_workers`, that many processes each keep `prefetch_factor` batches under way. With
    `batch_size=None`, each sample is a batch already. With `feed_list` and `return_list=False`, a batch comes
    as a feed for `Executor.run`. `use_buffer_reader` and `reader_buffer_size` are hints without effect.
    """

    def __init__(
        self,
        dataset: Dataset[Any],
        feed_list: Sequence[Tensor] | None = None,
        places: PlaceLike | Sequence[PlaceLike] = None,
        return_list: bool = True,
        batch_sampler: Iterable[Sequence[int]] | None = None,
        batch_size: int | None = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        collate_fn: Callable[[Any], Any] | None = None,
        num_workers: int = 0,
        use_buffer_reader: bool = True,
        reader_buffer_size: int = 2,
        prefetch_factor: int = 2,
        use_shared_memory: bool = True,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        persistent_workers: bool = False,
    ) -> None:
        self.dataset, self.feed_list, self.return_list = dataset, feed_list, return_list
        self.collate_fn, self.worker_init_fn = collate_fn, worker_init_fn
        self.use_buffer_reader, self.reader_buffer_size = use_buffer_reader, reader_buffer_size
        self.shuffle, self.drop_last, self.timeout = shuffle, drop_last, timeout
        self.num_workers = as_count(num_workers, "num_workers", least=0)
        self.prefetch_factor = as_count(prefetch_factor, "prefetch_factor")
        self.use_shared_memory = use_shared_memory and num_workers > 0 and HAS_SHARED_MEMORY
        self.persistent_workers = persistent_workers
        self._idle_pool: WorkerPool | None = None
        listed: Any = places if isinstance(places, list | tuple) else [places]
        self.places = [as_place(place) for place in listed]
        if feed_list and len(self.places) > 1:
            raise Unimplemented("a program runs on one place, but `places` has several", "DataLoader")
        if timeout < 0:
            raise FailedAssertion(f"`timeout` is {timeout}, but must not be negative", "DataLoader")

        if isinstance(dataset, IterableDataset) and (shuffle or batch_sampler is not None):
            raise InvalidArgument("an IterableDataset has no indices for `shuffle` or `batch_sampler`")
        if batch_sampler is not None and (batch_size not in (1, None) or shuffle or drop_last):
            raise FailedAssertion("`batch_sampler` cannot go with `batch_size`, `shuffle` or `drop_last`")
        self.batch_sampler: Any = batch_sampler
        self.batch_size = None
        if batch_sampler is None and batch_size is not None:
            self.batch_size = as_count(batch_size, "batch_size")
            if not isinstance(dataset, IterableDataset):
                self.batch_sampler = BatchSampler(dataset, None, shuffle, batch_size, drop_last)
        self.auto_collate_batch = batch_sampler is not None or batch_size is not None

    def __len__(self) -> int:
        if isinstance(self.dataset, IterableDataset):
            raise _NoLength("the number of batches of an IterableDataset is not known", "DataLoader")
        return len(self.batch_sampler if self.auto_collate_batch else self.dataset)

    def __iter__(self) -> Epoch:
        batches = self._from_workers() if self.num_workers else self._from_this_process()
        next(batches)  # shuffle and start prefetching now, not at the first batch
        return Epoch(self, batches)

    def __call__(self) -> Epoch:
        return self.__iter__()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_idle_pool": None}

    def _requests(self) -> Iterator[Any]:
        if isinstance(self.dataset, IterableDataset):
            return itertools.repeat(Signal.NEXT)
        if self.auto_collate_batch:
            return map(list, self.batch_sampler)
        return iter(RandomSampler(self.dataset) if self.shuffle else range(len(self.dataset)))

    def _fetcher(self) -> Fetcher:
        return Fetcher(
            self.dataset, self.collate_fn, self.auto_collate_batch, self.batch_size or 1, self.drop_last
        )

    def _from_this_process(self) -> Generator[Any, None, None]:
        fetcher, requests = self._fetcher(), self._requests()
        yield None
        for request in requests:
            if (batch := fetcher.fetch(request)) is Signal.EXHAUSTED:
                return
            yield batch

    def _from_workers(self) -> Generator[Any, None, None]:
        # An epoch has its pool to itself, so that epochs may overlap.
        pool, self._idle_pool = self._idle_pool or self._start_workers(), None
        is_reusable = False
        try:
            pool.begin(self._requests(), self.prefetch_factor)
            yield None
            yield from pool.batches()
            is_reusable = True
        except GeneratorExit:
            is_reusable = True
        finally:
            if is_reusable and self.persistent_workers:
                self._idle_pool = pool
            else:
                pool.close()

    def _start_workers(self) -> WorkerPool:
        job = Job(self._fetcher(), self.num_workers, draw_seed(), self.worker_init_fn, self.use_shared_memory)
        return WorkerPool(job, self.timeout)


class Epoch:
    """One pass over a loader. It ends at its first error, and dropping it releases its workers."""

    def __init__(self, loader: DataLoader, batches: Iterator[Any]) -> None:
        self._loader, self._batches = loader, batches

    def __iter__(self) -> Epoch:
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Any:
        if (probe := probes.active) and probe.wants(Event.BATCH):
            return probe.observe(Event.BATCH, "Dataloader", Epoch.__next__, self)
        batch, inputs = next(self._batches), self._loader.feed_list
        return batch if self._loader.return_list or not inputs else [_as_feed(batch, inputs)]

    next = __next__


def _as_feed(batch: Any, inputs: Sequence[Tensor]) -> dict[str, Tensor]:
    tensors: list[Tensor] = []
    map_fields(batch, lambda field: tensors.append(field) if isinstance(field, Tensor) else None)
    if len(tensors) != len(inputs):
        raise InvalidArgument(f"a batch has {len(tensors)} tensors, but `feed_list` has {len(inputs)}")
    return {variable.name: tensor for variable, tensor in zip(inputs, tensors)}
