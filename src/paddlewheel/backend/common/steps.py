"""The steps of a plan: launches of native kernels, jumps, and array kernels for ops without native ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from paddlewheel.backend.common.buffers import Buffer, BufferView
from paddlewheel.backend.common.launch import NO_PURPOSE, Launch
from paddlewheel.backend.profile import Provenance
from paddlewheel.support.errors import PaddleError
from paddlewheel.tensor.context import silenced


@dataclass(eq=False)
class HostStep:
    """An op's array kernel. Its results are used where it made them, without a copy."""

    name: str
    kernel: Callable[..., Any]
    inputs: Sequence[BufferView]
    outputs: Sequence[BufferView]
    provenance: Provenance = NO_PURPOSE

    @property
    def writes(self) -> list[Buffer]:
        return [place.buffer for place in self.outputs]

    @property
    def buffers(self) -> list[Buffer]:
        return [place.buffer for place in (*self.inputs, *self.outputs)]

    def run(self, inputs: Sequence[Any], row_major: Callable[[Any], Any]) -> list[Any]:
        try:
            result = silenced().run(self.kernel, *inputs)
        except PaddleError as error:
            error.op = error.op or self.name
            raise
        arrays = list(map(row_major, [result] if len(self.outputs) == 1 else result))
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
    unless: BufferView | None = None
    writes: Sequence[Buffer] = ()

    @property
    def buffers(self) -> list[Buffer]:
        return [self.unless.buffer] if self.unless else []


Step: TypeAlias = Launch | HostStep | Label | Jump
