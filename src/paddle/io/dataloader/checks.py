"""Checks of the arguments that samplers and loaders share."""

from __future__ import annotations

from numbers import Integral
from typing import Any

from paddlewheel.support.errors import FailedAssertion


def as_count(value: Any, name: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise FailedAssertion(f"`{name}` is {value!r}, but must be an integer of at least {least}")
    return int(value)
