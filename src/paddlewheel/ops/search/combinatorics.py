"""The combinations of the elements of a vector."""

from __future__ import annotations

import itertools
import math

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Extent
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import primitive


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
