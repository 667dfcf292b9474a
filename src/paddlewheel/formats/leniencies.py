"""Arguments that Paddle writes, but that our ops would refuse or take differently."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddlewheel.ops.casting import as_type
from paddlewheel.ops.rules import TRUNCATING
from paddlewheel.tensor.tensor import Tensor


def _clip(x: Tensor, *bounds: Any) -> tuple[Any, ...]:
    """The bounds for integers are stored as floats, but the result stays an integer."""

    def whole(bound: Any) -> Any:
        if isinstance(bound, Tensor):
            return as_type(bound, x.dtype)
        return None if bound is None else int(min(max(bound, x.dtype.limits.min), x.dtype.limits.max))

    return x, *(map(whole, bounds) if x.dtype in TRUNCATING else bounds)


def _transpose(x: Tensor, perm: tuple[int, ...]) -> tuple[Any, ...]:
    """The last axes stay in place if `perm` leaves them out."""
    return x, (*perm, *range(len(perm), x.ndim))


LENIENCIES: dict[str, Callable[..., tuple[Any, ...]]] = {"clip": _clip, "transpose": _transpose}
"""For an op, the function from the arguments in a file of Paddle's to those that mean the same here."""
