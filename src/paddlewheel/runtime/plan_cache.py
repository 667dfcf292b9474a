"""The plans of one block, by the signature of the tensors that each was made for."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter

from paddlewheel.runtime.runner import Runner
from paddlewheel.runtime.specialization import Specializer
from paddlewheel.tensor.devices import current_device, placement
from paddlewheel.tensor.tensor import Tensor

MAX_PLANS = 64
"""For one block. A full cache is emptied."""

_STRIDES = attrgetter("_data.strides")
_SIGNATURE = attrgetter("_data.shape", "_data.strides", "_data.dtype", "_data.device")


class PlanCache:
    """The key covers the arguments at `varying`, or all. With `is_typed`, only their strides can differ."""

    def __init__(self, specializer: Specializer, varying: Sequence[int] | None, is_typed: bool) -> None:
        self._build, self._interpreted = specializer.runner_for, specializer.interpreted
        self._varying = varying
        self._signature = _STRIDES if is_typed else _SIGNATURE
        self._plans: dict[object, Runner] = {}

    def lookup(self, tensors: Sequence[Tensor]) -> Runner:
        """The plan for these tensors, which is built on a miss."""
        if self._interpreted and placement.gpu is None:  # a small block needs no key
            return self._interpreted
        keyed = tensors if self._varying is None else [tensors[index] for index in self._varying]
        key = tuple(map(self._signature, keyed)) or current_device()
        plan = self._plans.get(key)
        if plan is None:
            if len(self._plans) >= MAX_PLANS:
                self._plans.clear()
            plan = self._plans[key] = self._build(tensors)
        return plan
