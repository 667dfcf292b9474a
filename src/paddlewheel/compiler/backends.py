"""The back end of each device. They load on first use: small programs never need LLVM, and most no CuPy."""

from __future__ import annotations

from typing import TYPE_CHECKING

from paddlewheel.compiler.settings import settings
from paddlewheel.core.devices import CPU

if TYPE_CHECKING:
    from paddlewheel.backend.interface import Backend


def backend_for(device: str) -> Backend:
    if device == CPU:
        from paddlewheel.cpu.backend import processor

        return processor(settings.instruction_set)
    from paddlewheel.cuda.backend import card

    return card()
