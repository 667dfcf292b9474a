"""Recording a branch or a loop body as a closed block.

A region is a pure function, so that a gradient can run it again. What it reads from outside becomes an
argument, what it writes there a result, and its random numbers follow from a position in the stream.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from paddlewheel.core.autodiff import attach, edge_of, snapshot
from paddlewheel.core.context import context
from paddlewheel.core.dtypes import DType
from paddlewheel.core.generator import STRIDE, default_generator, scramble
from paddlewheel.core.ir import Block, Effect, TensorType, Value, extract, find, substitute
from paddlewheel.core.op import Op, composite, primitive, primitive_of_several
from paddlewheel.core.recorder import Capture, Recorder
from paddlewheel.core.tensor import Tensor, storage_of
from paddlewheel.ops.creation import full
from paddlewheel.ops.elementwise import elementwise
from paddlewheel.ops.rules import INTEGER
from paddlewheel.ops.views import detach


@primitive(effects=Effect.RANDOM, array_kernel=lambda: np.array(default_generator.position, np.uint64))
def stream_position() -> TensorType:
    return TensorType((), DType.UINT64)


@primitive_of_several(effects=Effect.RANDOM)
def skip_keys(count: Tensor) -> tuple[TensorType, ...]:
    """Move the stream past the keys that a region used."""
    return ()


@skip_keys.kernel
def _(count: Any) -> list[Any]:
    default_generator.skip(int(count))
    return []


def _key_after(position: Any, count: Any) -> Any:
    return scramble(position + (count + 1) * STRIDE)


key_after = elementwise(
    "key_after", 2, _key_after, lambda m, *operands: _key_after(*operands), accepts=INTEGER
)


@contextmanager
def _keys_from(recorder: Recorder | None, source: Callable[[], Tensor]) -> Iterator[None]:
    assert recorder is not None
    before, recorder.key_source = recorder.key_source, source
    try:
        yield
    finally:
        recorder.key_source = before


@composite()
def keyed(position: Tensor, drawn: Tensor, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
    """A random op as a pure function: its keys are those that follow the first `drawn` after `position`."""
    counts = itertools.count()
    with _keys_from(context.recorder, lambda: key_after(position, drawn + next(counts))):
        return op(*args)


class Region(Recorder):
    """Records `function(*inputs)`, whose inputs have `types`, inside the recorder that is active."""

    parent: Recorder

    def __init__(self, function: Callable[..., Sequence[Tensor]], types: Sequence[TensorType] = ()) -> None:
        super().__init__(lowers=False, parent=context.recorder)
        self.key_source = self._next_key
        self._stream: tuple[Tensor, Tensor] | None = None
        self._differentiable: set[Value] = set()
        inputs = [self.argument(type, tracked=type.dtype.is_inexact) for type in types]
        self.inputs = [x._data for x in inputs]
        with self.active(grad_enabled=True):
            self.outputs = [self.symbolic(x) for x in function(*inputs)]

    def argument(self, type: TensorType, tracked: bool = False) -> Tensor:
        tensor = super().argument(type, tracked)
        self._differentiable.add(tensor._data)
        return tensor

    @property
    def written(self) -> list[Capture]:
        return [capture for capture in self.captures.values() if capture.is_written]

    def close(self, outer: Sequence[Tensor], written: Sequence[Tensor], effects: bool = True) -> Block:
        """As a block from the inputs and `outer` to the outputs and the new values of `written`."""
        with self.active(grad_enabled=True):
            results = [self._marked(self.symbolic(x))._data for x in (*self.outputs, *written)]
            for x in outer:
                self.symbolic(x)
        arguments = self.inputs + [self.captures[id(x)].initial._data for x in outer]
        return extract(self.operations, arguments, results, effects)

    def deliver(self, written: Sequence[Tensor], values: Sequence[Tensor]) -> None:
        """In the parent, after the op: carry out this region's writes, and account for its random numbers."""
        for target, value in zip(written, values):
            capture = self.captures[id(target)]
            self.parent.rebind(target, value._data)
            storage_of(target).mark_written()
            if capture.current._edge != capture.initial._edge and context.grad_enabled:
                attach(target, edge_of(value))
        if self._stream is not None and not isinstance(self.parent, Region):
            skip_keys(self._stream[1])

    def _call(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        if self.lowers or op.inline or op is detach:
            return super()._call(op, args)
        marked = substitute(Tensor, self._marked, args)
        result = super()._call(op, marked)
        for tensor in find(Tensor, [result]):
            if tensor._tracked:
                self._differentiable.add(tensor._data)
        return result

    def _marked(self, x: Tensor) -> Tensor:
        """The block outlives the tape, so a `stop_gradient` or `no_grad` must be in it, as an op."""
        stops = not (x._tracked and context.grad_enabled)
        if stops and x._data in self._differentiable and x.dtype.is_inexact:
            stopped = detach(x)
            stopped._tracked = False
            return stopped
        return x

    def _record_whole(self, op: Op[..., Any], args: tuple[Any, ...], tracked: bool) -> Any:
        keys: list[Tensor] = []

        def stand_in() -> Tensor:
            keys.append(full((), 0, DType.UINT64))
            return keys[-1]

        with _keys_from(self, stand_in):
            result = super()._record_whole(op, args, tracked)
        if not keys:
            return result
        self.values.difference_update(self.operations.pop().results)
        return keyed(*self._advance(len(keys)), op, args)

    def _next_key(self) -> Tensor:
        return key_after(*self._advance(1))

    def _advance(self, count: int) -> tuple[Tensor, Tensor]:
        """The stream's position outside all regions, and how many keys were drawn since, before these."""
        position, drawn = map(self.symbolic, self._outer_stream())
        before = snapshot(drawn)
        self.rebind(drawn, (before + count)._data)
        return position, before

    def _outer_stream(self) -> tuple[Tensor, Tensor]:
        if isinstance(self.parent, Region):
            return self.parent._outer_stream()
        if self._stream is None:
            with self.parent.active():
                self._stream = stream_position(), full((), 0, DType.UINT64)
        return self._stream
