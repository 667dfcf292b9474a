"""The combinations of the elements of a vector."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Extent
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.creation.constants import iota
from paddlewheel.ops.indexing.gather import as_index, checked_index, index_list
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.shape.manipulation import stack
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


@primitive(internal=True, array_kernel=np.isin, widens=True)
def isin(x: Tensor, test_x: Tensor) -> TensorType:
    return TensorType(x.dims, DType.BOOL)


def _combination_count(size: int, r: int, with_replacement: bool) -> int:
    return math.comb(size + r - 1 if with_replacement else size, r)


@primitive(internal=True)
def combination_indices(size: Extent, r: int, with_replacement: bool) -> TensorType:
    """One row for each way to choose `r` of `size` positions, in lexical order."""
    if r < 1:
        raise InvalidArgument(f"`r` is {r}, but must be positive")
    count = _combination_count(size, r, with_replacement) if isinstance(size, int) else UNKNOWN
    return TensorType((count, r), DType.INT64)


@combination_indices.kernel
def _(size: int, r: int, with_replacement: bool) -> Array:
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    return np.fromiter(
        choose(range(size), r), (np.int64, (r,)), _combination_count(size, r, with_replacement)
    )


@composite()
def multiplex(inputs: Sequence[Tensor], index: Tensor) -> Tensor:
    """Row `i` of the result is row `i` of `inputs[index[i]]`."""
    candidates = stack(inputs)
    if candidates.ndim < 3 or index.ndim != 2:
        raise InvalidArgument(
            f"needs inputs of at least 2 axes and an index of shape [n, 1], but got shapes "
            f"{list(candidates.dims[1:])} and {list(index.dims)}"
        )
    chosen = checked_index(as_index(index_list(index)), len(inputs))
    return take(candidates, [chosen, iota(index.dims[0])], 0)
