"""The form in which the runtime passes around whatever runs a block."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.tensor.tensor import Tensor

Runner: TypeAlias = Callable[[Sequence[Tensor]], list[Any]]
"""From a block's arguments to the arrays of its results."""


def with_updates(runner: Runner, updated: Sequence[int]) -> Runner:
    """Copy the last results into the arguments at `updated`. A compiled plan does that by itself."""

    def run(tensors: Sequence[Tensor]) -> list[Any]:
        results = runner(tensors)
        for index in reversed(updated):
            np.copyto(tensors[index]._data, results.pop())
        return results

    return run if updated else runner
