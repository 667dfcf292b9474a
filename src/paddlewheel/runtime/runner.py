"""The form in which the runtime passes around whatever runs a block."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.ir.symbolic import deferred
from paddlewheel.tensor.tensor import Tensor

Runner: TypeAlias = Callable[[Sequence[Tensor]], list[Any]]
"""From a block's arguments to the arrays of its results."""


def with_updates(runner: Runner, updated: Sequence[int]) -> Runner:
    """Copy the last results into the arguments at `updated`. A compiled plan does that by itself."""
    return deferred(partial, _run_and_copy, runner, updated) if updated else runner


def _run_and_copy(runner: Runner, updated: Sequence[int], tensors: Sequence[Tensor]) -> list[Any]:
    results = runner(tensors)
    for index in reversed(updated):
        np.copyto(tensors[index]._data, results.pop())
    return results
