"""Giving data to layers that were built in static mode, since a Model always runs eagerly."""

from __future__ import annotations

from typing import Any

from paddle.base.mode import default_startup_program
from paddle.base.scope import global_scope
from paddle.nn import Layer
from paddle.optimizer import Optimizer
from paddlewheel.tensor.tensor import is_symbolic


def materialise(layer: Layer) -> None:
    """Give each static variable its value in the global scope, or else that of the startup program."""
    variables = [x for x in (*layer.parameters(), *layer.buffers()) if is_symbolic(x)]
    if not variables:
        return
    from paddle.static import Executor

    initial = Executor().run(
        default_startup_program(), fetch_list=variables, return_numpy=False, use_prune=True
    )
    for variable, value in zip(variables, initial):
        entry = global_scope().var(variable.name)
        variable._data = (value if entry.tensor is None else entry.tensor)._data.copy()
        variable._edge, entry.tensor = None, variable


def adopt_parameters(optimizer: Any, layer: Layer) -> None:
    """Give an optimizer the layer's parameters if it has none, as one made in static mode may not."""
    if isinstance(optimizer, Optimizer) and not optimizer._parameter_list:
        optimizer._parameter_list = optimizer._param_groups = layer.parameters()
