"""Python's and NumPy's global generators, from which Paddle's image transforms draw.

`paddle.seed` leaves those alone, yet it must be enough to repeat a run. So it seeds a stand-in for each,
which serves until the program seeds the real generator or draws from it.
"""

from __future__ import annotations

import os
import random
from collections import OrderedDict
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

_REMEMBERED = 256
"""How many draws back a program may rewind a global generator, and have its stand-in rewound too."""


class _GlobalGenerator:
    """A global generator. `getter` and `setter` name the methods for its state."""

    def __init__(self, real: Any, make: Callable[[int], Any], getter: str, setter: str) -> None:
        self.real, self._make = real, make
        self._state: Callable[[Any], Any] = lambda generator: getattr(generator, getter)()
        self._restore: Callable[[Any, Any], None] = lambda generator, state: getattr(generator, setter)(state)
        self._stand_in: Any = None
        self._start: tuple[int, Any] | None = None

    def follow(self, seed: int | None) -> None:
        """Have a stand-in with this seed serve from now on, or with None, the real generator."""
        self._stand_in, self._start = None, None if seed is None else (seed % 2**32, self._state(self.real))

    def generator(self) -> Any:
        """What to draw from now."""
        if (start := self._start) is not None:  # only now, since most programs that seed never get here
            self._twin, self._history = self._make(0), OrderedDict[float, Any]()
            self._restore(self._twin, start[1])
            self._stand_in, self._start = self._make(start[0]), None
        if (stand_in := self._stand_in) is None:
            return self.real
        # The twin predicts the real generator's next number, unless the program has touched that one.
        before, mark = self._state(self.real), self.real.random()
        if mark == self._twin.random():
            self._history[mark] = self._state(stand_in)
            if len(self._history) > _REMEMBERED:
                self._history.popitem(last=False)
        elif mark in self._history:  # as between an image and its mask
            self._restore(stand_in, self._history[mark])
            self._restore(self._twin, self._state(self.real))
        else:
            self._restore(self.real, before)
            self._stand_in = None
            return self.real
        return stand_in


_python = _GlobalGenerator(random, random.Random, "getstate", "setstate")
_unseeded = random.getstate()


def _note_unseeded() -> None:
    global _unseeded
    _unseeded = random.getstate()


if hasattr(os, "register_at_fork"):  # Python seeds a forked child anew
    os.register_at_fork(after_in_child=_note_unseeded)


@cache
def _numpy() -> _GlobalGenerator:
    """Made on first use, since NumPy loads its `random` module only then."""
    return _GlobalGenerator(np.random, np.random.RandomState, "get_state", "set_state")


def follow_seed(seed: int) -> None:
    """Seed the stand-ins, except for a generator that the program has itself just seeded."""
    # Seeding leaves marks on a Mersenne Twister until its first draw: Python's first word is 2**31, and
    # NumPy's position is at the end. The system's own seeding does so too, and has to be told apart.
    python, numpy = random.getstate(), np.random.get_state(legacy=False)["state"]
    is_python_seeded = python[1][0] == 2**31 and python != _unseeded
    is_numpy_seeded = np.random.get_bit_generator().seed_seq is None and numpy.get("pos") == 624  # type: ignore[attr-defined]
    _python.follow(None if is_python_seeded else seed)
    _numpy().follow(None if is_numpy_seeded or "pos" not in numpy else seed)


def python_generator() -> Any:
    """The module `random`, or its stand-in."""
    return _python.generator()


def numpy_generator() -> Any:
    """The module `numpy.random`, or its stand-in."""
    return _numpy().generator()
