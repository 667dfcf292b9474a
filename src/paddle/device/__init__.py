"""Where tensors live. Calling this module gives a `Device`."""

from __future__ import annotations

from contextlib import ExitStack

from paddle._lazy import lazy_attributes, make_callable
from paddle.device.accelerators import *
from paddle.device.constructors import *
from paddle.device.memory import *
from paddle.device.places import (
    CPUPlace,
    CUDAPinnedPlace,
    CUDAPlace,
    Device,
    Place,
    PlaceLike,
    XPUPinnedPlace,
    XPUPlace,
    as_place,
    creating_at,
    moved,
    name_of,
    names_device,
    resolve_device,
)
from paddle.device.streams import (
    Event,
    Stream,
    StreamContext,
    current_stream,
    is_current_stream_capturing,
    set_stream,
    stream_guard,
    synchronize,
)
from paddlewheel.tensor.devices import placement
from paddlewheel.tensor.generator import GeneratorState, default_generator
from paddlewheel.tensor.tensor import Tensor


def set_device(device: PlaceLike) -> Place:
    """Choose the device for new tensors, in all threads: "cpu", "gpu" or "gpu:1"."""
    placement.default = resolve_device(device)
    return as_place(device)


def get_device(input: Tensor | None = None) -> str | int:
    """The name of the device for new tensors, or the number of the GPU that holds `input`: -1 for none."""
    return name_of(as_place(None)) if input is None else input.get_device()


def set_default_device(device: PlaceLike) -> None:
    """As `set_device`."""
    set_device(device)


def get_default_device() -> Device:
    """The device for new tensors."""
    return Device()


class device_guard:
    """Choose this thread's device for the length of a `with` block."""

    def __init__(self, device: PlaceLike = None) -> None:
        self._place, self._entered = as_place(device), ExitStack()

    def __enter__(self) -> None:
        self._entered.enter_context(creating_at(self._place))

    def __exit__(self, *error: object) -> None:
        self._entered.close()


device = device_guard


def manual_seed(seed: int) -> None:
    """As `paddle.seed`."""
    default_generator.manual_seed(seed)


def get_rng_state(device: PlaceLike = None) -> GeneratorState:
    """The state of the device's random numbers."""
    as_place(device)
    return default_generator.get_state()


def set_rng_state(new_state: GeneratorState, device: PlaceLike = None) -> None:
    """Resume the random numbers from what `get_rng_state` gave."""
    as_place(device)
    default_generator.set_state(new_state)


__getattr__ = lazy_attributes(__name__, {})
make_callable(__name__, Device)
