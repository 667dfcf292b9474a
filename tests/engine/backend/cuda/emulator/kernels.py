"""Generated CUDA kernels, compiled by g++ and run on the CPU."""

import ctypes
import hashlib
import os
import re
import subprocess
import tempfile
import threading
from functools import cache
from pathlib import Path

from paddlewheel.backend.common.cache import cache_folder

HERE = Path(__file__).parent
_running = threading.Lock()


def _library(text, *options, mode=ctypes.RTLD_LOCAL):
    text = (HERE / "device.hpp").read_text() + text.replace('#include "device.hpp"', "")
    folder = cache_folder().with_name("emulated")
    path = folder / hashlib.sha256(text.encode()).hexdigest()
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=folder)
        os.close(descriptor)
        command = ["g++", "-std=c++20", "-shared", "-fPIC", "-pipe", "-ffp-contract=off", *options]
        subprocess.run([*command, "-x", "c++", "-", "-o", draft], input=text, text=True, check=True)
        os.replace(draft, path)
    return ctypes.CDLL(str(path), mode)


@cache
def _launcher():
    text = (HERE / "threads.cpp").read_text()
    launch = _library(text, "-O1", "-U_FORTIFY_SOURCE", mode=ctypes.RTLD_GLOBAL).launch
    launch.argtypes = ctypes.c_void_p, ctypes.c_uint, ctypes.c_void_p
    return launch


class Kernel:
    def __init__(self, text, name):
        from paddlewheel.backend.cuda.nvrtc import INSTRUCTIONS

        self.word_count = int(re.search(r"struct Words { long long at\[(\d+)", text)[1])
        entry = f'extern "C" void entry(const Words* words) {{ {name}(*words); }}'
        _launcher()
        # A misaligned access, which a GPU refuses, traps here too.
        options = "-nostdlib", "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"
        self._entry = _library(text.removeprefix(INSTRUCTIONS) + entry, *options).entry

    def run(self, blocks, words):
        assert 0 < blocks < 2**31
        with _running:
            assert _launcher()(self._entry, blocks, words.ctypes.data) == 0, "threads missed a barrier"
