"""Readers: functions without arguments that give an iterator of samples."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from typing import TypeVar

from paddlewheel.support.errors import InvalidArgument

Sample = TypeVar("Sample")
Mapped = TypeVar("Mapped")


def batch(
    reader: Callable[[], Iterable[Sample]], batch_size: int, drop_last: bool = False
) -> Callable[[], Iterator[list[Sample]]]:
    """A reader of lists of `batch_size` samples. The last list may be shorter, unless it is dropped."""
    size = int(batch_size)
    if size <= 0:
        raise InvalidArgument(f"`batch_size` is {batch_size}, but must be positive", "batch")

    def batches() -> Iterator[list[Sample]]:
        samples = iter(reader())
        while len(group := list(islice(samples, size))) >= (size if drop_last else 1):
            yield group

    return batches


def buffered(reader: Callable[[], Iterable[Sample]], size: int) -> Callable[[], Iterator[Sample]]:
    """A reader of the same samples, which a thread reads up to `size` ahead."""

    def read_ahead() -> Iterator[Sample]:
        from concurrent.futures import ThreadPoolExecutor  # slow to import

        samples, thread = iter(reader()), ThreadPoolExecutor(1)
        requests = (thread.submit(list, islice(samples, 1)) for _ in count())
        try:
            pending = deque(islice(requests, max(size, 1)))
            while found := pending.popleft().result():
                pending.append(next(requests))
                yield from found
        finally:
            thread.shutdown(wait=False, cancel_futures=True)

    return read_ahead


def xmap_readers(
    mapper: Callable[[Sample], Mapped],
    reader: Callable[[], Iterable[Sample]],
    process_num: int,
    buffer_size: int,
    order: bool = False,
) -> Callable[[], Iterator[Mapped]]:
    """A reader of `mapper`'s results, which `process_num` threads compute up to `buffer_size` samples ahead.

    They come in order, whatever `order` says.
    """

    def mapped() -> Iterator[Mapped]:
        from concurrent.futures import Future, ThreadPoolExecutor  # slow to import

        pending: deque[Future[Mapped]] = deque()
        with ThreadPoolExecutor(process_num) as threads:
            for sample in reader():
                pending.append(threads.submit(mapper, sample))
                if len(pending) > buffer_size:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    return mapped
