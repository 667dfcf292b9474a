"""The ways to name a device. The CPU is the only one."""

from __future__ import annotations

import re
from typing import TypeAlias

from paddlewheel.core.errors import InvalidArgument


class Place:
    """A device. The CPU is the only one, so all places are equal."""

    def is_cpu_place(self) -> bool:
        return True

    def is_gpu_place(self) -> bool:
        return False

    is_cuda_pinned_place = is_custom_place = is_ipu_place = is_xpu_pinned_place = is_xpu_place = is_gpu_place

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place)

    def __hash__(self) -> int:
        return hash(Place)

    def __repr__(self) -> str:
        return "Place(cpu)"


class CPUPlace(Place):
    """The CPU."""


class _AbsentPlace(Place):
    """Programs test for these with `isinstance`. Making one is an error, as in Paddle's CPU build."""

    def __init__(self, *_: object) -> None:
        raise InvalidArgument(f"there is no {type(self).__name__}: paddlewheel runs on 'cpu'")


class CUDAPlace(_AbsentPlace):
    """An NVIDIA GPU."""


class CUDAPinnedPlace(_AbsentPlace):
    """Host memory that a GPU reads directly."""


class XPUPlace(_AbsentPlace):
    """A Kunlun accelerator."""


PlaceLike: TypeAlias = Place | str | None


class Device(str):
    """A device's name, with the `type` and `index` that PyTorch's devices have."""

    type = "cpu"
    index = None  # type: ignore[assignment]

    def __new__(cls, type: PlaceLike = None, index: int | None = None) -> Device:
        as_place(type if index is None else f"{type}:{index}")
        return super().__new__(cls, "cpu")


def names_device(target: object) -> bool:
    """Whether `target` is meant as a device, available or not, rather than as a dtype."""
    return isinstance(target, Place) or (
        isinstance(target, str) and re.match(r"(?i)[a-z]pu|cuda|\w+:", target) is not None
    )


def as_place(place: PlaceLike) -> Place:
    """Any way that users name the CPU. Another device is an error."""
    if place is None or isinstance(place, Place) or str(place).lower() in ("cpu", "cpu:0"):
        return CPUPlace()
    raise InvalidArgument(f"device {place!r} is not available: paddlewheel runs on 'cpu'")
