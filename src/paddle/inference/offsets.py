"""Between the sequence offsets that handles hold and the lengths that a model takes and gives as tensors."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

import numpy as np

from paddlewheel.formats.builder import LENGTHS
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor, wrap


def without_lengths(names: Sequence[str]) -> list[str]:
    """The inputs or outputs that the user knows of."""
    return [name for name in names if not name.endswith(LENGTHS)]


def model_inputs(names: Sequence[str], given: Mapping[str, tuple[Tensor, Sequence[int]]]) -> list[Tensor]:
    """A tensor for each of `names`, from each input's tensor and offsets. No offsets are one sequence."""
    tensors = {}
    for name, (tensor, offsets) in given.items():
        tensors[name] = tensor
        if name + LENGTHS in names:
            rows = tensor._data.shape[0] if tensor.ndim else 1
            if offsets and offsets[-1] != rows:
                raise InvalidArgument(f"input {name!r} has {rows} rows, but its offsets end at {offsets[-1]}")
            tensors[name + LENGTHS] = wrap(np.diff(np.array(offsets or [0, rows])).astype(np.int32))
        elif offsets:
            raise InvalidArgument(f"input {name!r} has offsets, but the model declares no sequences in it")
    return [tensors[name] for name in names]


def user_outputs(names: Sequence[str], results: Sequence[Tensor]) -> Iterator[tuple[str, Tensor, list[int]]]:
    """Each output's name, tensor and offsets. Offsets that ops have outdated are dropped."""
    by_name = dict(zip(names, results))
    for name, tensor in zip(without_lengths(names), results):
        offsets = []
        if (lengths := by_name.get(name + LENGTHS)) is not None:
            offsets = list(accumulate(np.asarray(lengths._data).tolist(), initial=0))
        # Sequences that are all empty come with one row of -1.
        yield name, tensor, offsets if offsets and offsets[-1] in (0, *tensor.dims[:1]) else []
