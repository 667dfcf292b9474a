"""The source of all random numbers: a seed, and a count of the draws since it was set."""

from __future__ import annotations

import operator
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeAlias

from paddlewheel.support.errors import InvalidArgument
from paddlewheel.support.forks import ForkSafeLock

GeneratorState: TypeAlias = tuple[int, int]
"""The seed and the number of draws: plain numbers, which any checkpoint can hold."""

_WORD = 2**64 - 1
STRIDE = 0x9E3779B97F4A7C15
"""SplitMix64 gives `scramble(key + n * STRIDE)` as the n-th number after `key`."""


def scramble(word: Any) -> Any:
    """SplitMix64's output function, on anything that computes modulo 2**64 or can be masked to."""
    word = ((word ^ (word >> 30)) * 0xBF58476D1CE4E5B9) & _WORD
    word = ((word ^ (word >> 27)) * 0x94D049BB133111EB) & _WORD
    return word ^ (word >> 31)


@lru_cache(maxsize=16)
def _origin(seed: int) -> int:
    """Where the stream of a seed starts."""
    return scramble(seed & _WORD)


def key_for(seed: int, draw: int) -> int:
    """The key of one random tensor. Each element depends on the key and its own index alone."""
    return scramble((_origin(seed) + (draw + 1) * STRIDE) & _WORD)


class Generator:
    def __init__(self) -> None:
        self._lock, self._local = ForkSafeLock(), threading.local()
        self.seed()

    def seed(self) -> int:
        """Restart from a seed that the system chooses, and return it."""
        return self.manual_seed(int.from_bytes(os.urandom(8)) >> 1).initial_seed()

    def manual_seed(self, seed: int) -> Generator:
        """Restart from `seed`."""
        self.state: GeneratorState = int(seed), 0
        return self

    def initial_seed(self) -> int:
        return self.state[0]

    def get_state(self) -> GeneratorState:
        return self.state

    def set_state(self, state: GeneratorState) -> None:
        """Resume from what `get_state` gave."""
        try:
            seed, draws = map(operator.index, state)
        except (TypeError, ValueError):
            raise InvalidArgument(f"{state!r:.80} is not the state of a generator", "set_rng_state") from None
        self.state = seed, draws

    def next_key(self) -> int:
        seed, draw = self.skip(1)
        return key_for(seed, draw)

    def skip(self, count: int) -> tuple[int, int]:
        """Count that many keys as drawn. Returns the state before."""
        source = self._local.__dict__.get("source", self)  # a failing `getattr` is slow
        with source._lock:
            seed, draws = source.state
            if count:  # to a trace, any new state object means that the code has seeded
                source.state = seed, draws + count
        return seed, draws

    @property
    def position(self) -> int:
        """The n-th key from now is `scramble(position + n * STRIDE)`."""
        seed, draws = self.skip(0)
        return (_origin(seed) + draws * STRIDE) & _WORD

    @contextmanager
    def drawing_from(self, source: Generator) -> Iterator[None]:
        """Take this thread's keys from another stream for the length of a `with` block."""
        before, self._local.source = getattr(self._local, "source", self), source
        try:
            yield
        finally:
            self._local.source = before


default_generator = Generator()
