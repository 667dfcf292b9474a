"""Seeding the stream of random numbers, and saving its state."""

from __future__ import annotations

from collections.abc import Sequence

from paddle import device as _device
from paddle.base.mode import default_main_program, default_startup_program
from paddle.device import PlaceLike, as_place
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor import generator
from paddlewheel.tensor.generator import GeneratorState, default_generator

__all__ = [
    "Generator",
    "get_cuda_rng_state",
    "get_rng_state",
    "manual_seed",
    "seed",
    "set_cuda_rng_state",
    "set_rng_state",
]


class Generator(generator.Generator):
    """As in Paddle, this gives the device's one generator, not a new one."""

    def __new__(cls, device: PlaceLike = None) -> generator.Generator:  # type: ignore[misc]
        as_place(device)
        return default_generator


def seed(seed: int) -> generator.Generator:
    """Restart the stream. The same seed gives the same numbers in every mode, on any number of threads."""
    from paddle.framework.shared_generators import follow_seed  # it loads `random`, which is slow

    follow_seed(int(seed))
    return default_generator.manual_seed(seed)


manual_seed = seed


def _manual_program_seed(seed: int) -> None:
    """Set the `random_seed` of both default programs."""
    default_main_program().random_seed = default_startup_program().random_seed = seed


def get_rng_state(device: PlaceLike = None) -> list[GeneratorState]:
    """The state of each generator of the device; the CPU has one."""
    return [_device.get_rng_state(device)]


def set_rng_state(state_list: Sequence[GeneratorState], device: PlaceLike = None) -> None:
    """Resume the stream from what `get_rng_state` gave."""
    if not isinstance(state_list, Sequence) or len(state_list) != 1:
        raise InvalidArgument("needs the list that get_rng_state gave", "set_rng_state")
    _device.set_rng_state(state_list[0], device)


def get_cuda_rng_state() -> list[GeneratorState]:
    """The state of each GPU's generator. Trainers save it in checkpoints even if there is none."""
    return [_device.get_rng_state()] * _device.device_count()


def set_cuda_rng_state(state_list: Sequence[GeneratorState]) -> None:
    """Resume from what `get_cuda_rng_state` gave."""
    if len(state_list) != (count := _device.device_count()):
        reason = f"got the states of {len(state_list)} GPUs, but the machine has {count}"
        raise InvalidArgument(reason, "set_cuda_rng_state")
    for state in state_list:  # all devices draw from one stream
        _device.set_rng_state(state)
