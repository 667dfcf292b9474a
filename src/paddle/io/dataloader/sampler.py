"""Orders in which to draw samples. As in Paddle, most shuffle with NumPy's global generator."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, Generic, TypeVar

import numpy as np

from paddle.io.dataloader.checks import as_count
from paddle.io.dataloader.dataset import permutation
from paddlewheel.support.errors import FailedAssertion, InvalidArgument, InvalidType

__all__ = ["RandomSampler", "Sampler", "SequenceSampler", "SubsetRandomSampler", "WeightedRandomSampler"]

Index = TypeVar("Index")


class Sampler(Generic[Index]):
    """A source of indices. A subclass defines `__iter__`, and `__len__` if it can."""

    def __init__(self, data_source: Sized | None = None) -> None:
        self.data_source: Any = data_source

    def __iter__(self) -> Iterator[Index]:
        raise NotImplementedError(f"{type(self).__name__} must define `__iter__`")


class SequenceSampler(Sampler[int]):
    """Every index, in order."""

    def __init__(self, data_source: Sized) -> None:
        super().__init__(data_source)

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """`num_samples` random indices, by default as many as there are. A `generator` supplies them instead."""

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Iterable[int] | None = None,
    ) -> None:
        super().__init__(data_source)
        if not isinstance(replacement, bool):
            raise InvalidType(f"`replacement` is {replacement!r}, but must be True or False", "RandomSampler")
        self.replacement, self.generator = replacement, generator
        self._num_samples = None if num_samples is None else as_count(num_samples, "num_samples")
        if not replacement and self.num_samples > len(data_source):
            raise InvalidArgument(
                f"cannot draw {num_samples} of {len(data_source)} samples without replacement",
                "RandomSampler",
            )

    @property
    def num_samples(self) -> int:
        return self._num_samples or len(self.data_source)

    def __iter__(self) -> Iterator[int]:
        if self.generator is not None:
            return itertools.islice(self.generator, self.num_samples)
        return iter(np.random.choice(len(self.data_source), self.num_samples, self.replacement).tolist())

    def __len__(self) -> int:
        return self.num_samples


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` indices, drawn in proportion to `weights`. A matrix gives that many for each row."""

    def __init__(self, weights: Any, num_samples: int, replacement: bool = True) -> None:
        if not isinstance(replacement, bool):
            raise InvalidArgument(f"`replacement` is {replacement!r}, but must be True or False")
        self.weights, self.replacement = weights, replacement
        self.num_samples = as_count(num_samples, "num_samples")

    def __iter__(self) -> Iterator[int]:
        rows = self._rows()
        if not (np.isfinite(rows) & (rows >= 0)).all():
            raise FailedAssertion("`weights` must be finite and not negative", "WeightedRandomSampler")
        needed = 1 if self.replacement else self.num_samples
        if (np.count_nonzero(rows, axis=1) < needed).any():
            raise FailedAssertion(f"at least {needed} of `weights` must be positive", "WeightedRandomSampler")
        draws = [
            np.random.choice(len(row), self.num_samples, self.replacement, row / row.sum()) for row in rows
        ]
        return iter(np.ravel(draws).tolist())

    def __len__(self) -> int:
        return self.num_samples * len(self._rows())

    def _rows(self) -> Any:
        rows = np.atleast_2d(np.asarray(self.weights, np.float64))
        if rows.ndim > 2:
            raise FailedAssertion(
                f"`weights` has {rows.ndim} axes, but may have two", "WeightedRandomSampler"
            )
        return rows


class SubsetRandomSampler(Sampler[int]):
    """Each of `indices` once, in an order that `paddle.seed` decides."""

    def __init__(self, indices: Sequence[int]) -> None:
        if len(indices) == 0:
            raise InvalidArgument("`indices` is empty", "SubsetRandomSampler")
        self.indices = indices

    def __iter__(self) -> Iterator[int]:
        return (self.indices[position] for position in permutation(len(self)))

    def __len__(self) -> int:
        return len(self.indices)
