"""Calling NVIDIA's C libraries, for which CuPy has no binding that a CUDA graph can capture."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from cuda import pathfinder

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.cuda.tf32 import Allowed
from paddlewheel.support.errors import PreconditionNotMet

ALIGNMENT = 16
"""In bytes, of every tensor that a library gets."""


class Routine(Protocol):
    """A library's plan for one problem."""

    workspace_size: int

    def __call__(self, addresses: Sequence[int], workspace: int, stream: int) -> None: ...


class LibraryCall(Launch):
    """A launch whose `kernel` is a function from a problem and the TF32 settings to a `Routine`."""

    @classmethod
    def of(
        cls,
        plan: Callable[[Any, Allowed], Any],
        problem: tuple[Any, ...],
        inputs: Sequence[BufferView],
        outputs: Sequence[BufferView],
    ) -> LibraryCall:
        addresses = [view.address for view in (*inputs, *outputs)]
        return cls(plan, 1, (problem, *addresses), [view.buffer for view in outputs])


class Library(NamedTuple):
    """The functions of a shared library. Each gives a status, which is 0 for success."""

    functions: Any
    prefix: str
    describe: str
    """The name of the function that gives a status as text."""

    @classmethod
    def load(cls, name: str, describe: str) -> Library:
        try:
            found = pathfinder.load_nvidia_dynamic_lib(name)
        except pathfinder.DynamicLibNotFoundError:
            raise PreconditionNotMet(f"found no {name} library: install paddlewheel's `cuda` extra") from None
        return cls(ctypes.CDLL(found.abs_path), name, describe)

    def function(self, name: str, *parameters: Any) -> Callable[..., int]:
        function = getattr(self.functions, self.prefix + name)
        function.argtypes = parameters
        return function

    def check(self, status: int) -> None:
        if status:
            describe = getattr(self.functions, self.prefix + self.describe)
            describe.restype = ctypes.c_char_p
            raise RuntimeError(f"{self.prefix} failed with {describe(status).decode()}")
