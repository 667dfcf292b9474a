"""Mixed precision, with the arguments that `torch.cuda.amp` has."""

from __future__ import annotations

from paddle._arguments import DTypeLike
from paddle.amp.auto_cast import _Casting, auto_cast

__all__ = ["autocast"]


def autocast(enabled: bool = True, dtype: DTypeLike = "float16", cache_enabled: bool = True) -> _Casting:
    """`paddle.amp.auto_cast` at level "O1". `cache_enabled` is a hint."""
    return auto_cast(enabled, dtype=dtype)
