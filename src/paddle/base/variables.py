"""Tensors that outlive a run: parameters, running statistics and optimizer state."""

from __future__ import annotations

from collections.abc import Callable

from paddle.base.program import default_main_program, default_startup_program, is_building_program
from paddlewheel.core.context import context
from paddlewheel.core.ir import TensorType, Value
from paddlewheel.core.tensor import OPS, Tensor, wrap_value


def create_variable(name: str, type: TensorType, initialise: Callable[[Tensor], object]) -> Tensor:
    """A persistent tensor, which `initialise` fills in place.

    In static mode it has no data of its own: the startup program fills a scope's entry of that name,
    and every program that uses the tensor reads that entry.
    """
    static = is_building_program()
    with context.using(recorder=default_startup_program().recorder if static else None, grad_enabled=False):
        variable = wrap_value(Value(type)) if static else OPS["full"](type.dims, 0, type.dtype)
        variable.name, variable.persistable = name, True
        initialise(variable)
    if static:
        default_main_program().variables[name] = default_startup_program().variables[name] = variable
    return variable
