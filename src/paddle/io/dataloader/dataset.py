"""The two kinds of dataset, and ways to combine and split them."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any, Generic, TypeVar

from paddle.tensor.random import randperm
from paddlewheel.support.errors import FailedAssertion, InvalidArgument, InvalidType, OutOfRange
from paddlewheel.tensor.context import context
from paddlewheel.tensor.generator import Generator, default_generator
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "ChainDataset",
    "ComposeDataset",
    "ConcatDataset",
    "Dataset",
    "IterableDataset",
    "Subset",
    "TensorDataset",
    "random_split",
]

Sample = TypeVar("Sample")


class _NotIndexable(InvalidType, RuntimeError):
    """Also a RuntimeError, which Paddle's callers catch. `list` needs a TypeError from what has no length."""

    category = "InvalidType"


class _NoSuchSample(OutOfRange, ValueError):
    """Also a ValueError, which Paddle's callers catch. A `for` loop needs an IndexError to stop."""

    category = "OutOfRange"


class Dataset(Generic[Sample]):
    """Samples that are looked up by index. A subclass defines `__getitem__` and `__len__`."""

    def __getitem__(self, idx: int) -> Sample:
        raise NotImplementedError(f"{type(self).__name__} must define `__getitem__`")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define `__len__`")


class IterableDataset(Dataset[Sample]):
    """A stream of samples. A subclass defines `__iter__`, and can shard it with `get_worker_info`."""

    def __iter__(self) -> Iterator[Sample]:
        raise NotImplementedError(f"{type(self).__name__} must define `__iter__`")

    def __getitem__(self, idx: int) -> Sample:
        raise _NotIndexable(f"{type(self).__name__} is an IterableDataset, and cannot be indexed")

    def __len__(self) -> int:
        raise _NotIndexable(f"{type(self).__name__} is an IterableDataset, and has no length")


class TensorDataset(Dataset[tuple[Tensor, ...]]):
    """Sample `i` is a tuple of row `i` of each tensor."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        _require_one_length(tensors, "TensorDataset")
        self.tensors = tensors

    def __getitem__(self, index: int) -> tuple[Tensor, ...]:
        return tuple(tensor[index] for tensor in self.tensors)

    def __len__(self) -> int:
        return len(self.tensors[0])


class ComposeDataset(Dataset[tuple[Any, ...]]):
    """Sample `i` is a tuple of the fields of sample `i` of each dataset."""

    def __init__(self, datasets: list[Dataset[Any]]) -> None:
        self.datasets = _parts(datasets, "ComposeDataset", streams=False)
        _require_one_length(self.datasets, "ComposeDataset")

    def __getitem__(self, idx: int) -> tuple[Any, ...]:
        fields: list[Any] = []
        for dataset in self.datasets:
            sample = dataset[idx]
            fields += sample if isinstance(sample, list | tuple) else [sample]
        return tuple(fields)

    def __len__(self) -> int:
        return len(self.datasets[0])


class ChainDataset(IterableDataset[Any]):
    """Several streams, one after another."""

    def __init__(self, datasets: list[IterableDataset[Any]]) -> None:
        self.datasets = _parts(datasets, "ChainDataset", streams=True)

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self.datasets)


class ConcatDataset(Dataset[Any]):
    """Several indexed datasets, one after another."""

    def __init__(self, datasets: Iterable[Dataset[Any]]) -> None:
        self.datasets = _parts(datasets, "ConcatDataset", streams=False)
        self.cumulative_sizes = self.cumsum(self.datasets)

    @staticmethod
    def cumsum(sequence: Sequence[Any]) -> list[int]:
        """The running total of the parts' lengths."""
        return list(itertools.accumulate(map(len, sequence)))

    def __getitem__(self, idx: int) -> Any:
        if not -len(self) <= idx < len(self):
            raise _NoSuchSample(f"there is no sample {idx} among {len(self)}", "ConcatDataset")
        position = idx % len(self)
        part = bisect.bisect_right(self.cumulative_sizes, position)
        return self.datasets[part][position - (self.cumulative_sizes[part - 1] if part else 0)]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class Subset(Dataset[Sample]):
    """The samples of `dataset` at `indices`."""

    def __init__(self, dataset: Dataset[Sample], indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, idx: int) -> Sample:
        return self.dataset[self.indices[idx]]

    def __len__(self) -> int:
        return len(self.indices)


def random_split(
    dataset: Dataset[Sample], lengths: Sequence[float], generator: Generator | None = None
) -> list[Subset[Sample]]:
    """Disjoint random subsets. `lengths` are counts, or fractions that add up to 1."""
    total = len(dataset)
    counts = [math.floor(length) for length in lengths]
    if math.isclose(sum(lengths), 1):
        counts = [math.floor(total * fraction) for fraction in lengths]
        for spare in range(total - sum(counts)):
            counts[spare % len(counts)] += 1
    if sum(counts) != total or any(length < 0 for length in lengths):
        raise InvalidArgument(f"cannot split {total} samples into parts of {list(lengths)}", "random_split")
    order = permutation(total, generator)
    ends = itertools.accumulate(counts)
    return [Subset(dataset, order[end - count : end]) for count, end in zip(counts, ends)]


def permutation(count: int, generator: Generator | None = None) -> list[int]:
    """`range(count)` in an order that `paddle.seed` decides, also while a program is recorded."""
    if not isinstance(generator, Generator | None):
        raise InvalidType(
            f"`generator` must be what paddle.seed returns, but is a {type(generator).__name__}"
        )
    source = default_generator.drawing_from(generator) if generator else nullcontext()
    with context.using(recorder=None), source:
        return randperm(count).tolist()


def _parts(datasets: Iterable[Any], whole: str, streams: bool) -> list[Any]:
    parts = list(datasets)
    if not parts:
        raise FailedAssertion("needs at least one dataset", whole)
    for part in parts:
        if isinstance(part, IterableDataset) != streams:
            kind = "an IterableDataset" if streams else "an indexed dataset"
            raise FailedAssertion(f"each part must be {kind}, but one is a {type(part).__name__}", whole)
    return parts


def _require_one_length(parts: Sequence[Any], whole: str) -> None:
    lengths = [len(part) for part in parts]
    if len(set(lengths)) != 1:
        raise FailedAssertion(f"needs parts of one length, but got lengths {lengths}", whole)
