"""For functions that make tensors of their own, such as masks or noise, to combine with those they get."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from paddlewheel.ir.graph import find
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import CPU, GPU, placement
from paddlewheel.tensor.tensor import Tensor, is_symbolic

P = ParamSpec("P")
R = TypeVar("R")


def on_operands_device(function: Callable[P, R]) -> Callable[P, R]:
    """Decorator: new tensors go to the GPU if a tensor among the arguments is there, else to the CPU.

    The tensors that a method's object has as attributes count too. Without any, the current device stays.
    """
    is_method = function.__code__.co_varnames[:1] == ("self",)

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        if placement.gpu is None:
            return function(*args, **kwargs)
        tensors = find(Tensor, [*args, *kwargs.values(), *(vars(args[0]).values() if is_method else ())])
        devices = {tensor._data.device for tensor in tensors if not is_symbolic(tensor)}
        with context.using(device=GPU if GPU in devices else CPU if devices else context.device):
            return function(*args, **kwargs)

    return call
