"""Where tensors live. An array names its device, as NumPy's do: "cpu", or "gpu" for the process's one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.context import context

CPU, GPU = "cpu", "gpu"


class Placement:
    """The process's choice of devices."""

    default = CPU
    """For new tensors, in all threads. `context.device` overrides it."""
    gpu: int | None = None
    """The number of the GPU, once one is in use."""
    upload: Callable[[Any], Any]
    """Copies a NumPy array to the GPU."""

    def use_gpu(self, number: int, upload: Callable[[Any], Any]) -> None:
        """Extension point: the CUDA back end calls this as it takes a GPU into use."""
        self.upload, self.gpu = upload, number


placement = Placement()

if hasattr(os, "register_at_fork"):  # CUDA does not work in a forked child
    os.register_at_fork(after_in_child=lambda: setattr(placement, "default", CPU))


def current_device() -> str:
    return context.device or placement.default


def on_device(array: Any, device: str) -> Any:
    """The array itself if it is there, otherwise a copy."""
    if array.device == device:
        return array
    return np.asarray(array) if device == CPU else placement.upload(array)


def common_device(arrays: Iterable[Any]) -> str:
    """Where an op on these runs. A one-element array on the CPU counts as a number, and suits any device."""
    found = {array.device: array for array in sorted(arrays, key=lambda array: array.size != 1)}
    if len(found) > 1 and found[CPU].size != 1:
        shapes = {device: list(array.shape) for device, array in found.items()}
        raise InvalidArgument(
            f"got a tensor of shape {shapes[GPU]} on the GPU and one of shape {shapes[CPU]} on the CPU. Move "
            "one with `.cuda()` or `.cpu()`, or call `paddle.set_device` before making either"
        )
    return GPU if GPU in found else CPU if found else current_device()
