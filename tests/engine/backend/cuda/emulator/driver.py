"""Launches, copies, streams and graphs. Work is done at once, unless its stream is being captured."""

import ctypes
import os
import time
from functools import partial
from types import SimpleNamespace

import cupy as real

from engine.backend.cuda.emulator.arrays import at_address, traffic
from engine.backend.cuda.emulator.kernels import Kernel

COPIES = {
    "memcpyHostToDevice": "uploaded",
    "memcpyDeviceToHost": "downloaded",
    "memcpyDeviceToDevice": "copied",
}
_COUNTERS = {getattr(real.cuda.runtime, name): counter for name, counter in COPIES.items()}
_captures = {}


def enqueue(stream, work):
    _captures[stream].append(work) if stream else work()


class Module:
    def load(self, code):
        self._text = code.decode()

    def get_function(self, name):
        return SimpleNamespace(ptr=Kernel(self._text, name))


def launch_kernel(kernel, blocks, *rest):
    *geometry, stream, parameters, extra = rest
    assert geometry == [1, 1, 256, 1, 1, 0] and not extra
    words = at_address(ctypes.c_void_p.from_address(parameters).value, (kernel.word_count,), "int64")
    traffic["launches"] += 1
    enqueue(stream, partial(kernel.run, blocks, words.copy()))


class Stream:
    def __init__(self, non_blocking):
        assert non_blocking
        self.ptr = id(self)

    def begin_capture(self):
        assert self.ptr not in _captures
        _captures[self.ptr] = []
        time.sleep(0.001)  # other threads run during a real call too

    def end_capture(self):
        return SimpleNamespace(graphExec=_captures.pop(self.ptr))


def launch_graph(graph, stream):
    traffic["graphs"] += 1
    for work in graph:
        enqueue(stream, work)


def copy(destination, source, size, kind, stream=0):
    assert not stream
    traffic[_COUNTERS[kind]] += size
    ctypes.memmove(destination, source, size)


def fill(address, byte, size, stream):
    enqueue(stream, partial(ctypes.memset, address, byte, size))


def synchronize():
    assert not _captures, "CUDA refuses to wait for a device while one of its streams is captured"


def set_device(owner, number):
    assert os.getpid() == owner, "CUDA does not work after a fork"
