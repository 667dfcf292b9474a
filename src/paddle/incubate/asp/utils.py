"""Making and checking `n:m` masks of NumPy arrays."""

from __future__ import annotations

import enum
import itertools
import math
from typing import Any

import numpy as np

from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument

_MOST_PATTERNS = 10**6
_SCORES_AT_ONCE = 2**22


class MaskAlgo(enum.Enum):
    """The functions that make a mask."""

    MASK_1D = "get_mask_1d"
    MASK_2D_GREEDY = "get_mask_2d_greedy"
    MASK_2D_BEST = "get_mask_2d_best"


class CheckMethod(enum.Enum):
    """The functions that check a mask."""

    CHECK_1D = "check_mask_1d"
    CHECK_2D = "check_mask_2d"

    @staticmethod
    def get_checking_method(mask_algo: MaskAlgo) -> CheckMethod:
        """The check that fits the masks of `mask_algo`."""
        return CheckMethod.CHECK_1D if MaskAlgo(mask_algo) is MaskAlgo.MASK_1D else CheckMethod.CHECK_2D


def calculate_density(x: Any) -> float:
    """The fraction of the elements that are not zero."""
    return float(np.mean(np.asarray(x) != 0))


def _blocks(mat: Array, height: int, n: int, m: int) -> Array:
    """The magnitudes of a matrix, padded with zeros and cut into `[blocks, height, m]`."""
    if not 0 < n <= m:
        raise InvalidArgument(f"needs 0 < n <= m, but got {n}:{m}", "asp")
    rows, columns = np.atleast_2d(mat).shape
    padded = np.pad(np.abs(np.atleast_2d(mat)), ((0, -rows % height), (0, -columns % m)))
    return padded.reshape(-1, height, padded.shape[1] // m, m).swapaxes(1, 2).reshape(-1, height, m)


def _joined(blocks: Array, mat: Array) -> Array:
    """The inverse of `_blocks`, in the shape and dtype of `mat`."""
    (rows, columns), (_, height, m) = np.atleast_2d(mat).shape, blocks.shape
    across = math.ceil(columns / m)
    padded = blocks.reshape(-1, across, height, m).swapaxes(1, 2).reshape(-1, across * m)
    return padded[:rows, :columns].reshape(mat.shape).astype(mat.dtype)


def check_mask_1d(mat: Array, n: int, m: int) -> bool:
    """Whether each run of `m` elements of a row has at least `n` zeros."""
    return bool(((_blocks(mat, 1, n, m) == 0).sum(2) >= n).all())


def check_mask_2d(mat: Array, n: int, m: int) -> bool:
    """`check_mask_1d` of both the rows and the columns."""
    return check_mask_1d(mat, n, m) and check_mask_1d(np.atleast_2d(mat).T, n, m)


def get_mask_1d(mat: Array, n: int, m: int) -> Array:
    """A mask that drops the `n` smallest of each run of `m` elements of a row."""
    ranks = _blocks(mat, 1, n, m).argsort(2, kind="stable").argsort(2)
    return _joined(ranks >= n, mat)


def get_mask_2d_greedy(mat: Array, n: int, m: int) -> Array:
    """A mask that keeps up to `n` elements in each row and column of each `m x m` block, largest first."""
    blocks = _blocks(mat, m, n, m)
    kept, each = np.zeros(blocks.shape, bool), np.arange(len(blocks))
    for place in blocks.reshape(-1, m * m).argsort(1, kind="stable").T[::-1]:
        row, column = np.divmod(place, m)
        kept[each, row, column] = (kept[each, row].sum(1) < n) & (kept[each, :, column].sum(1) < n)
    return _joined(kept, mat)


def get_mask_2d_best(mat: Array, n: int, m: int) -> Array:
    """Of all masks with `n` ones in each row and column of each block, the one that keeps most magnitude."""
    blocks = _blocks(mat, m, n, m).reshape(-1, m * m)
    if math.comb(m, n) ** m > _MOST_PATTERNS:
        raise InvalidArgument(f"{n}:{m} has too many patterns to try; use 'mask_2d_greedy'", "asp")
    rows = [[column in chosen for column in range(m)] for chosen in itertools.combinations(range(m), n)]
    patterns = np.array(list(itertools.product(rows, repeat=m)))
    patterns = patterns[(patterns.sum(1) == n).all(1)]
    weights = patterns.reshape(-1, m * m).T.astype(np.float64)
    parts = np.array_split(blocks, 1 + len(blocks) * len(patterns) // _SCORES_AT_ONCE)
    return _joined(patterns[np.concatenate([(part @ weights).argmax(1) for part in parts])], mat)


def _runs_last(tensor: Array) -> Array:
    """Moves the axis of the runs to the end, or back: of four axes it is the third, and else the last."""
    if not 1 <= tensor.ndim <= 4:
        raise InvalidArgument(f"needs 1 to 4 axes, but got shape {list(tensor.shape)}", "asp")
    return tensor.swapaxes(2, 3) if tensor.ndim == 4 else tensor


def create_mask(tensor: Any, func_name: MaskAlgo = MaskAlgo.MASK_1D, n: int = 2, m: int = 4) -> Array:
    """The `n:m` mask of an array, along the third of four axes, and else along the last."""
    make = dict(zip(MaskAlgo, (get_mask_1d, get_mask_2d_greedy, get_mask_2d_best)))[MaskAlgo(func_name)]
    array = _runs_last(np.asarray(tensor))
    return _runs_last(make(array.reshape(-1, array.shape[-1]), n, m).reshape(array.shape))


def check_sparsity(
    tensor: Any, func_name: CheckMethod = CheckMethod.CHECK_1D, n: int = 2, m: int = 4
) -> bool:
    """Whether an array is `n:m` sparse along the axis that `create_mask` takes."""
    check = check_mask_1d if CheckMethod(func_name) is CheckMethod.CHECK_1D else check_mask_2d
    array = _runs_last(np.asarray(tensor))
    return check(array.reshape(-1, array.shape[-1]), n, m)
