"""Keeping pruned weights at zero while the others are trained."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from paddle.base.mode import default_main_program, for_training_only, is_building_program, program_guard
from paddle.base.program import Program
from paddle.base.scope import array_for, store
from paddle.incubate.asp.pruning import ensure_mask, mask_name, mask_of, pruner_of
from paddle.optimizer.groups import Pairs, members_of
from paddle.optimizer.optimizer import Optimizer
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor


class OptimizerWithSparsityGuarantee:
    """Stands in for an optimizer, and applies the masks of `prune_model` after each of its steps."""

    def __init__(self, optimizer: Optimizer) -> None:
        vars(self)["_optimizer"] = optimizer

    def __getattr__(self, name: str) -> Any:
        if name == "_optimizer":  # a copy is asked for attributes before it has any
            raise AttributeError(name)
        return getattr(self._optimizer, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._optimizer, name, value)

    def step(self, *args: Any, **kwargs: Any) -> Any:
        """Update the parameters, then mask them."""
        result = self._optimizer.step(*args, **kwargs)
        _apply_masks(self._parameters())
        return result

    def minimize(
        self,
        loss: Tensor,
        startup_program: Program | None = None,
        parameter_list: Any = None,
        no_grad_set: Any = None,
    ) -> tuple[list[Any], Pairs]:
        """The optimizer's `minimize`, then masking. In a Program, this creates the masks."""
        operations, pairs = self._optimizer.minimize(loss, startup_program, parameter_list, no_grad_set)
        with program_guard(default_main_program(), startup_program):
            for parameter, _ in pairs:
                if is_building_program() and pruner_of(parameter, default_main_program()):
                    ensure_mask(parameter)
            _apply_masks(parameter for parameter, _ in pairs)
        return operations, pairs

    def _parameters(self) -> list[Tensor]:
        return members_of(self._optimizer._param_groups)

    def state_dict(self) -> dict[str, Any]:
        """The optimizer's state, and the masks."""
        masks = {mask_name(x): mask_of(x) for x in self._parameters() if mask_of(x) is not None}
        return {**self._optimizer.state_dict(), **masks}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resume from `state_dict`, with its masks."""
        masked = {mask_name(x): x for x in self._parameters() if mask_name(x) in state_dict}
        arrays = [array_for(x, state_dict[name]).reshape(x.shape) for name, x in masked.items()]
        self._optimizer.set_state_dict({name: x for name, x in state_dict.items() if name not in masked})
        for parameter, array in zip(masked.values(), arrays):
            store(ensure_mask(parameter), array)


def _apply_masks(parameters: Iterable[Tensor]) -> None:
    with context.using(grad_enabled=False, autocast=None), for_training_only():
        for parameter in parameters:
            if (mask := mask_of(parameter)) is not None:
                write(parameter, parameter * mask.astype(parameter.dtype))


def decorate(optimizer: Optimizer) -> OptimizerWithSparsityGuarantee:
    """`optimizer`, such that what `prune_model` prunes stays zero."""
    if not isinstance(optimizer, Optimizer):
        raise InvalidType(f"needs an Optimizer, but got {type(optimizer).__name__}", "asp.decorate")
    return OptimizerWithSparsityGuarantee(optimizer)
