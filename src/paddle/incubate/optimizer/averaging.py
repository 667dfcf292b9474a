"""Optimizers that follow another one, and average the weights that it gives."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from paddle.base.mode import default_main_program, for_training_only, is_building_program, program_guard
from paddle.base.scope import store, stored_array
from paddle.optimizer.groups import Group, Pairs, Parameters, members_of
from paddle.optimizer.optimizer import Optimizer
from paddle.optimizer.state import Accumulator, per_element
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.optim.optimizers import Rule, optimizer_step
from paddlewheel.ops.optim.weight_averaging import AveragingRule, LookAheadRule
from paddlewheel.support import probes
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.support.probes import Event
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor, read, wrap

__all__ = ["LookAhead", "ModelAverage"]

_INNER = "inner_optimizer"


class _Follower(Optimizer):
    """An optimizer whose rule reads only the weights, and no gradient, learning rate or regularizer."""

    _couples_parameters = True

    def _master_of(self, parameter: Tensor) -> Tensor | None:
        return None

    def _clip_and_update(self, batch: Pairs | Group, index: int) -> list[Any]:
        rule = self._step_rule()
        with context.using(grad_enabled=False, autocast=None), for_training_only():
            for parameter, _ in batch["params"] if isinstance(batch, dict) else batch:
                state, master = self._state_operands(parameter)[1:], self._master_of(parameter)
                optimizer_step(rule, parameter, parameter, parameter, None, master, *state)
        return []


def _counts(*names: str) -> list[Accumulator]:
    return [Accumulator(name, (1,), DType.INT64) for name in names]


class LookAhead(_Follower):
    """Every `k` steps of `inner_optimizer`, keeps the fraction `alpha` of their change (Zhang et al., 2019).

    The learning rate is the inner optimizer's, and the state dict includes its state.
    """

    def __init__(
        self, inner_optimizer: Optimizer, alpha: float = 0.5, k: int = 5, name: str | None = None
    ) -> None:
        if not isinstance(inner_optimizer, Optimizer):
            raise InvalidType(f"needs an Optimizer, but got {inner_optimizer!r}", "LookAhead")
        if not (0 <= alpha <= 1 and isinstance(k, int) and k > 0):
            raise InvalidArgument(
                f"needs `alpha` in [0, 1] and a positive integer `k`, but got {alpha} and {k}", "LookAhead"
            )
        super().__init__(0.0, members_of(inner_optimizer._param_groups), name=name)
        self.inner_optimizer, self.alpha, self.k = inner_optimizer, alpha, k
        for method in ("get_lr", "set_lr", "set_lr_scheduler"):
            setattr(self, method, getattr(inner_optimizer, method))

    def _step_rule(self) -> Rule:
        return LookAheadRule(float(self.alpha), self.k)

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        return per_element(parameter, "slow") + _counts("lookahead_step")

    def _master_of(self, parameter: Tensor) -> Tensor | None:
        return self.inner_optimizer._masters.get(parameter)

    def step(self) -> None:
        if (probe := probes.active) and probe.wants(Event.OPTIMIZER_STEP):
            return probe.observe(Event.OPTIMIZER_STEP, type(self).__name__, LookAhead.step, self)
        self.inner_optimizer.step()
        super().step()

    def apply_gradients(self, params_grads: Iterable[tuple[Tensor, Any]]) -> list[Any]:
        pairs = list(params_grads)
        return self.inner_optimizer.apply_gradients(pairs) + super().apply_gradients(pairs)

    def minimize(
        self, loss: Tensor, startup_program: Any = None, parameters: Any = None, no_grad_set: Any = None
    ) -> tuple[list[Any], Pairs]:
        operations, pairs = self.inner_optimizer.minimize(loss, startup_program, parameters, no_grad_set)
        with program_guard(default_main_program(), startup_program):
            return operations + super().apply_gradients(pairs), pairs

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {_INNER: self.inner_optimizer.state_dict()}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        if _INNER not in state_dict:
            # A state of Paddle's has only the slow weights. They are not loaded, since in Paddle too the
            # first step of a new optimizer overwrites them.
            return super().set_state_dict({})
        self.inner_optimizer.set_state_dict(state_dict[_INNER])
        super().set_state_dict({key: value for key, value in state_dict.items() if key != _INNER})

    load_state_dict = set_state_dict


class ModelAverage(_Follower):
    """Sums the weights at each `step`, so that `apply` can put their recent mean in their place.

    The mean is over the open window and the one before it. A window closes at the share
    `average_window_rate` of all steps so far, within the two limits. In static mode, creating this
    optimizer records its step.
    """

    def __init__(
        self,
        average_window_rate: float,
        parameters: Parameters = None,
        min_average_window: int = 10000,
        max_average_window: int = 10000,
        name: str | None = None,
    ) -> None:
        if min_average_window > max_average_window:
            raise InvalidArgument("`min_average_window` must not exceed `max_average_window`", "ModelAverage")
        super().__init__(0.0, parameters, name=name)
        self._window = AveragingRule(float(average_window_rate), min_average_window, max_average_window)
        self._set_aside: dict[Tensor, Array] = {}
        if is_building_program():
            self._accumulate(members_of(self._param_groups) or default_main_program().all_parameters())

    def _step_rule(self) -> Rule:
        return self._window

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        counts = _counts("num_accumulates", "old_num_accumulates", "num_updates")
        return per_element(parameter, "sum_1", "sum_2", "sum_3") + counts

    def _accumulate(self, parameters: Iterable[Tensor]) -> None:
        self.apply_gradients((x, x) for x in parameters if getattr(x, "do_model_average", True) is not False)

    def step(self) -> None:
        """Add the present weights to the sums."""
        if (probe := probes.active) and probe.wants(Event.OPTIMIZER_STEP):
            return probe.observe(Event.OPTIMIZER_STEP, type(self).__name__, ModelAverage.step, self)
        self._accumulate(members_of(self._param_groups))

    def minimize(
        self, loss: Tensor, startup_program: Any = None, parameters: Any = None, no_grad_set: Any = None
    ) -> Any:
        """The same as `step`, and nothing in static mode, where the step is recorded already.

        `loss` is not used.
        """
        if not is_building_program():
            self.step()

    @contextmanager
    def apply(self, executor: Any = None, need_restore: bool = True) -> Iterator[None]:
        """A context in which the weights are their means.

        Without `need_restore`, they stay so until `restore`.
        """
        for parameter in self._stateful_parameters():
            state = self._tensors_of(parameter)
            with context.using(recorder=None):
                recent, earlier, closed, length, closed_length, _ = (wrap(stored_array(x)) for x in state)
                if count := (length + closed_length).item():
                    self._set_aside.setdefault(parameter, stored_array(parameter).copy())
                    store(parameter, read(as_type((recent + earlier + closed) / count, parameter.dtype)))
        try:
            yield
        finally:
            if need_restore:
                self.restore()

    def restore(self, executor: Any = None) -> None:
        """Put back the weights that `apply` replaced."""
        while self._set_aside:
            store(*self._set_aside.popitem())
