"""How a program prints a tensor."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from paddlewheel.ir.graph import Array
from paddlewheel.ops.control.custom import debug_callback
from paddlewheel.ops.rules import require_choice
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
