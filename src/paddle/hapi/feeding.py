"""The data that a Model takes, brought to one form."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

import paddle
from paddle import io
from paddle._arguments import as_list
from paddle.nn import Layer
from paddlewheel.support.errors import FailedAssertion
from paddlewheel.tensor.tape import to_device
from paddlewheel.tensor.tensor import Tensor, device_of


def as_tensors(fields: Any, network: Layer) -> list[Any]:
    """Arrays, numbers and lists as tensors on the network's device. Anything else, such as text, is kept."""
    convertible = np.ndarray | np.generic | int | float | list
    found = [paddle.to_tensor(x) if isinstance(x, convertible) else x for x in as_list(fields)]
    device = device_of_network(network)
    return [to_device(x, device) if device and isinstance(x, Tensor) else x for x in found]


def device_of_network(network: Layer) -> str | None:
    """Where its first parameter is, or else its first buffer. None if it has neither."""
    state = itertools.chain(network.named_parameters(), network.named_buffers())
    return next((device_of(tensor) for _, tensor in state), None)


def as_loader(
    data: Any,
    batch_size: int,
    num_workers: int,
    shuffle: bool = False,
    drop_last: bool = False,
    is_shared_out: bool = False,
) -> Iterable[Any]:
    """A loader for a Dataset, sharded over the ranks if `is_shared_out`.

    Other iterables hold batches already.
    """
    if not isinstance(data, io.Dataset):
        if not isinstance(data, Iterable):
            raise FailedAssertion(f"the data must be a Dataset or a DataLoader, but got {data!r}", "Model")
        return data
    if is_shared_out and not isinstance(data, io.IterableDataset):
        sampler = io.DistributedBatchSampler(data, batch_size, shuffle=shuffle, drop_last=drop_last)
        return io.DataLoader(data, batch_sampler=sampler, num_workers=num_workers)
    return io.DataLoader(data, batch_size=batch_size, drop_last=drop_last, num_workers=num_workers)


def length_of(loader: Any, limit: int | None = None) -> int | None:
    """How many batches a pass of at most `limit` has; None for a stream, which cannot tell."""
    try:
        return len(loader) if limit is None else min(len(loader), limit)
    except TypeError:
        return None
