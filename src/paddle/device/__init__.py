"""Where tensors live: on the CPU."""

from __future__ import annotations

import re
from typing import TypeAlias

from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.tensor import Tensor

__all__ = [
    "get_all_custom_device_type",
    "get_device",
    "is_compiled_with_cinn",
    "is_compiled_with_cuda",
    "is_compiled_with_custom_device",
    "is_compiled_with_distribute",
    "is_compiled_with_ipu",
    "is_compiled_with_rocm",
    "is_compiled_with_xpu",
    "set_device",
]


class Place:
    """A device. The CPU is the only one, so all places are equal."""

    def is_cpu_place(self) -> bool:
        return True

    def is_gpu_place(self) -> bool:
        return False

    is_cuda_pinned_place = is_custom_place = is_xpu_place = is_gpu_place

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place)

    def __hash__(self) -> int:
        return hash(Place)

    def __repr__(self) -> str:
        return "Place(cpu)"


class CPUPlace(Place):
    """The CPU."""


PlaceLike: TypeAlias = Place | str | None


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


def set_device(device: PlaceLike) -> Place:
    """Choose the device for new tensors, which must be "cpu"."""
    return as_place(device)


def get_device(input: Tensor | None = None) -> str | int:
    """The name of the device for new tensors, or the number of the GPU that holds `input`: -1 for none."""
    return "cpu" if input is None else -1


def get_all_custom_device_type() -> list[str]:
    """The kinds of plug-in device: there are none."""
    return []


def is_compiled_with_custom_device(device_type: str) -> bool:
    """Whether there is a plug-in for `device_type`."""
    return device_type in get_all_custom_device_type()


def is_compiled_with_cinn() -> bool:
    """Whether Paddle's CINN compiler is supported."""
    return False


def is_compiled_with_cuda() -> bool:
    """Whether NVIDIA GPUs are supported."""
    return False


def is_compiled_with_distribute() -> bool:
    """Whether distributed training is supported."""
    return False


def is_compiled_with_ipu() -> bool:
    """Whether Graphcore IPUs are supported."""
    return False


def is_compiled_with_rocm() -> bool:
    """Whether AMD GPUs are supported."""
    return False


def is_compiled_with_xpu() -> bool:
    """Whether Kunlun XPUs are supported."""
    return False
