"""Merging the values that two paths leave in one location, with a phi for each leaf that differs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.capture.classify import is_same
from paddlewheel.capture.control_flow import common_type
from paddlewheel.capture.numbers import RecordedNumber, as_number, dtype_for, number_to_tensor, python_type_of
from paddlewheel.capture.state.locations import ABSENT
from paddlewheel.capture.structure import describe, tree_leaves, tree_zip
from paddlewheel.capture.tracer import can_fall_back
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import NeedsData, PaddleError
from paddlewheel.tensor.tensor import Tensor


class MergeConflict(NeedsData):
    """No recorded value can stand for the values of both paths."""


class Phi(NamedTuple):
    """A leaf that differs between paths, and so becomes a result of the branch or is carried by the loop."""

    dtype: DType
    dims: Dims
    """The shape of the zeros that a path gives if it leaves the variable unset."""
    is_number: bool

    def tensor(self, leaf: Any) -> Tensor:
        """The tensor that a path gives for its `leaf`."""
        if leaf is ABSENT:
            return full(tuple(size if isinstance(size, int) else 0 for size in self.dims), 0, self.dtype)
        if _is_tensor(leaf):
            return as_type(reshape_to(leaf, (1,)) if self.dims and not leaf.ndim else leaf, self.dtype)
        return full((1,) * len(self.dims), number_to_tensor(leaf, self.dtype), self.dtype)

    def value(self, result: Tensor) -> Any:
        """What the code after the merge sees for the region's `result`."""
        return as_number(result) if self.is_number else result


def merge_leaves(name: str, first: Any, second: Any) -> Iterator[tuple[Any, Any, Phi | None]]:
    """The pairs of leaves of two values, each with a phi, or with None if it needs none.

    They come in the order of the first value that is set.
    """
    try:
        if first is ABSENT or second is ABSENT:
            pairs = [(name, ABSENT, x) for x in tree_leaves(second)] if first is ABSENT else []
            pairs = pairs or [(name, x, ABSENT) for x in tree_leaves(first) if x is not ABSENT]
        else:
            pairs = list(tree_zip(first, second, "its values", "", path=name))
        for path, left, right in pairs:
            yield left, right, _phi(path, left, right)
    except NeedsData:
        raise
    except PaddleError as error:
        raise MergeConflict(f"a tensor decides what {name} is, so {error.args[0]}") from None


def _phi(path: str, first: Any, second: Any) -> Phi | None:
    present = [leaf for leaf in (first, second) if leaf is not ABSENT]
    if is_same(first, second) or (len(present) == 1 and not isinstance(present[0], Tensor)):
        return None
    if not all(isinstance(leaf, Tensor | int | float | np.number | np.bool_) for leaf in present):
        raise MergeConflict(
            f"a tensor decides what {path} is, so its values must be tensors, numbers or the same object, "
            f"but got {describe(first)} and {describe(second)}"
        )
    tensors = list(filter(_is_tensor, present))
    if not tensors:
        return Phi(dtype_for(*present), (), True)
    has_both_scalar_forms = sorted((x.dims for x in tensors), key=len) == [(), (1,)]
    if has_both_scalar_forms and tensors[0].dtype is tensors[1].dtype and not can_fall_back():
        # Released toolkits date from when a scalar had shape [1].
        present = tensors = [x for x in tensors if x.ndim]
    samples = [leaf if _is_tensor(leaf) else python_type_of(leaf)() for leaf in present]
    dtype, _ = common_type(samples[0], samples[-1], "its values", "")
    return Phi(dtype, tensors[0].dims, False)


def _is_tensor(leaf: Any) -> bool:
    return isinstance(leaf, Tensor) and not isinstance(leaf, RecordedNumber)
