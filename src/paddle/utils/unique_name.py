"""Automatic names such as `linear_0`, which checkpoints and scopes are keyed by."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager

from paddlewheel.support.errors import InvalidType

__all__ = ["generate", "guard", "switch"]


class UniqueNameGenerator:
    """Numbers the names of each key from 0."""

    def __init__(self, prefix: str | None = None) -> None:
        self.prefix = prefix or ""
        self._counters: dict[str, Iterator[int]] = {}

    def __call__(self, key: str) -> str:
        return f"{self.prefix}{key}_{next(self._counters.setdefault(key, itertools.count()))}"


generator = UniqueNameGenerator()


def generate(key: str) -> str:
    """`key_0` the first time, then `key_1` and so on."""
    return generator(key)


def switch(
    new_generator: UniqueNameGenerator | None = None, new_para_name_checker: None = None
) -> tuple[UniqueNameGenerator, None]:
    """Number names with another generator, by default a new one. Returns the arguments that switch back."""
    global generator
    if not isinstance(new_generator, UniqueNameGenerator | None) or new_para_name_checker is not None:
        raise InvalidType("takes no arguments, or those that an earlier call returned", "unique_name.switch")
    before, generator = generator, new_generator or UniqueNameGenerator()
    return before, None


@contextmanager
def guard(new_generator: UniqueNameGenerator | str | bytes | None = None) -> Iterator[None]:
    """Number names afresh for the length of a `with` block. A string is put before each name."""
    if isinstance(new_generator, bytes):
        new_generator = new_generator.decode()
    before = switch(UniqueNameGenerator(new_generator) if isinstance(new_generator, str) else new_generator)
    try:
        yield
    finally:
        switch(*before)
