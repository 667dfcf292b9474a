"""Repeating a whole tensor (`tile`), or each entry of an axis (`repeat_interleave`)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Dims, Extent, below, differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.indexing.indices import as_index
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.rules import require_rank, with_size
from paddlewheel.ops.shape.manipulation import existing_axis, unsqueeze
from paddlewheel.ops.shape.views import broadcast_to, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


def _check_total(total: Extent, output_size: int) -> None:
    if output_size >= 0 and differ(total, output_size):
        raise InvalidArgument(f"`output_size` is {output_size}, but the repeats add up to {total}")


@composite()
def repeat_interleave(x: Tensor, repeats: Extent, axis: int, output_size: int = -1) -> Tensor:
    axis = existing_axis(x, axis)
    if below(repeats, 0):
        raise InvalidArgument(f"`repeats` is {repeats}, but must not be negative")
    _check_total(x.dims[axis] * repeats, output_size)
    single = unsqueeze(x, (axis + 1,))
    repeated = broadcast_to(single, with_size(single.dims, axis + 1, repeats))
    return reshape_to(repeated, with_size(x.dims, axis, x.dims[axis] * repeats))


@primitive(internal=True)
def repeated_positions(repeats: Tensor, output_size: int) -> TensorType:
    """Each index `i`, `repeats[i]` times."""
    require_rank(repeats, 1, "repeats")
    return TensorType((UNKNOWN if output_size < 0 else output_size,), DType.INT64)


def _run_numbers(lengths: Array, total: int) -> Array:
    return np.arange(len(lengths), dtype=np.int64).repeat(lengths)


@repeated_positions.kernel
def _(repeats: Array, output_size: int, run_numbers: Callable[..., Array] = _run_numbers) -> Array:
    if (repeats < 0).any():
        raise InvalidArgument(f"`repeats` holds {int(repeats.min())}, but must not be negative")
    total = int(repeats.sum())
    _check_total(total, output_size)
    return run_numbers(repeats, total)


@composite()
def repeat_interleave_with_tensor_index(
    x: Tensor, repeats: Tensor, axis: int, output_size: int = -1
) -> Tensor:
    axis = existing_axis(x, axis)
    each = broadcast_to(as_index(repeats, "repeats"), (x.dims[axis],))
    return take(x, [repeated_positions(each, output_size)], axis)


@composite()
def tile(x: Tensor, repeat_times: Dims = ()) -> Tensor:
    if any(below(count, 0) for count in repeat_times):
        raise InvalidArgument(f"`repeat_times` is {list(repeat_times)}, but must not be negative")
    rank = max(x.ndim, len(repeat_times))
    counts, sizes = ((1,) * (rank - len(dims)) + dims for dims in (repeat_times, x.dims))
    once: Dims = ()
    often: Dims = ()
    for count, size in zip(counts, sizes):
        once += (size,) if count == 1 else (1, size)
        often += (size,) if count == 1 else (count, size)
    repeated = broadcast_to(reshape_to(x, once), often)
    return reshape_to(repeated, tuple(count * size for count, size in zip(counts, sizes)))
