"""The back end of each device. They load on first use: small programs never need LLVM, and most no CuPy."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from paddlewheel.compiler.cost import is_worth_compiling
from paddlewheel.compiler.settings import settings
from paddlewheel.ir.graph import Block
from paddlewheel.tensor.devices import CPU

if TYPE_CHECKING:
    from paddlewheel.backend.common.interface import Backend


def backend_for(device: str) -> Backend:
    if device == CPU:
        from paddlewheel.backend.cpu.backend import cpu_backend

        return cpu_backend(settings.instruction_set)
    from paddlewheel.backend.cuda.backend import cuda_backend

    return cuda_backend()


def prepare_to_compile(block: Block, device: str) -> None:
    """Load the compiler now if the block will need it, so that its first run does not have to."""
    if is_worth_compiling(block.operations):
        importlib.import_module("paddlewheel.compiler.plan")
        backend_for(device).start()
