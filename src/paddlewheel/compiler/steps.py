"""The steps of a plan: launches of native kernels, jumps, and array kernels for ops without native ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.core.context import silenced
from paddlewheel.core.errors import PaddleError
from paddlewheel.core.ir import Array
from paddlewheel.cpu.launch import NO_PURPOSE, Buffer, Launch, Placed, Purpose


@dataclass(eq=False)
class HostStep:
    """An op's array kernel. Its results are used where it made them, without a copy."""

    name: str
    kernel: Callable[..., Any]
    inputs: Sequence[Placed]
    outputs: Sequence[Placed]
    purpose: Purpose = NO_PURPOSE

    @property
    def writes(self) -> list[Buffer]:
        return [place.buffer for place in self.outputs]

    @property
    def buffers(self) -> list[Buffer]:
        return [place.buffer for place in (*self.inputs, *self.outputs)]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        try:
            result = silenced().run(self.kernel, *inputs)
        except PaddleError as error:
            error.op = error.op or self.name
            raise
        arrays = [np.asarray(array, order="C") for array in ([result] if len(self.outputs) == 1 else result)]
        for array, place in zip(arrays, self.outputs, strict=True):
            # Native code is about to read it.
            assert array.shape == place.shape and array.dtype == place.dtype.numpy, (
                f"{self.name} broke its type rule"
            )
        return arrays


@dataclass(eq=False)
class Label:
    """A place to jump to."""

    writes: list[Buffer] = field(default_factory=list)
    """The buffers whose contents depend on the path that led here."""

    @property
    def buffers(self) -> list[Buffer]:
        return self.writes


@dataclass(eq=False)
class Jump:
    """Go to `label`, unless there is a condition and it holds."""

    label: Label
    unless: Placed | None = None
    writes: Sequence[Buffer] = ()

    @property
    def buffers(self) -> list[Buffer]:
        return [self.unless.buffer] if self.unless else []


Step: TypeAlias = Launch | HostStep | Label | Jump


def view(memory: Array, place: Placed, offset: int = 0) -> Array:
    """The tensor at `place`, whose buffer starts `offset` bytes after the first element of `memory`."""
    shape, strides, itemsize, start = place.layout
    dtype = place.dtype.numpy
    if 0 in shape:
        return np.empty(shape, dtype)
    if memory.flags.c_contiguous:
        return np.ndarray(shape, dtype, memory, offset + start, strides)
    address, read_only = memory.__array_interface__["data"]
    interface = {"version": 3, "shape": shape, "strides": strides, "typestr": f"|V{itemsize}"}
    interface["data"] = (address + offset + start, read_only)
    return np.asarray(SimpleNamespace(__array_interface__=interface, base=memory)).view(dtype)
