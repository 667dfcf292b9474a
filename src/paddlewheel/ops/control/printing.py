"""Printing a tensor while a program runs, and the debug callback under that."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.op import Effect
from paddlewheel.ops.rules import require_choice
from paddlewheel.tensor.dispatch import primitive
from paddlewheel.tensor.tensor import Tensor


@dataclass(frozen=True, eq=False)
class Printer:
    """Prints in the first `first_n` runs. Its fields are the attributes of Paddle's `print` op."""

    first_n: int
    message: str
    summarize: int
    print_tensor_name: bool
    print_tensor_type: bool
    print_tensor_shape: bool
    print_tensor_layout: bool
    print_tensor_lod: bool
    _name: str
    _runs: Iterator[int] = field(default_factory=itertools.count, repr=False)

    def __call__(self, array: Array) -> None:
        if 0 < self.first_n <= next(self._runs):
            return
        elements = array.flat[: None if self.summarize < 0 else self.summarize]
        fields = {
            "message": self.message,
            "lod": self.print_tensor_lod and "{}",
            "shape": self.print_tensor_shape and str(list(array.shape)),
            "layout": self.print_tensor_layout and "NCHW",
            "dtype": self.print_tensor_type and array.dtype.name,
            "data": f"[{' '.join(map(str, elements))}]",
        }
        lines = [f"  - {key}: {text}" for key, text in fields.items() if text]
        print(*([f"Variable: {self._name}"] if self.print_tensor_name else []), *lines, sep="\n")


def printed(x: Tensor, phase: str, **settings: Any) -> Tensor:
    """`x`, printed on its way. `phase` is "forward", "both", or "backward" for its gradient alone."""
    require_choice(phase := phase.lower(), ("forward", "backward", "both"), "print_phase")
    forward = None if phase == "backward" else Printer(**settings, _name=x.name)
    return debug_callback(
        x, forward, None if phase == "forward" else Printer(**settings, _name=f"{x.name}@GRAD")
    )


Display: TypeAlias = Callable[[Array], object]


@primitive(internal=True, effects=Effect.PRINT)
def debug_callback(x: Tensor, display: Display | None, display_gradient: Display | None) -> TensorType:
    """`x`, unchanged. `display` is called with its elements, and `display_gradient` with its gradient's."""
    return x.tensor_type


@debug_callback.kernel
def _(x: Array, display: Display | None, display_gradient: object) -> Array:
    if display is not None:
        display(x)
    return x.copy()


@debug_callback.gradient
def _(g: Tensor, out: Tensor, x: Tensor, display: object, display_gradient: Display | None) -> Tensor:
    return g if display_gradient is None else debug_callback(g, display_gradient, None)
