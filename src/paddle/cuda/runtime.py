"""Direct calls of the CUDA runtime, through CuPy."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from paddle.device.accelerators import gpu_number
from paddle.device.places import PlaceLike
from paddlewheel.backend.cuda import startup

_SUCCESS = 0


class CudaError(RuntimeError):
    """A call of the CUDA runtime has failed with the status `code`."""

    def __init__(self, code: int) -> None:
        super().__init__(code)
        self.code = code

    def __str__(self) -> str:
        return f"{_describe(self.code) if startup.count() else 'CUDA error'} ({self.code})"


def check_error(res: int) -> None:
    """Raise `CudaError` unless the status `res`, from a function of `cudart()`, means success."""
    if res != _SUCCESS:
        raise CudaError(int(res))


def mem_get_info(device: PlaceLike = None) -> tuple[int, int]:
    """The free and the total bytes of a GPU's memory, which other processes use too."""
    number = gpu_number(device)
    import cupy

    with cupy.cuda.Device(number):
        return cupy.cuda.runtime.memGetInfo()


def cudart() -> SimpleNamespace:
    """The CUDA runtime's functions for profilers and page-locked memory. They give a status, or 0."""
    startup.required_count()
    from cupy.cuda import runtime

    def with_status(function: Callable[..., None]) -> Callable[..., int]:
        def call(*args: Any) -> int:
            try:
                function(*args)
            except runtime.CUDARuntimeError as error:
                return error.status
            return _SUCCESS

        return call

    return SimpleNamespace(
        cudaError=SimpleNamespace(success=_SUCCESS),
        cudaGetErrorString=_describe,
        cudaHostRegister=with_status(runtime.hostRegister),
        cudaHostUnregister=with_status(runtime.hostUnregister),
        cudaMemGetInfo=mem_get_info,
        cudaProfilerStart=with_status(runtime.profilerStart),
        cudaProfilerStop=with_status(runtime.profilerStop),
    )


def _describe(status: int) -> str:
    import cupy

    return str(cupy.cuda.runtime.CUDARuntimeError(status))
