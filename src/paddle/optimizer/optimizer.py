"""What all optimizers have in common: parameter groups, the learning rate, and applying gradients."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from paddle.base.program import (
    Program,
    default_main_program,
    for_training_only,
    is_building_program,
    program_guard,
)
from paddle.optimizer.learning_rate import RateTensor
from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.state import Accumulator, ParameterState, as_state_dict, create_state, restore
from paddle.regularizer import L1Decay, WeightDecayRegularizer
from paddlewheel.core.autocast import without_autocast
from paddlewheel.core.autodiff import clear_gradient, gradient_of
from paddlewheel.core.context import context
from paddlewheel.core.dtypes import DType, default_float
from paddlewheel.core.errors import InvalidArgument, InvalidType, PreconditionNotMet
from paddlewheel.core.tensor import Tensor, wrap
from paddlewheel.ops.optimizers import Rule, optimizer_step

__all__ = ["Optimizer"]

Group: TypeAlias = dict[str, Any]
Parameters: TypeAlias = Iterable[Tensor] | Iterable[Group] | None
Decay: TypeAlias = float | WeightDecayRegularizer | None
Pairs: TypeAlias = list[tuple[Tensor, Tensor]]

_SCHEDULER = "LR_Scheduler"


class Optimizer:
    """The base of all optimizers.

    `parameters` are tensors, or groups: dicts with "params" and settings that replace the optimizer's. A
    group's "learning_rate" is a factor on the optimizer's. A number as `weight_decay` means L2Decay.
    """

    _options: Mapping[str, Any] = {}
    """A subclass's own settings that groups may replace."""
    _multi_precision = False

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        if parameters is None and not is_building_program():
            raise InvalidArgument("`parameters` must be given, except in static mode", type(self).__name__)
        self._name = name
        self._defaults: Group = {"weight_decay": weight_decay, "grad_clip": grad_clip, **self._options}
        self._param_groups = [self._defaults | group for group in _groups(parameters)]
        self._parameter_list = [parameter for group in self._param_groups for parameter in group["params"]]
        for group in (self._defaults, *self._param_groups):
            self._check(group)
        self._states: dict[Tensor, ParameterState] = {}
        is_double = DType.FLOAT64 in (default_float(), *(x.dtype.real for x in self._parameter_list))
        self._rate = RateTensor(DType.FLOAT64 if is_double else DType.FLOAT32)
        self._learning_rate: float | LRScheduler = 0.0
        if isinstance(learning_rate, LRScheduler):
            self.set_lr_scheduler(learning_rate)
        else:
            self.set_lr(learning_rate)

    def _check(self, group: Group) -> None:
        """Refuse settings that make no sense."""
        for key, is_valid, needed in (
            (
                "weight_decay",
                isinstance(group["weight_decay"], Real | WeightDecayRegularizer | None),
                "a decay",
            ),
            (
                "grad_clip",
                group["grad_clip"] is None or callable(group["grad_clip"]),
                "one of nn.ClipGradBy*",
            ),
            ("learning_rate", isinstance(group.get("learning_rate", 1), Real), "a number"),
        ):
            if not is_valid:
                raise InvalidType(f"`{key}` must be {needed}, but got {group[key]!r}", type(self).__name__)
        if "lr" in group:
            raise InvalidArgument(
                "a group's factor on the rate is 'learning_rate', not 'lr'", type(self).__name__
            )

    def _require_not_negative(self, group: Group, *keys: str) -> None:
        for key in keys:
            if group[key] is None or not group[key] >= 0:
                raise InvalidArgument(f"`{key}` is {group[key]}, but must be at least 0", type(self).__name__)

    def _rule(self, group: Group) -> Rule:
        """How the parameters of `group` are updated."""
        raise NotImplementedError(f"{type(self).__name__} must define `step`")

    def _accumulators(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        """The state that the rule takes."""
        return []

    def _adapt(self, rule: Rule, parameter: Tensor, group: Group) -> tuple[Rule, float]:
        """A group's rule and factor on the rate, as they hold for one parameter."""
        regularizer = getattr(parameter, "regularizer", None)
        if regularizer is not None:
            rule = replace(rule, **penalties(regularizer))
        return rule, rate_factor(parameter, group)

    def get_lr(self) -> float:
        """The present learning rate."""
        rate = self._learning_rate
        return rate if isinstance(rate, float) else rate()

    def set_lr(self, value: float) -> None:
        """Change a constant learning rate, also in programs that were recorded already."""
        if isinstance(self._learning_rate, LRScheduler):
            raise PreconditionNotMet("the learning rate follows an LRScheduler", "set_lr")
        if not isinstance(value, Real):
            raise InvalidType(f"a learning rate must be a number, but got {value!r}", type(self).__name__)
        self._learning_rate = float(value)
        self._rate.set(self._learning_rate)

    def set_lr_scheduler(self, scheduler: LRScheduler) -> None:
        """Take the learning rate from `scheduler` from now on."""
        if not isinstance(scheduler, LRScheduler):
            raise InvalidType(f"needs an LRScheduler, but got {type(scheduler).__name__}", "set_lr_scheduler")
        if isinstance(former := self._learning_rate, LRScheduler):
            former._followers = tuple(rate for rate in former._followers if rate is not self._rate)
        self._learning_rate = scheduler
        scheduler._followers += (self._rate,)
        self._rate.set(scheduler())

    def step(self) -> None:
        """Update the parameters from their gradients."""
        if is_building_program():
            raise PreconditionNotMet("in static mode, `minimize` records the step", "Optimizer.step")
        for group in self._param_groups:
            self._update(group, with_gradients(group["params"]))

    @without_autocast
    def _update(self, group: Group, pairs: Pairs) -> None:
        self._rate.set(self.get_lr())
        common, rate, states = _interned(self._rule(group)), self._rate.tensor, self._states
        was_enabled, context.grad_enabled = context.grad_enabled, False
        try:
            for parameter, grad in pairs if group["grad_clip"] is None else group["grad_clip"](pairs):
                rule, factor = self._adapt(common, parameter, group)
                master, state = states.get(parameter) or self._create_state(parameter, group)
                optimizer_step(rule, parameter, grad, rate, _as_operand(factor), master, *state)
        finally:
            context.grad_enabled = was_enabled

    def _create_state(self, parameter: Tensor, group: Group) -> ParameterState:
        prefix = f"{self._name}_" if self._name else ""
        accumulators = [a._replace(name=prefix + a.name) for a in self._accumulators(parameter, group)]
        has_master = self._multi_precision and parameter.dtype.is_narrow
        state = self._states[parameter] = create_state(parameter, accumulators, has_master)
        return state

    def _group_by_parameter(self) -> dict[Tensor, Group]:
        groups = dict.fromkeys(self._states, self._defaults)
        return groups | {parameter: group for group in self._param_groups for parameter in group["params"]}

    def clear_grad(self, set_to_zero: bool = True) -> None:
        """Set the parameters' gradients to zero, or to None."""
        for parameter in self._parameter_list:
            clear_gradient(parameter, set_to_zero)

    clear_gradients = clear_grad

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Set the parameters' gradients to None, or to zero."""
        self.clear_grad(not set_to_none)

    def backward(
        self,
        loss: Tensor,
        startup_program: Program | None = None,
        parameters: Any = None,
        no_grad_set: Any = None,
        callbacks: Any = None,
    ) -> Pairs:
        """The first half of `minimize`: pair the parameters with their gradients."""
        if not isinstance(loss, Tensor):
            raise InvalidType(f"`loss` must be a Tensor, but got {type(loss).__name__}", "minimize")
        if is_building_program():
            from paddle.static import append_backward  # eager programs need not load static mode

            chosen = parameters or self._parameter_list or None
            return append_backward(loss, chosen, no_grad_set, callbacks)
        excluded = {x if isinstance(x, str) else x.name for x in no_grad_set or ()}
        pairs = with_gradients(parameters or self._parameter_list)
        return [(parameter, grad) for parameter, grad in pairs if parameter.name not in excluded]

    def apply_gradients(self, params_grads: Iterable[tuple[Tensor, Any]]) -> list[Any]:
        """The second half of `minimize`: clip the gradients, add weight decay, and update."""
        group_of = self._group_by_parameter()
        batches: dict[int, tuple[Group, Pairs]] = {}
        for parameter, grad in params_grads:
            if grad is not None and not parameter.stop_gradient:
                group = group_of.get(parameter, self._defaults)
                batches.setdefault(id(group), (group, []))[1].append((parameter, grad))
        if is_building_program():
            self._rate.tensor.persistable = True  # it is saved with the program
        with for_training_only():
            for group, pairs in batches.values():
                self._update(group, pairs)
        return []

    def minimize(
        self,
        loss: Tensor,
        startup_program: Program | None = None,
        parameters: Any = None,
        no_grad_set: Any = None,
    ) -> tuple[list[Any], Pairs]:
        """In static mode, record the backward pass and a step. Otherwise, step after `loss.backward()`."""
        with program_guard(default_main_program(), startup_program):
            pairs = self.backward(loss, startup_program, parameters, no_grad_set)
            return self.apply_gradients(pairs), pairs

    def state_dict(self) -> dict[str, Any]:
        """The accumulators by name, the master weights, and the scheduler's state."""
        state = as_state_dict(self._states)
        if isinstance(self._learning_rate, LRScheduler):
            state[_SCHEDULER] = self._learning_rate.state_dict()
        return state

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resume from a copy of `state_dict`. A state that does not fit is refused, and changes nothing."""
        scheduler = self._learning_rate if isinstance(self._learning_rate, LRScheduler) else None
        if scheduler is not None and _SCHEDULER not in state_dict:
            raise InvalidArgument(f"the state has no {_SCHEDULER!r} for the scheduler", "set_state_dict")
        groups = self._group_by_parameter()
        with ExitStack() as undo:
            if scheduler is not None:
                undo.callback(scheduler.set_state_dict, scheduler.state_dict())
                scheduler.set_state_dict(state_dict[_SCHEDULER])
            restore(
                {key: value for key, value in state_dict.items() if key != _SCHEDULER},
                groups,
                lambda parameter: (
                    self._states.get(parameter) or self._create_state(parameter, groups[parameter])
                ),
                lambda parameter: self._accumulators(parameter, groups[parameter]),
            )
            undo.pop_all()

    load_state_dict = set_state_dict


def penalties(decay: Decay) -> dict[str, float]:
    """A weight decay as the fields of a Rule."""
    coeff = decay._coeff if isinstance(decay, WeightDecayRegularizer) else float(decay or 0)
    return {"l1": coeff, "l2": 0.0} if isinstance(decay, L1Decay) else {"l1": 0.0, "l2": coeff}


def _groups(parameters: Any) -> list[Group]:
    if isinstance(parameters, Tensor | Mapping):
        raise InvalidType(
            f"`parameters` must be a list, but got one {type(parameters).__name__}", "Optimizer"
        )
    entries = [] if parameters is None else list(parameters)
    is_grouped = bool(entries) and all(isinstance(entry, Mapping) and "params" in entry for entry in entries)
    groups, seen = [], set[Tensor]()
    for group in entries if is_grouped else [{"params": entries}]:
        members = [group["params"]] if isinstance(group["params"], Tensor) else list(group["params"])
        for member in members:
            if not isinstance(member, Tensor):
                raise InvalidType(
                    f"needs Tensors, or dicts with 'params', but got {type(member).__name__}", "Optimizer"
                )
        if not seen.isdisjoint(members):
            raise InvalidArgument("a parameter is in more than one group", "Optimizer")
        seen.update(members)
        groups.append({**group, "params": list(dict.fromkeys(members))})  # a tied weight is stepped once
    return groups


def with_gradients(parameters: Iterable[Tensor]) -> Pairs:
    return [(x, grad) for x in parameters if x._tracked and (grad := gradient_of(x)) is not None]


def rate_factor(parameter: Tensor, group: Group) -> float:
    if "learning_rate" in group:
        return group["learning_rate"]
    settings = getattr(parameter, "optimize_attr", None)
    return settings["learning_rate"] if settings else 1.0


@lru_cache
def _interned(rule: Any) -> Rule:
    """The first of equal rules, which dispatch then knows by identity."""
    return rule


@lru_cache(maxsize=1024)
def _as_operand(factor: float) -> Tensor | None:
    """A tensor, so that parameters with different factors share their compiled step."""
    return None if factor == 1 else wrap(np.array(factor, np.float64))
