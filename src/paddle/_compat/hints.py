"""Toolkits' hints to Paddle's own implementation, which has no counterpart here that needs them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from paddlewheel.tensor.tensor import Tensor


@contextmanager
def unchecked_views() -> Iterator[None]:
    """Paddle warns where a write to a view would differ under `to_static`. Here it never differs."""
    yield


@contextmanager
def fp16_guard() -> Iterator[None]:
    """Marks the ops that `static.amp.decorate` may narrow. Without that, as in Paddle, it changes nothing."""
    yield


def set_dynamic_shape(variable: Tensor, shape_list: Sequence[int]) -> None:
    """Announces that a loop changes a tensor's sizes, which recording finds out by itself."""
