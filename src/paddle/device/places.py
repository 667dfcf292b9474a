"""The ways to name a device: the CPU, or an NVIDIA GPU."""

from __future__ import annotations

import re
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

from paddlewheel.backend.cuda import startup
from paddlewheel.ranks.environment import selected_gpu
from paddlewheel.support.errors import InvalidArgument, PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import CPU, GPU, current_device, placement
from paddlewheel.tensor.tape import to_device
from paddlewheel.tensor.tensor import Tensor


class Place:
    """A device."""

    _gpu: int | None = None

    def is_cpu_place(self) -> bool:
        return self._gpu is None

    def is_gpu_place(self) -> bool:
        return self._gpu is not None

    def is_xpu_place(self) -> bool:
        return False

    is_cuda_pinned_place = is_custom_place = is_ipu_place = is_xpu_pinned_place = is_xpu_place

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place) and other._gpu == self._gpu

    def _equals(self, other: Place) -> bool:
        return self == other

    def __hash__(self) -> int:
        return hash(self._gpu)

    def __repr__(self) -> str:
        return f"Place({name_of(self)})"


class CPUPlace(Place):
    """The CPU."""


class CUDAPlace(Place):
    """An NVIDIA GPU."""

    _gpu: int

    def __init__(self, device_id: int, /) -> None:
        try:
            startup.check_number(device_id)
        except PreconditionNotMet as error:
            raise InvalidArgument(f"device 'gpu:{device_id}' is not available: {error.args[0]}") from None
        self._gpu = device_id

    def get_device_id(self) -> int:
        """The GPU's number."""
        return self._gpu

    gpu_device_id = get_device_id


class _AbsentPlace(Place):
    """Programs test for these with `isinstance`. Making one is an error."""

    def __init__(self, *_: object) -> None:
        raise InvalidArgument(f"there is no {type(self).__name__}: paddlewheel runs on 'cpu' and 'gpu'")


class CUDAPinnedPlace(_AbsentPlace):
    """Host memory that a GPU reads directly."""


class XPUPlace(_AbsentPlace):
    """A Kunlun accelerator."""

    def __init__(self, dev_id: int) -> None:
        super().__init__()


class XPUPinnedPlace(_AbsentPlace):
    """Host memory that a Kunlun accelerator reads directly."""


class CustomPlace(_AbsentPlace):
    """A device that a vendor's plug-in drives."""


PlaceLike: TypeAlias = Place | str | int | None


class Device(str):
    """A device's name, with the `type` and `index` that PyTorch's devices have."""

    type: str
    index: Any

    def __new__(cls, type: PlaceLike = None, index: int | None = None) -> Device:
        number = as_place(type if index is None else f"{type}:{index}")._gpu
        device = super().__new__(cls, "cpu" if number is None else f"cuda:{number}")
        device.type, device.index = device.partition(":")[0], number
        return device


def names_device(target: object) -> bool:
    """Whether `target` is meant as a device, available or not, rather than as a dtype."""
    return isinstance(target, Place) or (
        isinstance(target, str) and re.match(r"(?i)[a-z]pu|cuda|\w+:", target) is not None
    )


def name_of(place: Place) -> str:
    return "cpu" if place._gpu is None else f"gpu:{place._gpu}"


def as_place(place: PlaceLike) -> Place:
    """Any way that users name a device: a number is that of a GPU, and None means the current device."""
    if isinstance(place, Place):
        return place
    if type(place) is int:
        return CUDAPlace(place)
    name = str(current_device() if place is None else place).lower()
    if name in ("cpu", "cpu:0"):
        return CPUPlace()
    if found := re.fullmatch(r"(?:gpu|cuda)(?::(\d+))?", name):
        own = selected_gpu() if placement.gpu is None else placement.gpu
        return CUDAPlace(int(found[1] or own))
    raise InvalidArgument(f"device {place!r} is not available: paddlewheel runs on 'cpu' and 'gpu'")


def resolve_device(place: PlaceLike) -> str:
    """The engine's name for the device, which is now ready for tensors."""
    if place is None:
        return current_device()
    if (number := as_place(place)._gpu) is None:
        return CPU
    startup.activate(number)
    return GPU


def moved(tensor: Tensor, place: PlaceLike) -> Tensor:
    """The tensor on the device `place`. With None, it stays where it is."""
    return tensor if place is None else to_device(tensor, resolve_device(place))


def creating_at(place: PlaceLike) -> AbstractContextManager[None]:
    """For a `with` block in which this thread's new tensors go to `place`."""
    return nullcontext() if place is None else context.using(device=resolve_device(place))
