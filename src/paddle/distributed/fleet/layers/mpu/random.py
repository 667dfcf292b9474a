"""Named streams of random numbers, so that ranks can draw alike for whole tensors and apart for parts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from paddle.distributed.communication import broadcast_object_list
from paddle.distributed.topology import required_topology
from paddle.framework import random
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.generator import Generator, GeneratorState, default_generator
from paddlewheel.tensor.mode import graph_break

__all__ = ["RNGStatesTracker", "get_rng_state_tracker", "model_parallel_random_seed"]

MODEL_PARALLEL_RNG = "model_parallel_rng"


class RNGStatesTracker:
    """Streams besides the default one. Each has a name and a seed of its own."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget all streams."""
        self._streams: dict[str, Generator] = {}
        self.seeds_: set[int] = set()

    def add(self, name: str, seed: int) -> None:
        """Start a stream."""
        if name in self._streams or seed in self.seeds_:
            taken = f"name {name!r}" if name in self._streams else f"seed {seed}"
            raise InvalidArgument(f"a state with the {taken} already exists", "RNGStatesTracker.add")
        self.seeds_.add(seed)
        self._streams[name] = Generator().manual_seed(seed)

    def get_states_tracker(self) -> dict[str, list[GeneratorState]]:
        """Each stream's state, in the form of `paddle.get_rng_state`."""
        return {name: [stream.skip(0)] for name, stream in self._streams.items()}

    states_ = property(get_states_tracker)

    def set_states_tracker(self, states: Mapping[str, Sequence[GeneratorState]]) -> None:
        """Resume from what `get_states_tracker` gave."""
        streams = {name: Generator() for name in states}
        for name, [state] in states.items():
            streams[name].set_state(state)
        self._streams = streams

    @contextmanager
    def rng_state(self, name: str = MODEL_PARALLEL_RNG) -> Iterator[None]:
        """Draw from that stream for the length of a `with` block."""
        if name not in self._streams:
            raise InvalidArgument(f"the state {name!r} does not exist", "RNGStatesTracker.rng_state")
        graph_break("a tracked stream of random numbers")  # a graph has only the default one
        with default_generator.drawing_from(self._streams[name]):
            yield

    @contextmanager
    def _replaying(self, states: Mapping[str, Sequence[GeneratorState]]) -> Iterator[None]:
        """Draw again from earlier states, and then go on from the present ones."""
        present = self._streams
        self.set_states_tracker(states)
        try:
            yield
        finally:
            self._streams = present


RNG_STATE_TRACKER = RNGStatesTracker()


def get_rng_state_tracker() -> RNGStatesTracker:
    """The process's tracker."""
    return RNG_STATE_TRACKER


def model_parallel_random_seed(seed: int | None = None) -> None:
    """Seed the default stream alike in a tensor-parallel group, and "model_parallel_rng" apart on each rank.

    Without a `seed`, the group's first rank draws one.
    """
    ranks = required_topology("model_parallel_random_seed")
    group = ranks.get_model_parallel_group()
    if seed is None:
        broadcast_object_list(drawn := [default_generator.next_key() >> 2], group.ranks[0], group)
        [seed] = drawn
    RNG_STATE_TRACKER.reset()
    RNG_STATE_TRACKER.add(MODEL_PARALLEL_RNG, seed + 1 + ranks.get_pp_mp_parallel_group().rank)
    random.seed(seed)
