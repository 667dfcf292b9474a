"""Checks for the functions that look at a tensor before any op does."""

from __future__ import annotations

from paddlewheel.core.errors import InvalidType
from paddlewheel.core.tensor import Tensor


def require_tensor(value: object, function: str, name: str = "x") -> None:
    if not isinstance(value, Tensor):
        raise InvalidType(f"`{name}` must be a Tensor, but got {type(value).__name__}", function)
