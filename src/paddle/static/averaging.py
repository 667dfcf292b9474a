"""Running averages of a program's parameters."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from paddle.base.mode import default_main_program, for_training_only, is_building_program
from paddle.base.scope import store, stored_array
from paddle.static.building import create_global_var
from paddle.utils import unique_name
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.support.errors import InvalidArgument, PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor

__all__ = ["ExponentialMovingAverage"]

_CALLER = "ExponentialMovingAverage"


class ExponentialMovingAverage:
    """Averages the parameters that the default main program has so far, corrected for starting at zero.

    With `thres_steps`, a value that counts steps, the decay is at most `(1 + steps) / (10 + steps)`.
    """

    def __init__(
        self, decay: float = 0.999, thres_steps: Tensor | None = None, name: str | None = None
    ) -> None:
        if not is_building_program():
            raise PreconditionNotMet("needs static mode", _CALLER)
        if not 0 <= decay < 1:
            raise InvalidArgument(f"`decay` is {decay}, but must be at least 0 and below 1", _CALLER)
        self._decay, self._thres_steps = decay, thres_steps

        def variable(stem: str, like: Tensor | None) -> Tensor:
            dtype = DType.FLOAT64 if like is None else like.dtype.wide
            label = unique_name.generate(f"{name or ''}{stem}_ema")
            return create_global_var(() if like is None else like.shape, 0, dtype, name=label)

        parameters = [x for x in default_main_program().all_parameters() if x.do_model_average]
        self._averages = {x: variable(x.name, x) for x in parameters}
        self._weight = variable("weight", None)
        """The same running average of the constant 1. Dividing by it corrects the bias towards zero."""
        self._originals: dict[Tensor, Array] = {}

    def update(self) -> None:
        """Record one step of the averages. Call it after `minimize`."""
        with for_training_only(), context.using(grad_enabled=False, autocast=None):
            for parameter, average in (*self._averages.items(), (full((), 1, DType.FLOAT64), self._weight)):
                decay = self._decay_in(average.dtype)
                write(average, decay * average + (1 - decay) * as_type(parameter, average.dtype))

    def _decay_in(self, dtype: DType) -> Tensor:
        if self._thres_steps is None:
            return full((), self._decay, dtype)
        steps = as_type(self._thres_steps.reshape([]), dtype)
        return ((1 + steps) / (10 + steps)).clip(max=self._decay)

    @contextmanager
    def apply(self, executor: object, need_restore: bool = True) -> Iterator[None]:
        """Put the averages in place of the parameters in the global scope, for a `with` block."""
        weight = stored_array(self._weight)
        if not weight:
            raise PreconditionNotMet("no run has updated the averages yet", _CALLER)
        self._originals = {x: np.array(stored_array(x)) for x in self._averages}
        for parameter, average in self._averages.items():
            store(parameter, np.asarray(stored_array(average) / weight, parameter.dtype.numpy))
        try:
            yield
        finally:
            if need_restore:
                self.restore(executor)

    def restore(self, executor: object) -> None:
        """Put back the parameters that the last `apply` replaced."""
        for parameter, array in self._originals.items():
            store(parameter, array)
        self._originals = {}
