"""The stages of an update, under the names by which subclasses written for Paddle override them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from paddle.base.mode import default_main_program, for_training_only, is_building_program
from paddle.base.program import Block
from paddle.nn.clip import clip_keeping_rows
from paddle.optimizer.groups import Group, Pairs, rate_factor
from paddle.optimizer.learning_rate import RateTensor
from paddle.optimizer.state import Accumulators
from paddle.regularizer import L1Decay, L2Decay
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.optim.optimizers import Rule, optimizer_step, optimizer_steps
from paddlewheel.ops.optim.row_updates import optimizer_row_step
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import CPU, placement
from paddlewheel.tensor.row_sparse import RowSparse, as_dense, as_sparse_as_known
from paddlewheel.tensor.tensor import Tensor, device_of, wrap

_STEPS_AT_ONCE = 32
"""Parameters in one op on a GPU, where launching each one's kernels would take longer than running them."""


class Update(Accumulators):
    """Clips, regularizes and applies gradients.

    They come as `(parameter, gradient)` pairs, or as a group whose "params" are such pairs. Unless a subclass
    overrides a stage, all stages after clipping run as one fused op for each parameter.
    """

    _group_settings: tuple[str, ...] = ()
    """The attributes that a group may replace. Its keys are these without the leading underscore."""
    _before_update: Callable[[], None] | None = None
    """Called ahead of each change to the parameters, for whoever holds copies of them."""
    _default_dict: Group
    _grad_clip: Any
    _learning_rate: Any
    _rate_tensor: RateTensor
    regularization: Any

    def __init__(self, name: str | None) -> None:
        super().__init__(name)
        self._auxiliary_vars: dict[str, Any] = {}

    def _step_rule(self) -> Rule:
        """How a built-in optimizer updates parameters, with the present settings."""
        raise NotImplementedError(f"{type(self).__name__} must define `_append_optimize_op` or `step`")

    def _adapted_rule(self, rule: Rule, parameter: Tensor) -> tuple[Rule, float]:
        """`rule` adjusted for one parameter, and a further factor on that parameter's rate."""
        return rule, 1.0

    def _row_rule(self, rule: Rule, parameter: Tensor) -> Rule | None:
        """How to update only the rows of a row-sparse gradient; None if the other rows change too."""
        return None

    def _regularizer_of(self, parameter: Tensor, regularization: Any) -> Any:
        own = getattr(parameter, "regularizer", None)
        return regularization if own is None else own

    def _set_auxiliary_var(self, key: str, val: Any) -> None:
        self._auxiliary_vars[key] = val

    def _get_auxiliary_var(self, key: str) -> Any:
        return self._auxiliary_vars.get(key)

    def _adopt_settings(self, group: Group) -> None:
        """Set the optimizer's attributes to a group's settings, and to the defaults where it has none."""
        for attribute in self._group_settings:
            key = attribute.lstrip("_")
            setattr(self, attribute, group.get(key, self._default_dict[key]))

    def _update_param_group(self, parameters: Group) -> Any:
        """Take on the settings of a group, and return its "params"."""
        self._adopt_settings(parameters)
        return parameters["params"]

    def _create_global_learning_rate(self) -> None:
        """As in Paddle, a constant rate is read once; after that, only `set_lr` changes it."""
        if callable(rate := self._learning_rate):
            self._rate_tensor.set(rate())
        elif not self._rate_tensor.is_in_use:
            self._rate_tensor.set(rate)
        self._rate_tensor.is_in_use = True
        if is_building_program():
            self._rate_tensor.tensor.persistable = True  # it is saved with the program

    def _global_learning_rate(self, program: Any = None) -> Tensor:
        return self._rate_tensor.tensor

    def _create_param_lr(self, param_and_grad: Any) -> Tensor:
        rate, factor = self._global_learning_rate(), rate_factor(param_and_grad[0])
        return rate if factor == 1 else rate * factor

    def _apply_optimize(
        self, loss: Any, startup_program: Any, params_grads: Pairs | Group, param_group_idx: int = 0
    ) -> list[Any]:
        return self._clip_and_update(params_grads, param_group_idx)

    def _clip_and_update(self, batch: Pairs | Group, index: int) -> list[Any]:
        if self._before_update is not None:
            self._before_update()
        group = batch if isinstance(batch, dict) else None
        pairs: Any = batch if group is None else group["params"]
        clip = self._grad_clip if group is None else group["grad_clip"]
        with context.using(grad_enabled=False, autocast=None), for_training_only():
            pairs = [(x, grad if grad is None else as_sparse_as_known(grad)) for x, grad in pairs]
            pairs = pairs if clip is None else clip_keeping_rows(clip, pairs)
            if all(getattr(getattr(self, name), "__func__", None) is own for name, own in _FUSED_STAGES):
                self._fused_pass(pairs, group)
                return []
            if any(getattr(type(self), name) is not getattr(Update, name) for name in _GRADIENT_STAGES):
                pairs = [(parameter, as_dense(grad)) for parameter, grad in pairs]
            pairs = self.append_regularization_ops(pairs, self.regularization)
            batch = pairs if group is None else group | {"params": pairs}
            return self._create_optimization_pass(batch, param_group_idx=index)

    def _fused_pass(self, pairs: Pairs, group: Group | None) -> None:
        if self._auxiliary_vars.get("found_inf"):
            return
        if group is not None:
            self._adopt_settings(group)
        self._create_global_learning_rate()
        common, rate, operands = _interned(self._step_rule()), self._rate_tensor.tensor, self._step_operands
        on_gpu: dict[Tensor, tuple[Rule, tuple[Any, ...]]] = {}
        for parameter, grad in pairs:
            rule, factor = self._adapted_rule(common, parameter)
            if (decay := self._regularizer_of(parameter, self.regularization)) is not None:
                if type(decay) is L2Decay:
                    rule = _with_penalties(rule, 0.0, decay._coeff)
                elif type(decay) is L1Decay:
                    rule = _with_penalties(rule, decay._coeff, 0.0)
                else:
                    grad = self._create_regularization_of_grad(parameter, grad, decay)
            state = operands.get(parameter) or self._state_operands(parameter)
            factor *= rate_factor(parameter)
            scale = None if factor == 1 else _as_operand(factor)
            if type(grad) is RowSparse:
                self._step_one(rule, parameter, grad, rate, scale, *state)
                continue
            if placement.gpu is None or device_of(parameter) == CPU:
                optimizer_step(rule, parameter, grad, rate, scale, *state)
                continue
            if len(on_gpu) == _STEPS_AT_ONCE or parameter in on_gpu:
                _step_all(on_gpu, rate)
            on_gpu[parameter] = rule, (parameter, grad, scale, *state)
        if on_gpu:
            _step_all(on_gpu, rate)

    def _step_one(self, rule: Rule, parameter: Tensor, grad: Tensor, *operands: Any) -> None:
        if type(grad) is RowSparse and (row_rule := self._row_rule(rule, parameter)) is not None:
            optimizer_row_step(row_rule, parameter, *grad._whole(), *operands)
        else:
            optimizer_step(rule, parameter, as_dense(grad), *operands)

    def append_regularization_ops(
        self, parameters_and_grads: Iterable[tuple[Tensor, Any]], regularization: Any = None
    ) -> Pairs:
        """Add to each gradient that of the parameter's own regularizer, or else of `regularization`."""
        return [
            (parameter, self._create_regularization_of_grad(parameter, grad, regularization))
            for parameter, grad in parameters_and_grads
        ]

    def _create_regularization_of_grad(self, param: Tensor, grad: Any, regularization: Any = None) -> Any:
        decay = self._regularizer_of(param, regularization)
        if grad is None or decay is None:
            return grad
        weight, grad = self._masters.get(param, param), as_dense(grad)
        return grad + as_type(decay(weight, grad, main_block()), grad.dtype)

    def _create_optimization_pass(self, parameters_and_grads: Any, param_group_idx: int = 0) -> list[Any]:
        block = main_block()
        group = parameters_and_grads if isinstance(parameters_and_grads, dict) else None
        given = parameters_and_grads if group is None else group["params"]
        pairs = [(x, grad) for x, grad in given if grad is not None and not x.stop_gradient]
        parameters = [parameter for parameter, _ in pairs]
        with context.using(grad_enabled=False, autocast=None):
            self._create_global_learning_rate()
            self._create_accumulators(block, parameters if group is None else group | {"params": parameters})
            if not self._get_auxiliary_var("found_inf"):
                for pair in pairs:
                    self._append_optimize_op(block, pair if group is None else group | {"params": pair})
            self._finish_update(block, parameters_and_grads)
        return []

    def _create_accumulators(self, block: Any, parameters: Any) -> None:
        is_group = isinstance(parameters, dict)
        super()._create_accumulators(block, self._update_param_group(parameters) if is_group else parameters)

    def _append_optimize_op(self, block: Any, param_and_grad: Any) -> Any:
        """Update one parameter from a gradient that is clipped and regularized already."""
        if isinstance(param_and_grad, dict):
            param_and_grad = self._update_param_group(param_and_grad)
        parameter, grad = param_and_grad
        rule, factor = self._adapted_rule(_interned(self._step_rule()), parameter)
        rate = self._create_param_lr(param_and_grad)
        self._step_one(rule, parameter, grad, rate, _as_operand(factor), *self._state_operands(parameter))

    def _finish_update(self, block: Any, parameters_and_grads: Any) -> None:
        """A subclass's chance to act once all the parameters of a group are updated."""


_GRADIENT_STAGES = (
    "_append_optimize_op",
    "_create_optimization_pass",
    "_create_regularization_of_grad",
    "append_regularization_ops",
)
"""They compute on gradients, so a subclass that overrides one is given dense ones."""
_FUSED_STAGES = [
    (name, getattr(Update, name))
    for name in (
        *_GRADIENT_STAGES,
        "_create_accumulators",
        "_create_param_lr",
        "_finish_update",
        "_global_learning_rate",
        "_update_param_group",
    )
]


def _step_all(steps: dict[Tensor, tuple[Rule, tuple[Any, ...]]], rate: Tensor) -> None:
    rules, operands = zip(*steps.values())
    steps.clear()
    optimizer_steps(rules, rate, *operands)


def main_block() -> Block:
    return default_main_program().global_block()


@lru_cache(maxsize=1024)
def _with_penalties(rule: Any, l1: float, l2: float) -> Rule:
    """`rule` with these L1 and L2 coefficients added to its own."""
    return replace(rule, l1=rule.l1 + l1, l2=rule.l2 + l2)


@lru_cache
def with_settings(rule: Any, **settings: float) -> Rule:
    """`rule` with some of its settings changed."""
    return replace(rule, **settings)


@lru_cache
def _interned(rule: Any) -> Rule:
    """One shared object for all rules that are equal, so that dispatch can compare them by identity."""
    return rule


@lru_cache(maxsize=1024)
def _as_operand(factor: float) -> Tensor | None:
    """`factor` as a tensor, or None for 1, so that parameters with different factors share one plan."""
    return None if factor == 1 else wrap(np.array(factor, np.float64))
