"""Readers: functions without arguments that give an iterator of samples."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from paddlewheel.support.errors import InvalidArgument

Sample = TypeVar("Sample")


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
