"""Scaling the loss up before the backward pass, and the gradients down again after it."""

from __future__ import annotations

import enum
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from paddle._arguments import require_tensors
from paddle.base.mode import default_main_program, for_training_only, is_building_program, program_guard
from paddle.base.scope import store
from paddle.optimizer.groups import Pairs, members_of, with_gradients
from paddle.optimizer.optimizer import Optimizer
from paddle.utils import unique_name
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_wide
from paddlewheel.ops.distributed.collectives import all_reduce
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.optim.loss_scaling import Schedule, check_finite_and_unscale, next_loss_scaling
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.recording.recorder import Recorder
from paddlewheel.support.errors import InvalidArgument, PreconditionNotMet
from paddlewheel.tensor.autocast import without_autocast
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.row_sparse import as_dense, as_sparse_as_known, merge_duplicates, with_rows_of
from paddlewheel.tensor.tape import snapshot
from paddlewheel.tensor.tensor import Tensor, wrap

__all__ = ["AmpScaler", "GradScaler", "OptimizerState"]


class OptimizerState(enum.Enum):
    """How far an optimizer has got since the last `update`."""

    INIT = 0
    UNSCALED = 1
    STEPPED = 2


class GradScaler:
    """Multiplies the loss, so that small gradients survive float16, and skips the steps that overflow.

    The scale grows by `incr_ratio` after `incr_every_n_steps` good steps in a row, and shrinks by
    `decr_ratio` after `decr_every_n_nan_or_inf` bad ones. Without `enable`, it only passes calls on.
    """

    def __init__(
        self,
        enable: bool = True,
        init_loss_scaling: float = 65536.0,
        incr_ratio: float = 2.0,
        decr_ratio: float = 0.5,
        incr_every_n_steps: int = 2000,
        decr_every_n_nan_or_inf: int = 1,
        use_dynamic_loss_scaling: bool = True,
    ) -> None:
        self._enable, self._use_dynamic_loss_scaling = enable, use_dynamic_loss_scaling
        schedule = Schedule(incr_ratio, decr_ratio, incr_every_n_steps, decr_every_n_nan_or_inf)
        self._schedule = _checked(schedule) if enable else schedule
        self._scale = _state_variable("loss_scaling", DType.FLOAT32)
        self._good_steps = _state_variable("num_good_steps", DType.INT32)
        self._bad_steps = _state_variable("num_bad_steps", DType.INT32)
        self.set_init_loss_scaling(init_loss_scaling if enable else 1.0)
        self._progress: dict[Optimizer, OptimizerState] = {}
        self._overflows: dict[Optimizer, Tensor] = {}
        self._cache_founf_inf: bool | None = None
        """Whether the latest step was skipped.

        Training frameworks read it, so Paddle's misspelling is kept.
        """

    @without_autocast
    def scale(self, var: Tensor) -> Tensor:
        """`var` times the scale. A narrow loss comes back as float32, where the product fits."""
        require_tensors("GradScaler.scale", var=var)
        return as_wide(var) * reshape_to(self._scale, ()) if self._enable else var

    def unscale_(self, optimizer: Optimizer) -> None:
        """Divide the gradients by the scale, to clip or read them before `step`. Once for each step."""
        self._unscale(optimizer)

    def _unscale(self, optimizer: Optimizer) -> None:
        if not self._enable:
            return
        if optimizer in self._progress:
            done = "step" if self._progress[optimizer] is OptimizerState.STEPPED else "unscale_"
            raise PreconditionNotMet(f"{done}() has already been called since the last update()", "unscale_")
        if is_building_program():
            raise PreconditionNotMet("in static mode, `minimize` records the step", "GradScaler")
        pairs = with_gradients(dict.fromkeys(members_of(optimizer._param_groups)))
        with context.using(grad_enabled=False):
            gradients, overflowed = _unscaled([grad for _, grad in pairs], self._scale)
        for ring_id in getattr(optimizer, "_ring_ids", ()):  # users' own optimizers need not derive from ours
            overflowed = all_reduce(overflowed, ring_id)
        for (parameter, _), gradient in zip(pairs, gradients):
            parameter._grad = gradient
        self._progress[optimizer], self._overflows[optimizer] = OptimizerState.UNSCALED, overflowed

    def step(self, optimizer: Optimizer) -> None:
        """Unscale the gradients if that is still to do, and step unless one of them is not finite."""
        if self._may_step(optimizer):
            optimizer.step()
        if not self._use_dynamic_loss_scaling:  # `update` is optional then
            self._progress.pop(optimizer, None)

    def _may_step(self, optimizer: Optimizer) -> bool:
        if not self._enable:
            return True
        if self._progress.get(optimizer) is OptimizerState.STEPPED:
            raise PreconditionNotMet("step() has already been called since the last update()", "step")
        if optimizer not in self._progress:
            self._unscale(optimizer)
        self._progress[optimizer] = OptimizerState.STEPPED
        self._cache_founf_inf = bool(self._overflows[optimizer])
        return not self._cache_founf_inf

    @property
    def _found_inf(self) -> Tensor:
        """Whether a gradient has overflowed since the last `update`."""
        return reduce(or_, self._overflows.values()) if self._overflows else wrap(np.zeros(1, bool))

    def update(self) -> None:
        """Adapt the scale, once all optimizers have stepped. An overflow in any of them counts."""
        if self._overflows:
            self._update()
        self._progress.clear()
        self._overflows.clear()

    def _update(self) -> None:
        self._adapt(self._found_inf)

    def _adapt(self, overflowed: Tensor) -> None:
        if self._use_dynamic_loss_scaling:
            state = self._scale, self._good_steps, self._bad_steps
            for variable, value in zip(state, next_loss_scaling(overflowed, *state, self._schedule)):
                write(variable, value)

    def minimize(self, optimizer: Optimizer, *args: Any, **kwargs: Any) -> tuple[list[Any], Pairs]:
        """`step` and `update`, with the arguments of `optimizer.minimize`; static mode records both."""
        if self._enable and is_building_program():
            return self._record_step(optimizer, *args, **kwargs)
        result = optimizer.minimize(*args, **kwargs) if self._may_step(optimizer) else ([], [])
        self.update()
        return result

    @without_autocast
    def _record_step(
        self, optimizer: Optimizer, loss: Tensor, startup_program: Any = None, *args: Any, **kwargs: Any
    ) -> tuple[list[Any], Pairs]:
        with program_guard(default_main_program(), startup_program), for_training_only():
            return self._record_update(optimizer, optimizer.backward(loss, startup_program, *args, **kwargs))

    def _record_update(self, optimizer: Optimizer, pairs: Pairs) -> tuple[list[Any], Pairs]:
        """Record a step with scaled gradients, and the scale's update. Returns the unscaled gradients too."""
        with for_training_only(), context.using(grad_enabled=False, autocast=None):
            scaled = [with_rows_of(g, as_wide(g)) for g in (as_sparse_as_known(g) for _, g in pairs)]
            gradients, overflowed = _unscaled(scaled, self._scale)
            pairs = [(parameter, as_dense(g)) for (parameter, _), g in zip(pairs, gradients)]
            with _undone_if(overflowed, default_main_program().recorder):
                operations = optimizer.apply_gradients(pairs)
            self._adapt(overflowed)
        return operations, pairs

    def is_enable(self) -> bool:
        """Whether the loss is scaled at all."""
        return self._enable

    def is_use_dynamic_loss_scaling(self) -> bool:
        """Whether `update` adapts the scale."""
        return self._use_dynamic_loss_scaling

    def get_init_loss_scaling(self) -> float:
        """The scale that was last set or loaded. `state_dict` has the present one."""
        return self._init_loss_scaling

    def set_init_loss_scaling(self, new_init_loss_scaling: float) -> None:
        """Go on from this scale."""
        if not 0 < new_init_loss_scaling < math.inf:
            raise InvalidArgument(f"the scale must be positive, but is {new_init_loss_scaling}", "GradScaler")
        self._init_loss_scaling = new_init_loss_scaling
        _fill(self._scale, new_init_loss_scaling)

    def get_incr_ratio(self) -> float:
        """The factor by which the scale grows."""
        return self._schedule.incr_ratio

    def set_incr_ratio(self, new_incr_ratio: float) -> None:
        """Set the factor by which the scale grows, which must be above 1."""
        self._reschedule(incr_ratio=new_incr_ratio)

    def get_decr_ratio(self) -> float:
        """The factor by which the scale shrinks."""
        return self._schedule.decr_ratio

    def set_decr_ratio(self, new_decr_ratio: float) -> None:
        """Set the factor by which the scale shrinks, which must be between 0 and 1."""
        self._reschedule(decr_ratio=new_decr_ratio)

    def get_incr_every_n_steps(self) -> int:
        """After how many good steps in a row the scale grows."""
        return self._schedule.incr_every_n_steps

    def set_incr_every_n_steps(self, new_incr_every_n_steps: int) -> None:
        """Set after how many good steps in a row the scale grows."""
        self._reschedule(incr_every_n_steps=new_incr_every_n_steps)

    def get_decr_every_n_nan_or_inf(self) -> int:
        """After how many bad steps in a row the scale shrinks."""
        return self._schedule.decr_every_n_nan_or_inf

    def set_decr_every_n_nan_or_inf(self, new_decr_every_n_nan_or_inf: int) -> None:
        """Set after how many bad steps in a row the scale shrinks."""
        self._reschedule(decr_every_n_nan_or_inf=new_decr_every_n_nan_or_inf)

    def _reschedule(self, **changes: Any) -> None:
        self._schedule = _checked(self._schedule._replace(**changes))

    def state_dict(self) -> dict[str, Any]:
        """The scale, the settings and the counts of recent steps; empty if the scaler is disabled."""
        if not self._enable:
            return {}
        with context.using(recorder=None):  # read the data, even while a program is being recorded
            scale, good, bad = self._scale.numpy(), self._good_steps.item(), self._bad_steps.item()
        return {
            "scale": scale,
            **self._schedule._asdict(),
            "incr_count": good,
            "decr_count": bad,
            "use_dynamic_loss_scaling": self._use_dynamic_loss_scaling,
        }

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resume from `state_dict`, unless it is empty. One that does not fit is refused whole."""
        if not self._enable or not state_dict:  # on the CPU, Paddle's scaler saves an empty state
            return
        if missing := [key for key in self.state_dict() if key not in state_dict]:
            raise PreconditionNotMet(f"the state has no {missing}", "load_state_dict")
        state = {key: np.asarray(state_dict[key]).item() for key in self.state_dict()}
        schedule = _checked(Schedule(*(state[key] for key in Schedule._fields)))
        self.set_init_loss_scaling(state["scale"])
        self._schedule, self._use_dynamic_loss_scaling = schedule, state["use_dynamic_loss_scaling"]
        _fill(self._good_steps, state["incr_count"])
        _fill(self._bad_steps, state["decr_count"])


class AmpScaler(GradScaler):
    """`GradScaler` under its older name, which starts from a smaller scale and grows it sooner."""

    def __init__(
        self,
        enable: bool = True,
        init_loss_scaling: float = 32768.0,
        incr_ratio: float = 2.0,
        decr_ratio: float = 0.5,
        incr_every_n_steps: int = 1000,
        decr_every_n_nan_or_inf: int = 1,
        use_dynamic_loss_scaling: bool = True,
    ) -> None:
        schedule = incr_ratio, decr_ratio, incr_every_n_steps, decr_every_n_nan_or_inf
        super().__init__(enable, init_loss_scaling, *schedule, use_dynamic_loss_scaling)


def _unscaled(gradients: list[Tensor], scale: Tensor) -> tuple[list[Tensor], Tensor]:
    """Duplicate rows are added up first, since their sum may be what overflows."""
    quotients, overflowed = check_finite_and_unscale([*map(merge_duplicates, gradients)], scale)
    return [*map(with_rows_of, gradients, quotients)], overflowed


def _checked(schedule: Schedule) -> Schedule:
    grow, shrink, *periods = schedule
    if not (grow > 1 > shrink > 0 and min(periods) >= 1):
        raise InvalidArgument(
            f"needs incr_ratio > 1 > decr_ratio > 0 and periods of at least 1, but got {schedule._asdict()}",
            "GradScaler",
        )
    return schedule


def _state_variable(stem: str, dtype: DType) -> Tensor:
    """A variable that holds its own data, so that one scaler serves eager steps and any program."""
    variable = wrap(np.zeros(1, dtype.numpy))
    variable.name, variable.persistable = unique_name.generate(stem), True
    return variable


def _fill(variable: Tensor, value: float) -> None:
    store(variable, np.full(1, value, variable.dtype.numpy))


@contextmanager
def _undone_if(condition: Tensor, recorder: Recorder) -> Iterator[None]:
    """In runs where `condition` holds, the variables that are written inside keep their values."""
    before = {key: snapshot(capture.current) for key, capture in recorder.captures.items()}
    yield
    condition = reshape_to(condition, ())
    for key, capture in list(recorder.captures.items()):
        former = before.get(key, capture.initial)
        if capture.current._data is not former._data:
            write(capture.outer, where(condition, former, capture.current))
