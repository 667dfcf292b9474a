"""Running the methods of a model that was saved with `combine_params`."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from paddle._arguments import as_list
from paddle.device import PlaceLike, creating_at
from paddle.jit.files import load
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

__all__ = ["Layer"]


class Layer:
    """After `load`, each saved method is an attribute. It gives a list of tensors, without gradients."""

    def __init__(self) -> None:
        self.functions: dict[str, Callable[..., list[Tensor]]] = {}

    def load(self, load_path: str | os.PathLike[str], place: PlaceLike) -> None:
        """Read the model with that prefix, and keep its weights at `place`."""
        with creating_at(place):
            model = load(load_path)

        def run(method: str, *inputs: Any) -> list[Tensor]:
            with context.using(grad_enabled=False), creating_at(place):
                return as_list(getattr(model, method)(*inputs))

        self.functions = {method: partial(run, method) for method in model._methods}
        vars(self).update(self.functions)
