"""Toolkits' hints to Paddle's own implementation, which has no counterpart here that needs them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from paddlewheel.tensor.tensor import Tensor


@contextmanager
def unchecked_views() -> Iterator[None]:
    """Paddle warns where a write to a view would differ under `to_static`. Here it never differs."""
    yield


def use_primitives(value: bool = True) -> None:
    """Paddle needs ops decomposed into primitives for some higher derivatives. Here they always are."""


def unified(fn: Any = None, *, for_sot: bool = True, for_ast: bool = True) -> Any:
    """Marks a function that `to_static` need not rewrite. Rewriting it does not change its results."""
    return unified if fn is None else fn


def set_dynamic_shape(variable: Tensor, shape_list: Sequence[int]) -> None:
    """Announces that a loop changes a tensor's sizes, which recording finds out by itself."""


def use_pinned_memory(*args: bool) -> None:
    """Chooses the memory through which loaders copy batches to a GPU. Here they have no choice."""
