"""The steps of a plan: launches of native kernels, jumps, and array kernels for ops without native ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from paddlewheel.backend.common.buffers import Buffer, BufferView
from paddlewheel.backend.common.launch import NO_PROVENANCE, Launch
from paddlewheel.backend.profile import Provenance


@dataclass(eq=False)
class HostStep:
    """A call from Python of an op's array kernel. Later steps read its results without a copy."""

    name: str
    kernel: Callable[..., Any]
    inputs: Sequence[BufferView]
    outputs: Sequence[BufferView]
    provenance: Provenance = NO_PROVENANCE

    @property
    def writes(self) -> list[Buffer]:
        return [view.buffer for view in self.outputs]

    @property
    def buffers(self) -> list[Buffer]:
        return [view.buffer for view in (*self.inputs, *self.outputs)]


@dataclass(eq=False)
class Label:
    """The target of a jump."""

    writes: list[Buffer] = field(default_factory=list)
    """The buffers whose contents depend on the path that led here."""

    @property
    def buffers(self) -> list[Buffer]:
        return self.writes


@dataclass(eq=False)
class Jump:
    """Go to `label`. With `unless`, only if that bool is false."""

    label: Label
    unless: BufferView | None = None
    writes: Sequence[Buffer] = ()

    @property
    def buffers(self) -> list[Buffer]:
        return [self.unless.buffer] if self.unless else []


Step: TypeAlias = Launch | HostStep | Label | Jump
