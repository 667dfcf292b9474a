"""`fleet.recompute.recompute`. The package says why it can be called."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from paddle import _lazy
from paddle.distributed.fleet.layers.mpu.random import get_rng_state_tracker
from paddle.distributed.fleet.utils import recompute
from paddle.framework.random import get_rng_state, set_rng_state


def check_recompute_necessary(inputs: object) -> None:
    """A hint: Paddle warns here if no input takes a gradient."""


@contextmanager
def switch_rng_state_tracker(
    rng_state: Sequence[Any], tracker: Mapping[str, Any], numpy_state: Any = None, random_state: Any = None
) -> Iterator[None]:
    """Draw from earlier states of all streams, and then go on from the present ones."""
    streams: list[Any] = [
        (rng_state, get_rng_state, set_rng_state),
        (numpy_state, np.random.get_state, np.random.set_state),
        (random_state, random.getstate, random.setstate),
    ]
    with get_rng_state_tracker()._replaying(tracker), ExitStack() as undo:
        for state, get_state, set_state in streams:
            if state:
                undo.callback(set_state, get_state())
                set_state(state)
        yield


_lazy.make_callable(__name__, recompute)
