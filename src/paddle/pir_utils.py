"""Aids for code that dates from when Paddle had two static modes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from paddle.base.mode import static_guard

__all__ = ["DygraphPirGuard", "IrGuard", "test_with_pir_api"]

Function = TypeVar("Function", bound=Callable[..., Any])


@contextmanager
def IrGuard() -> Iterator[None]:
    """Static mode for the length of a `with` block."""
    with static_guard():
        yield


@contextmanager
def DygraphPirGuard() -> Iterator[None]:
    """Selects Paddle's present IR without a change of mode. That IR is the only one."""
    yield


def test_with_pir_api(func: Function) -> Function:
    """Have `func` run once in each static mode. There is one, so it stays as it is."""
    return func


test_with_pir_api.__test__ = False  # type: ignore[attr-defined]  # or pytest collects it where it is imported
