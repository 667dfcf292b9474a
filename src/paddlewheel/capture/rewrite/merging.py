"""One recorded value for a variable that two paths leave with different ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.capture.control_flow import common_type
from paddlewheel.capture.nests import describe, leaves, paired
from paddlewheel.capture.numbers import RecordedNumber, as_number, dtype_for, plain, python_type_of
from paddlewheel.capture.state.locations import ABSENT
from paddlewheel.capture.structure import is_same
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.support.errors import NeedsData, PaddleError
from paddlewheel.tensor.tensor import Tensor


class Conflict(NeedsData):
    """No recorded value can stand for both."""


class Slot(NamedTuple):
    """A leaf of a value that differs between paths, and so is a result of the branch or the loop."""

    dtype: DType
    dims: Dims
    """For a path that has no value at all."""
    is_number: bool

    def tensor(self, leaf: Any) -> Tensor:
        """What one path puts in it."""
        if leaf is ABSENT:
            return full(tuple(size if isinstance(size, int) else 0 for size in self.dims), 0, self.dtype)
        if _is_tensor(leaf):
            return as_type(leaf, self.dtype)
        return full((1,) * len(self.dims), plain(leaf, self.dtype), self.dtype)

    def value(self, result: Tensor) -> Any:
        """What the code finds in it."""
        return as_number(result) if self.is_number else result


def matched(name: str, first: Any, second: Any) -> Iterator[tuple[Any, Any, Slot | None]]:
    """The leaves of two values, in the order of the first that is set, with a slot for those that differ."""
    try:
        if first is ABSENT or second is ABSENT:
            pairs = [(name, ABSENT, x) for x in leaves(second)] if first is ABSENT else []
            pairs = pairs or [(name, x, ABSENT) for x in leaves(first) if x is not ABSENT]
        else:
            pairs = list(paired(first, second, "its values", "", place=name))
        for place, left, right in pairs:
            yield left, right, _slot(place, left, right)
    except NeedsData:
        raise
    except PaddleError as error:
        raise Conflict(f"a tensor decides what {name} is, so {error.args[0]}") from None


def _slot(place: str, first: Any, second: Any) -> Slot | None:
    present = [leaf for leaf in (first, second) if leaf is not ABSENT]
    if is_same(first, second) or (len(present) == 1 and not isinstance(present[0], Tensor)):
        return None
    if not all(isinstance(leaf, Tensor | int | float | np.number | np.bool_) for leaf in present):
        raise Conflict(
            f"a tensor decides what {place} is, so its values must be tensors, numbers or the same object, "
            f"but got {describe(first)} and {describe(second)}"
        )
    tensors = list(filter(_is_tensor, present))
    if not tensors:
        return Slot(dtype_for(*present), (), True)
    samples = [leaf if _is_tensor(leaf) else python_type_of(leaf)() for leaf in present]
    dtype, _ = common_type(samples[0], samples[-1], "its values", "")
    return Slot(dtype, tensors[0].dims, False)


def _is_tensor(leaf: Any) -> bool:
    return isinstance(leaf, Tensor) and not isinstance(leaf, RecordedNumber)
