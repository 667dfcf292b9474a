"""Values of a recording that depend on no input, for attributes that must be known now."""

from __future__ import annotations

from paddlewheel.ir.dims import Dim, Extent
from paddlewheel.ir.graph import Array, Block, Value, dependencies
from paddlewheel.recording.interpreter import Interpreter
from paddlewheel.recording.recorder import Recorder
from paddlewheel.tensor.context import context


def fold_extent(extent: Extent) -> Extent:
    """`extent` as an int, if it is computed from constants alone."""
    recorder = context.recorder
    if recorder is None or not isinstance(extent, Dim):
        return extent

    def fold(leaf: Dim) -> Extent:
        value, index = leaf.operands
        array = _computed(recorder, value) if leaf.function == "item" else None
        return leaf if array is None else int(array.flat[index])

    return extent.evaluate(fold)


def _computed(recorder: Recorder, value: Value) -> Array | None:
    operations, sources = dependencies(recorder.operations, [value], ())
    captured = {capture.initial._data: capture.outer._data for capture in recorder.captures.values()}
    inputs = []
    for source in sources:  # a region may use a constant of the program around it
        if recorder.parent is None or source not in captured:
            return None
        if (array := _computed(recorder.parent, captured[source])) is None:
            return None
        inputs.append(array)
    block = Block(tuple(sources), tuple(operations), (value,))
    with context.using(recorder=None):
        return None if block.effects else Interpreter(block)(inputs)[0]
