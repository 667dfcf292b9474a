"""What all optimizers have in common: parameter groups, the learning rate, and applying gradients."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from numbers import Real
from typing import TYPE_CHECKING, Any

from paddle.base.mode import default_main_program, is_building_program, program_guard
from paddle.base.program import Program
from paddle.optimizer.groups import (
    Decay,
    Group,
    Pairs,
    Parameters,
    as_clip,
    as_entries,
    as_members,
    as_regularizer,
    is_grouped,
    members_of,
    with_gradients,
)
from paddle.optimizer.learning_rate import RateTensor
from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.update import Update, main_block
from paddlewheel.ir.dtypes import DType, default_float
from paddlewheel.ops.casting import as_type
from paddlewheel.support import probes
from paddlewheel.support.errors import InvalidArgument, InvalidType, PreconditionNotMet
from paddlewheel.support.probes import Event
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tape import clear_gradient
from paddlewheel.tensor.tensor import Tensor

if TYPE_CHECKING:
    from paddle.distributed.checkpoint.sharded_weight import ShardedStateDict

__all__ = ["Optimizer"]

_SCHEDULER = "LR_Scheduler"


class Optimizer(Update):
    """The base of all optimizers.

    `parameters` are tensors, or groups: dicts with "params" and settings that replace the optimizer's. A
    group's "learning_rate" is a factor on the optimizer's. A number as `weight_decay` means L2Decay.
    """

    _ring_ids: tuple[int, ...] = ()
    """The groups of ranks that hold the rest of the model, and so must skip a step if this rank does."""
    _needs_whole_parameters = False
    """It cannot update a range of a parameter, as its rule reads a norm or its state has more axes."""
    _couples_parameters = False
    """A step is not one update for each parameter, and so cannot be divided among ranks."""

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
        super().__init__(name)
        self.regularization, self._grad_clip = as_regularizer(weight_decay), as_clip(grad_clip)
        self._default_dict = {"weight_decay": self.regularization, "grad_clip": grad_clip}
        self._default_dict |= {
            setting.lstrip("_"): getattr(self, setting) for setting in self._group_settings
        }
        self._check_settings()
        self._parameter_list = self._param_groups = as_entries(parameters)
        if is_grouped(self._parameter_list):
            self._param_groups = []
            for group in self._parameter_list:
                self._add_param_group(dict(group))
        dtypes = [default_float(), *(x.dtype.real for x in members_of(self._param_groups))]
        self._dtype = dtypes[min(1, len(dtypes) - 1)]
        self._rate_tensor = RateTensor(DType.FLOAT64 if DType.FLOAT64 in dtypes else DType.FLOAT32)
        self._learning_rate = 0.0
        if isinstance(learning_rate, LRScheduler):
            Optimizer.set_lr_scheduler(self, learning_rate)
        else:
            Optimizer.set_lr(self, learning_rate)

    def _check_settings(self) -> None:
        """Refuse settings that make no sense."""

    def _require_not_negative(self, **settings: Any) -> None:
        for key, value in settings.items():
            if value is None or not value >= 0:
                raise InvalidArgument(f"`{key}` is {value}, but must be at least 0", type(self).__name__)

    def _add_param_group(self, param_group: Group) -> None:
        """Add a group. As in Paddle, its rate factor and decay overwrite those of its parameters."""
        group, caller = param_group, type(self).__name__
        group["params"] = as_members(group["params"])
        if not set(members_of(self._param_groups)).isdisjoint(group["params"]):
            raise InvalidArgument("a parameter is in more than one group", caller)
        if not isinstance(factor := group.get("learning_rate", 1.0), Real):
            raise InvalidType(f"`learning_rate` must be a number, but got {factor!r}", caller)
        if "lr" in group:
            warnings.warn("a group's 'lr' has no effect; its factor is 'learning_rate'", stacklevel=4)
        as_clip(group.setdefault("grad_clip", self._grad_clip))
        self._assign_decay(group)
        self._adopt_settings(group)
        self._check_settings()
        self._adopt_settings({})
        for parameter in group["params"]:
            vars(parameter).setdefault("optimize_attr", {})["learning_rate"] = factor
        self._param_groups.append(group)

    def _assign_decay(self, group: Group) -> None:
        regularizer = as_regularizer(group.setdefault("weight_decay", self.regularization))
        for parameter in group["params"]:
            vars(parameter)["regularizer"] = regularizer

    def get_lr(self) -> float:
        """The present learning rate."""
        rate = self._learning_rate
        return rate() if callable(rate) else rate

    def set_lr(self, value: float) -> None:
        """Change a constant learning rate, also in programs that were recorded already."""
        if isinstance(self._learning_rate, LRScheduler):
            raise PreconditionNotMet("the learning rate follows an LRScheduler", "set_lr")
        if not isinstance(value, Real):
            raise InvalidType(f"a learning rate must be a number, but got {value!r}", type(self).__name__)
        self._learning_rate = float(value)
        self._rate_tensor.set(self._learning_rate)

    def set_lr_scheduler(self, scheduler: LRScheduler) -> None:
        """Take the learning rate from `scheduler` from now on."""
        if not isinstance(scheduler, LRScheduler):
            raise InvalidType(f"needs an LRScheduler, but got {type(scheduler).__name__}", "set_lr_scheduler")
        if isinstance(former := self._learning_rate, LRScheduler):
            former._followers = tuple(rate for rate in former._followers if rate is not self._rate_tensor)
        self._learning_rate = scheduler
        scheduler._followers += (self._rate_tensor,)
        self._rate_tensor.set(scheduler())

    def step(self) -> None:
        """Update the parameters from their gradients."""
        if (probe := probes.active) and probe.wants(Event.OPTIMIZER_STEP):
            return probe.observe(Event.OPTIMIZER_STEP, type(self).__name__, Optimizer.step, self)
        if is_building_program():
            raise PreconditionNotMet("in static mode, `minimize` records the step", "Optimizer.step")
        entries = self._param_groups
        if is_grouped(entries):
            batches: Iterable[Any] = (
                group | {"params": with_gradients(group["params"])} for group in entries
            )
        else:
            batches = [with_gradients(entries)]
        for index, batch in enumerate(batches):
            self._apply_optimize(loss=None, startup_program=None, params_grads=batch, param_group_idx=index)

    def _by_group(self, params_grads: Iterable[tuple[Tensor, Any]]) -> Iterator[tuple[int, Any]]:
        """Each group's index and its pairs. Parameters in no group form one with the optimizer's settings."""
        pairs = [(x, grad) for x, grad in params_grads if grad is not None and not x.stop_gradient]
        if not is_grouped(self._param_groups):
            yield 0, pairs
            return
        groups = [*self._param_groups, {"params": [], "grad_clip": self._grad_clip}]
        numbers = {parameter: index for index, group in enumerate(groups) for parameter in group["params"]}
        batches: dict[int, Pairs] = {}
        for pair in pairs:
            batches.setdefault(numbers.get(pair[0], len(groups) - 1), []).append(pair)
        yield from ((index, groups[index] | {"params": batch}) for index, batch in batches.items())

    def _create_state(self, parameters: Iterable[Tensor]) -> None:
        """Create the accumulators of `parameters` ahead of the first step, for frozen ones too."""
        chosen = dict.fromkeys(parameters)
        if not is_grouped(self._param_groups):
            self._create_accumulators(main_block(), list(chosen))
            return
        for group in self._param_groups:
            members = [parameter for parameter in group["params"] if parameter in chosen]
            self._create_accumulators(main_block(), group | {"params": members})

    def _move_state(
        self, source: Tensor, target: Tensor, convert: Callable[[Tensor], Tensor] = lambda x: x
    ) -> None:
        """Give `target` a new state, with the values of that of `source`, which is dropped."""
        former = self._tensors_of(source)
        held, self._accumulators_holder = self._accumulators_holder, {}
        self._drop_state(source)
        self._create_state([target])
        self._accumulators_holder = held
        for new, old in zip(self._tensors_of(target), former):
            write(new, as_type(convert(old), new.dtype))

    def clear_grad(self, set_to_zero: bool = True) -> None:
        """Set the parameters' gradients to zero, or to None."""
        for parameter in members_of(self._param_groups):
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

            chosen = members_of(list(parameters or self._param_groups)) or None
            return append_backward(loss, chosen, no_grad_set, callbacks)
        excluded = {x if isinstance(x, str) else x.name for x in no_grad_set or ()}
        pairs = with_gradients(members_of(list(parameters or self._param_groups)))
        return [(parameter, grad) for parameter, grad in pairs if parameter.name not in excluded]

    def apply_gradients(self, params_grads: Iterable[tuple[Tensor, Any]]) -> list[Any]:
        """The second half of `minimize`: clip the gradients, add weight decay, and update."""
        for index, batch in self._by_group(params_grads):
            self._clip_and_update(batch, index)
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
            for index, batch in self._by_group(pairs):
                group = {"param_group_idx": index} if index else {}
                self._apply_optimize(loss, startup_program=startup_program, params_grads=batch, **group)
            return [], pairs

    def state_dict(self) -> dict[str, Any]:
        """The accumulators by name, the master weights, and the scheduler's state."""
        state = self._saved_tensors()
        if isinstance(self._learning_rate, LRScheduler):
            state[_SCHEDULER] = self._learning_rate.state_dict()
        return state

    def sharded_state_dict(self, model_sharded_state_dict: ShardedStateDict) -> ShardedStateDict:
        """State for a sharded checkpoint, split like its parameters, under keys that begin with theirs."""
        if not self._stateful_parameters():  # a load fills what is listed, so a new optimizer must list it
            self._create_state(x for x in members_of(self._param_groups) if not x.stop_gradient)
        return self._sharded_tensors(model_sharded_state_dict)

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resume from a copy of `state_dict`. A state that does not fit is refused, and changes nothing."""
        scheduler = self._learning_rate if isinstance(self._learning_rate, LRScheduler) else None
        if scheduler is not None and _SCHEDULER not in state_dict:
            raise InvalidArgument(f"the state has no {_SCHEDULER!r} for the scheduler", "set_state_dict")
        with ExitStack() as undo:
            if scheduler is not None:
                undo.callback(scheduler.set_state_dict, scheduler.state_dict())
                scheduler.set_state_dict(state_dict[_SCHEDULER])
            self._restore_tensors(
                {key: value for key, value in state_dict.items() if key != _SCHEDULER},
                lambda: self._create_state(members_of(self._param_groups)),
            )
            undo.pop_all()

    load_state_dict = set_state_dict
