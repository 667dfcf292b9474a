"""Which accelerators there are, for programs that ask before they choose one: none."""

from __future__ import annotations


def device_count() -> int:
    """The number of accelerators."""
    return 0


def is_available() -> bool:
    """Whether there is an accelerator."""
    return device_count() > 0


def get_all_device_type() -> list[str]:
    """The kinds of accelerator."""
    return []


def get_available_device() -> list[str]:
    """The names of the accelerators."""
    return []


def get_available_custom_device() -> list[str]:
    """The names of the plug-in devices."""
    return []


def get_cudnn_version() -> int | None:
    """The version of cuDNN, or None without it."""
    return None


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Whether bfloat16 can be used. It is emulated: ops compute in float32 and round once."""
    return including_emulation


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
