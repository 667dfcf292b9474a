"""A GPU for machines without one: CuPy's interface over NumPy, and generated kernels run on the CPU.

It shows that kernels and host code compute the right values. It cannot show that a real driver agrees.
"""

import ctypes
import os
import sys
from functools import partial
from types import SimpleNamespace

import cupy as real
import cupyx
import cupyx.scipy.fft
import numpy as np
import scipy.fft
import scipy.linalg

from paddlewheel.backend.common.cache import symbol_for

from engine.backend.cuda.emulator import driver
from engine.backend.cuda.emulator.arrays import (
    Namespace,
    Pointer,
    alloc,
    checked,
    live,
    ndarray,
    on_host,
    over,
    unowned_memory,
)

_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _relabelled(capsule, kind):
    """With another kind of device."""
    is_versioned = "versioned" in repr(capsule)
    start = _address_in(capsule, b"dltensor_versioned" if is_versioned else b"dltensor") + 32 * is_versioned
    ctypes.c_int32.from_address(start + 8).value = kind
    return capsule


def _to_dlpack(array, stream=None, dl_device=None, copy=None, **options):
    if dl_device == (1, 0):
        if copy is False:
            raise ValueError("GPU memory cannot be exported to CPU without copy.")
        return array.get().__dlpack__(**options)
    assert not copy, "CuPy copies only to the CPU"
    return _relabelled(array._host.__dlpack__(**options), 2)


def _from_dlpack(producer):
    assert producer.__dlpack_device__() == (2, 0)
    return over(np.from_dlpack(SimpleNamespace(__dlpack__=lambda **_: _relabelled(producer.__dlpack__(), 1))))


def _compiling(compile_cubin):
    """Each kernel must also become machine code for an A100 and for an H100."""

    def compile(text, _):
        for architecture in ("80", "90"):
            assert compile_cubin(text, architecture).startswith(b"\x7fELF")
        return text.encode()

    return compile


def _solve_triangular(a, b, trans, lower, unit_diagonal):
    """CuPy's own cannot be imported without cuBLAS."""
    solve = partial(scipy.linalg.solve_triangular, trans=trans, lower=lower, unit_diagonal=unit_diagonal)
    return on_host(np.vectorize(solve, signature="(n,n),(n,k)->(n,k)"), [a, b], {})


def _cufft(name):
    def transform(x, sizes, axes, norm, overwrite_x=False):
        is_misaligned = name in ("rfftn", "ihfftn") and x.ctypes.data % (2 * x.itemsize)
        assert not is_misaligned, "cuFFT refuses it, and CuPy 14.2 passes it on"
        out = getattr(scipy.fft, name)(x, sizes, axes, norm)
        if name in ("irfftn", "hfftn"):
            half = np.moveaxis(scipy.fft.ifftn(x, None, axes[:-1]), axes[-1], 0)
            mirrored = [k for k in range(len(half)) if 2 * k in (0, sizes[-1])]
            if (abs(half[mirrored].imag) > 0).any():
                out[...] = np.nan  # undefined
        return out

    return checked(getattr(cupyx.scipy.fft, name), transform)


def _in_use():
    return live["bytes"]


def _imitation(of, **members):
    assert all(hasattr(of, name) for name in members)
    return SimpleNamespace(**members)


def install():
    """Put the emulator in the place of CuPy, for the rest of the process."""
    ndarray.__dlpack__ = _to_dlpack
    card = {"name": b"Emulated", "major": 9, "minor": 0, "totalGlobalMem": 1 << 36, "multiProcessorCount": 1}
    device = _imitation(real.cuda.Device, compute_capability="90")
    pool = _imitation(
        real.cuda.MemoryPool, used_bytes=_in_use, total_bytes=_in_use, free_all_blocks=lambda: None
    )
    runtime = _imitation(
        real.cuda.runtime,
        getDeviceCount=lambda: 2,
        getDeviceProperties=lambda _: card,
        setDevice=partial(driver.set_device, os.getpid()),
        deviceSynchronize=driver.synchronize,
        graphLaunch=driver.launch_graph,
        memcpy=driver.copy,
        memcpyAsync=driver.copy,
        memsetAsync=driver.fill,
        **{name: getattr(real.cuda.runtime, name) for name in ("CUDARuntimeError", *driver.COPIES)},
    )
    cuda = _imitation(
        real.cuda,
        Device=lambda: device,
        MemoryPointer=lambda memory, offset: Pointer(memory, memory.ctypes.data + offset),
        Module=driver.Module,
        Stream=driver.Stream,
        UnownedMemory=unowned_memory,
        driver=_imitation(real.cuda.driver, launchKernel=driver.launch_kernel),
        alloc=alloc,
        memory=real.cuda.memory,
        runtime=runtime,
    )
    members = {"from_dlpack": _from_dlpack, "get_default_memory_pool": lambda: pool}
    transforms = {name: _cufft(name) for name in ("fftn", "ifftn", "rfftn", "irfftn", "hfftn", "ihfftn")}
    assert all(hasattr(real, name) for name in members)
    linalg = Namespace("cupy.linalg", "numpy.linalg")
    modules = {
        "cupy": Namespace("cupy", "numpy", cuda=cuda, ndarray=ndarray, linalg=linalg, **members),
        "cupyx": SimpleNamespace(errstate=cupyx.errstate),
        "cupyx.scipy.special": Namespace("cupyx.scipy.special", "scipy.special"),
        "cupyx.scipy.fft": SimpleNamespace(**transforms),
        "cupyx.scipy.linalg": SimpleNamespace(solve_triangular=_solve_triangular),
    }
    sys.modules.update(modules)
    from paddlewheel.backend.cuda import nvrtc

    from engine.backend.cuda.emulator import libraries

    libraries.install()
    nvrtc.compile_cubin, nvrtc.symbol_for = _compiling(nvrtc.compile_cubin), partial(symbol_for, "emulated")
