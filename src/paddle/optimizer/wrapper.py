"""The base of the optimizers that add something to the step of another."""

from __future__ import annotations

from typing import Any

from paddle.optimizer.groups import Pairs, members_of, with_gradients
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.tensor import Tensor


class OptimizerWrapper:
    """Reads and writes of what it lacks go to the optimizer within."""

    _inner_opt: Any

    def __init__(self, optimizer: Any, **own: Any) -> None:
        """`own` are attributes of the wrapper, even if the optimizer has them too."""
        vars(self).update(own, _inner_opt=optimizer)

    def __getattr__(self, name: str) -> Any:
        if name == "_inner_opt":  # as while it is copied
            raise AttributeError(name)
        return getattr(self._inner_opt, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self) and not hasattr(type(self), name) and hasattr(self, name):
            setattr(self._inner_opt, name, value)
        else:
            super().__setattr__(name, value)

    def step(self) -> None:
        """Update the parameters from their gradients."""
        self._inner_opt.step()

    def minimize(
        self, loss: Tensor, startup_program: Any = None, parameters: Any = None, no_grad_set: Any = None
    ) -> tuple[list[Any], Pairs]:
        """Step, after `loss.backward()`."""
        if parameters is not None or no_grad_set:
            raise Unimplemented(
                "it steps all parameters that are not frozen", f"{type(self).__name__}.minimize"
            )
        self.step()
        return [], with_gradients(members_of(self._param_groups))


def innermost(optimizer: Any) -> Any:
    """The optimizer within all wrappers."""
    return innermost(optimizer._inner_opt) if isinstance(optimizer, OptimizerWrapper) else optimizer
