"""Cost rules, for ops whose array kernel is slow enough that native code pays at a smaller size."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddlewheel.ir.dims import larger, product
from paddlewheel.ir.graph import Value


def per_element(steps: int) -> Callable[..., Any]:
    """`steps` elementwise steps for each element of the result or of the first operand, if that has more."""

    def cost(out: Value, x: Value, *_: object) -> Any:
        return steps * larger(product(out.shape), product(x.shape))

    return cost
