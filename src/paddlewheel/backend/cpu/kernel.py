"""From a launch to the machine code of its kernel."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial

from paddlewheel.backend.common.buffers import Buffer, BufferView, Role
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.recipe import recipe_of
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cpu import jit
from paddlewheel.backend.cpu.builder import Builder
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Element, Pointer
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.layout import ALIGNMENT, Layout
from paddlewheel.support.threads import thread_count

_GAP = 128 << 10  # bytes
_loaded: dict[Target, dict[object, int]] = {}

_FLUSH_TO_ZERO, _DENORMALS_ARE_ZERO = 0x8000, 0x40  # bits of x86's MXCSR register


class Kernel(Builder):
    """A builder for `status = kernel(parameters, bases, task, thread)`.

    `parameters` points to the launch's words, and `bases` to the addresses of the run's arrays. A status
    other than 0 reports bad data.
    """

    def __init__(self, target: Target) -> None:
        super().__init__(target, 4)
        parameters, bases, self.task, self.thread = self.arguments
        self._parameters, self._bases, self._words = self.pointer(parameters), self.pointer(bases), 0
        self.status = self.variable(0)

    def lanes(self, dtype: DType) -> int:
        return self.target.vector_bytes // dtype.itemsize

    def next_word(self) -> Element:
        self._words += 1
        return self._parameters.word(self._words - 1)

    def next_address(self) -> Pointer:
        """From two words: a slot in `bases`, and a byte offset into that array."""
        return self.pointer(self._bases.word(self.next_word())) + self.next_word()

    def fail_unless(self, condition: Element) -> None:
        """End the task with a bad status. Unlike a select, a branch does not delay the loads after it."""
        with self.when(~condition):
            self.write(f"ret i64 1\n{self._label()}:")

    @contextmanager
    def flushing_subnormals(self) -> Iterator[None]:
        """In the block, x86 reads and writes subnormal numbers as zero."""
        before, during = self.stack(4), self.stack(4)
        self.call("llvm.x86.sse.stmxcsr", "void", before.typed)
        self.store(during, self.load(before, DType.INT32) | _FLUSH_TO_ZERO | _DENORMALS_ARE_ZERO)
        self.call("llvm.x86.sse.ldmxcsr", "void", during.typed)
        yield
        self.call("llvm.x86.sse.ldmxcsr", "void", before.typed)


def write(launch: Launch, target: Target) -> Kernel:
    """Run the launch's template, and return the builder that holds its code."""
    builder = Kernel(target)
    with builder.flushing_subnormals() if launch.flushes_subnormals and not target.is_arm else nullcontext():
        launch.kernel(builder, *launch.bind(builder.next_word, builder.next_address))
    return builder


def load_all(launches: Sequence[Launch], target: Target) -> list[int]:
    """The address of each launch's machine code. It pays to ask for many at once."""
    loaded = _loaded.setdefault(target, {})
    addresses = [loaded.get(launch.specialisation, 0) for launch in launches]
    if all(addresses):
        return addresses
    new = {launch.specialisation: launch for launch, address in zip(launches, addresses) if not address}
    functions = [
        jit.Function(launch.kernel.__name__, partial(_module, launch, target), recipe_of(specialisation))
        for specialisation, launch in new.items()
    ]
    loaded.update(zip(new, jit.load_all(functions, target)))
    return [address or loaded[launch.specialisation] for launch, address in zip(launches, addresses)]


def _module(launch: Launch, target: Target, name: str) -> str:
    builder = write(launch, target)
    return builder.module(name, builder.status.value)


def per_thread_scratch(shape: tuple[int, ...], dtype: DType) -> BufferView:
    """Scratch memory as `[thread, *shape]`, with wide gaps: a core's prefetcher runs past its own part."""
    own = Layout.dense(shape, dtype.itemsize)
    pitch = ceil_div(math.prod(shape) * dtype.itemsize, ALIGNMENT) * ALIGNMENT + _GAP
    layout = Layout((thread_count(), *shape), (pitch, *own.strides), dtype.itemsize)
    return BufferView(Buffer(Role.TEMPORARY, thread_count() * pitch), layout, dtype)
