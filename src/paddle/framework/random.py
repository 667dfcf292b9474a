"""Seeding the stream of random numbers, and saving its state."""

from __future__ import annotations

import operator
from collections.abc import Sequence

from paddle.device import PlaceLike, as_place
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.generator import Generator, default_generator

__all__ = ["get_rng_state", "seed", "set_rng_state"]


def seed(seed: int) -> Generator:
    """Restart the stream. The same seed gives the same numbers in every mode, on any number of threads."""
    default_generator.state = int(seed), 0
    return default_generator


def get_rng_state(device: PlaceLike = None) -> list[tuple[int, int]]:
    """The state of each generator of the device; the CPU has one."""
    as_place(device)
    return [default_generator.state]


def set_rng_state(state_list: Sequence[tuple[int, int]], device: PlaceLike = None) -> None:
    """Resume the stream from what `get_rng_state` gave."""
    as_place(device)
    try:
        ((start, draws),) = state_list
        default_generator.state = operator.index(start), operator.index(draws)
    except (TypeError, ValueError):
        raise InvalidArgument("needs the list that get_rng_state gave", "set_rng_state") from None
