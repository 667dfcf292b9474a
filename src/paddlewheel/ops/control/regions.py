"""Recording a branch or a loop body as a closed block.

A region is a pure function, so that a gradient can run it again. What it reads from outside becomes an
argument, what it writes there a result, and its random numbers follow from a position in the stream.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, TensorType, Value, extract, substitute
from paddlewheel.ir.op import Effect, Op
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import elementwise
from paddlewheel.ops.rules import INTEGER
from paddlewheel.ops.shape.views import detach
from paddlewheel.recording.recorder import Capture, Recorder, active_recorder
from paddlewheel.tensor.context import context
from paddlewheel.tensor.dispatch import composite, primitive, primitive_of_several
from paddlewheel.tensor.generator import STRIDE, default_generator, scramble
from paddlewheel.tensor.tape import Edge, attach, edge_of, snapshot
from paddlewheel.tensor.tensor import Tensor, storage_of, wrap_value


@primitive(
    internal=True, effects=Effect.RANDOM, array_kernel=lambda: np.array(default_generator.position, np.uint64)
)
def stream_position() -> TensorType:
    """The position of the global random stream, which is not moved."""
    return TensorType((), DType.UINT64)


@primitive_of_several(internal=True, effects=Effect.RANDOM)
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
    "key_after", 2, _key_after, lambda m, *operands: _key_after(*operands), internal=True, input_kinds=INTEGER
)


class _Keys:
    """The keys that follow the first `drawn` after `position`."""

    def __init__(self, position: Tensor, drawn: Tensor) -> None:
        self.position, self.drawn = position, drawn

    def __call__(self) -> Tensor:
        return key_after(*self.reserve(1))

    def reserve(self, count: int) -> tuple[Tensor, Tensor]:
        """Pass over `count` keys, and tell where they start."""
        before, self.drawn = self.drawn, self.drawn + count
        return self.position, before


class _RegionKeys(_Keys):
    """The keys of a region: `drawn` lives outside all regions, and is written in place."""

    def __init__(self, region: Region) -> None:
        self.region = region

    def reserve(self, count: int) -> tuple[Tensor, Tensor]:
        position, drawn = map(self.region.symbolic, self.region.outer_stream())
        before = snapshot(drawn)
        self.region.rebind(drawn, (before + count)._data)
        return position, before


@contextmanager
def _keys_from(recorder: Recorder, source: Callable[[], Tensor]) -> Iterator[None]:
    before, recorder.key_source = recorder.key_source, source
    try:
        yield
    finally:
        recorder.key_source = before


@composite(internal=True)
def keyed(position: Tensor, drawn: Tensor, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
    """A random op as a pure function: its keys are those that follow the first `drawn` after `position`."""
    recorder = active_recorder()
    with _keys_from(recorder, _Keys(position, drawn)):
        return recorder.decompose(op, args)


@composite(internal=True, gradient_rule=lambda g, out, x, value: g)
def overwritten(x: Tensor, value: Tensor) -> Tensor:
    """`x` after a write that the tape did not see: the elements of `value`, and the history of `x`."""
    return value


@overwritten.typed
def _(x: Tensor, value: Tensor) -> TensorType:
    return value.tensor_type


class Region(Recorder):
    """Records `function(*inputs)`, whose inputs have `types`, inside the recorder that is active."""

    parent: Recorder
    key_source: _Keys

    def __init__(self, function: Callable[..., Sequence[Tensor]], types: Sequence[TensorType] = ()) -> None:
        super().__init__(lowers=False, parent=active_recorder())
        self.key_source = _RegionKeys(self)
        self._stream: tuple[Tensor, Tensor] | None = None
        self._before_write: dict[tuple[Value, Edge | None], Tensor] = {}
        self.is_stale = False
        """It relied on a type that it went on to change, so as a loop's body it must be recorded again."""
        inputs = [self.argument(type, tracked=type.dtype.is_inexact) for type in types]
        self.inputs = [x._data for x in inputs]
        with self.active(grad_enabled=True):
            self.outputs = [self.symbolic(x) for x in function(*inputs)]

    def argument(self, type: TensorType, tracked: bool = False) -> Tensor:
        tensor = super().argument(type, tracked)
        edge_of(tensor)  # now, so that a later `stop_gradient` leaves a trace
        return tensor

    def _capture(self, tensor: Tensor) -> Capture:
        capture = super()._capture(tensor)
        if capture.outer is tensor:  # a gradient that is taken in here follows the history outside
            for inner in (capture.initial, capture.current):
                attach(inner, edge_of(tensor))
        return capture

    def rebind(self, tensor: Tensor, value: Value) -> None:
        if tensor._tracked and value is not tensor._data:
            self._before_write.setdefault((value, edge_of(tensor)), snapshot(tensor))
        super().rebind(tensor, value)

    @property
    def written(self) -> list[Capture]:
        return [capture for capture in self.captures.values() if capture.is_written]

    def close(self, outer: Sequence[Tensor], written: Sequence[Tensor], effects: bool = True) -> Block:
        """As a block from the inputs and `outer` to the outputs and the new values of `written`."""
        with self.active(grad_enabled=True, autocast=None):
            results = [self._with_tape_state(self.symbolic(x))._data for x in (*self.outputs, *written)]
            for x in outer:
                self.symbolic(x)
        arguments = self.inputs + [self.captures[id(x)].initial._data for x in outer]
        return extract(self.operations, arguments, results, effects)

    def apply_effects(self, written: Sequence[Tensor], values: Sequence[Tensor]) -> None:
        """In the parent, after the op: carry out this region's writes, and account for its random numbers."""
        for target, value in zip(written, values):
            capture = self.captures[id(target)]
            self.parent.rebind(target, value._data)
            storage_of(target).mark_written()
            if context.grad_enabled and (
                capture.current._edge != capture.initial._edge or not target._tracked
            ):
                attach(target, edge_of(value))
        for tensor in self.observed.values():  # this refuses one that Python read and the region writes
            self.parent.observe(tensor)
        self.parent.differentiates |= self.differentiates
        if self._stream is not None and not isinstance(self.parent, Region):
            skip_keys(self._stream[1])

    def _call(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        if self.lowers or op.inline or op is detach:
            return super()._call(op, args)
        return super()._call(op, substitute(Tensor, self._with_tape_state, args))

    def _with_tape_state(self, x: Tensor) -> Tensor:
        """`x`, with its state on the tape spelled out as ops, because the block outlives the tape.

        `stop_gradient` and `no_grad` become `detach`, and a write that the tape did not see `overwritten`. A
        tensor that merely has no history is left alone: it may have one in a later iteration.
        """
        if not x.dtype.is_inexact or (x._data.constant is not None and not x._tracked):
            return x
        if not context.grad_enabled or (x._edge is not None and not x._tracked):
            return detach(x)
        before = self._before_write.get((x._data, x._edge))
        if before is None:
            return x
        return super()._call(overwritten, (self._with_tape_state(before), wrap_value(x._data)))

    def _record_whole(self, op: Op[..., Any], args: tuple[Any, ...], tracked: bool) -> Any:
        """Record the op, or if it draws random keys its pure form `keyed`."""
        keys: list[Tensor] = []

        def stand_in() -> Tensor:
            keys.append(full((), 0, DType.UINT64))
            return keys[-1]

        with _keys_from(self, stand_in):
            result = super()._record_whole(op, args, tracked)
        if not keys:
            return result
        self.values.difference_update(self.operations.pop().results)
        return keyed(*self.key_source.reserve(len(keys)), op, args)

    def outer_stream(self) -> tuple[Tensor, Tensor]:
        """The random stream's position outside all regions, and how many keys were drawn since."""
        if isinstance(self.parent, Region):
            return self.parent.outer_stream()
        if self._stream is None:
            with self.parent.active():
                self._stream = stream_position(), full((), 0, DType.UINT64)
        return self._stream
