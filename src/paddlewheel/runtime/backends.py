"""The back end of each device. They load on first use: small programs never need LLVM, and most no CuPy."""

from __future__ import annotations

from typing import TYPE_CHECKING

from paddlewheel.compiler.settings import settings
from paddlewheel.tensor.devices import CPU

if TYPE_CHECKING:
    from paddlewheel.backend.common.interface import Backend


def backend_for(device: str) -> Backend:
    if device == CPU:
        from paddlewheel.backend.cpu.backend import cpu_backend

        return cpu_backend(settings.instruction_set)
    from paddlewheel.backend.cuda.backend import cuda_backend

    return cuda_backend()
