"""Which accelerators there are, for programs that ask before they choose one."""

from __future__ import annotations

from typing import NamedTuple

from paddle.device.places import CUDAPlace, PlaceLike, as_place
from paddlewheel.backend.cuda import startup
from paddlewheel.support.errors import InvalidArgument


class DeviceProperties(NamedTuple):
    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int


def gpu_number(device: PlaceLike) -> int:
    place = as_place("gpu" if device is None else device)
    if not isinstance(place, CUDAPlace):
        raise InvalidArgument(f"needs a GPU, but got {device!r}")
    return place.get_device_id()


def get_device_properties(device: PlaceLike = None) -> DeviceProperties:
    """A GPU's name, compute capability, bytes of memory and number of multiprocessors."""
    found = startup.properties(gpu_number(device))
    numbers = (found[key] for key in ("major", "minor", "totalGlobalMem", "multiProcessorCount"))
    return DeviceProperties(found["name"].decode(), *numbers)


def get_device_name(device: PlaceLike = None) -> str:
    """A GPU's name."""
    return get_device_properties(device).name


def get_device_capability(device: PlaceLike = None) -> tuple[int, int]:
    """A GPU's compute capability."""
    return get_device_properties(device)[1:3]


def current_device() -> int:
    """The number of the GPU that this process uses, or would use; 0 if there is none."""
    return gpu_number(None) if is_available() else 0


def device_count() -> int:
    """The number of accelerators."""
    return startup.count()


def is_available() -> bool:
    """Whether there is an accelerator."""
    return device_count() > 0


def get_all_device_type() -> list[str]:
    """The kinds of accelerator."""
    return ["gpu"] if is_available() else []


def get_available_device() -> list[str]:
    """The names of the accelerators."""
    return [f"gpu:{number}" for number in range(device_count())]


def get_available_custom_device() -> list[str]:
    """The names of the plug-in devices."""
    return []


def get_cudnn_version() -> int | None:
    """The version of cuDNN, or None without it."""
    return None


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Whether bfloat16 can be used. Where no GPU multiplies it, it counts as emulated."""
    return including_emulation or (is_available() and get_device_capability() >= (8, 0))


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
    """Whether an NVIDIA GPU can be used: there is one, with its driver, and CuPy is installed."""
    return is_available()


def is_compiled_with_distribute() -> bool:
    """Whether distributed training is supported."""
    return True


def is_compiled_with_ipu() -> bool:
    """Whether Graphcore IPUs are supported."""
    return False


def is_compiled_with_rocm() -> bool:
    """Whether AMD GPUs are supported."""
    return False


def is_compiled_with_xpu() -> bool:
    """Whether Kunlun XPUs are supported."""
    return False
