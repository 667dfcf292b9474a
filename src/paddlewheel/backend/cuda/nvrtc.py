"""From a launch to a function on the GPU, through NVRTC and the cache of kernels."""

from __future__ import annotations

from importlib import resources
from typing import Any

import cupy
from cuda.bindings import nvrtc

from paddlewheel.backend.common.cache import cached, symbol_for
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.cuda import gpu
from paddlewheel.backend.cuda.batching import Batch
from paddlewheel.backend.cuda.builder import Kernel
from paddlewheel.support.errors import Fault

INSTRUCTIONS, PRELUDE = (
    resources.files(__package__).joinpath(name).read_text("utf-8")
    for name in ("instructions.cuh", "prelude.cuh")
)
_loaded: dict[object, Any] = {}


def _checked(status: Any, *results: Any) -> Any:
    if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        raise RuntimeError(f"NVRTC failed with {status.name}")
    return results[0] if results else None


def compile_cubin(text: str, architecture: str) -> bytes:
    """Calls NVRTC directly, because CuPy's `RawKernel` has subnormal numbers flushed to zero."""
    options = [f"--gpu-architecture=sm_{architecture}".encode(), b"--fmad=false"]
    program = _checked(*nvrtc.nvrtcCreateProgram(text.encode(), b"kernel.cu", 0, [], []))
    try:
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            log = bytes(_checked(*nvrtc.nvrtcGetProgramLogSize(program)) + 1)
            nvrtc.nvrtcGetProgramLog(program, log)
            raise RuntimeError(f"NVRTC cannot compile for sm_{architecture}: {log.decode().rstrip(chr(0))}")
        cubin = bytes(_checked(*nvrtc.nvrtcGetCUBINSize(program)))
        _checked(*nvrtc.nvrtcGetCUBIN(program, cubin))
        return cubin
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def load(launch: Launch, architecture: str) -> tuple[Any, list[Fault]]:
    """The launch's kernel as a CuPy function, and what it checks its data for."""
    if launch.specialisation not in _loaded:
        name, kernel = launch.kernel.__name__, Kernel.of(launch)
        text = INSTRUCTIONS + PRELUDE + kernel.text(name, isinstance(launch, Batch))
        symbol = symbol_for(name, text, architecture, nvrtc.nvrtcVersion()[1:])
        gpu.select()
        module = cupy.cuda.Module()
        module.load(cached(symbol, lambda: compile_cubin(text, architecture)))
        _loaded.setdefault(launch.specialisation, (module.get_function(name), list(kernel.faults)))
    return _loaded[launch.specialisation]
