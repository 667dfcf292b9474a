"""Aids for code that dates from when Paddle had two static modes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

__all__ = ["test_with_pir_api"]

Function = TypeVar("Function", bound=Callable[..., Any])


def test_with_pir_api(func: Function) -> Function:
    """Have `func` run once in each static mode. There is one, so it stays as it is."""
    return func


test_with_pir_api.__test__ = False  # type: ignore[attr-defined]  # or pytest collects it where it is imported
