"""Translations of the legacy ops that set or read sequence offsets (LoD).

In Paddle 1 a tensor may hold sequences end to end along its first axis, and carry the offsets at which they
start. Here every tensor is dense: the reader keeps the sequences' lengths in a tensor of their own.
"""

from __future__ import annotations

from paddlewheel.formats.legacy.call import LegacyCall, Outputs, RewriteTable, with_lengths
from paddlewheel.ir.dtypes import DType
from paddlewheel.tensor.tensor import Tensor

SEQUENCE_OPS = RewriteTable()


def repeated(call: LegacyCall, x: Tensor, repeats: Tensor) -> Tensor:
    """Each row of `x`, as many times as `repeats` says."""
    return call.emit("repeat_interleave_with_tensor_index", x, repeats, axis=0)


def _starts(call: LegacyCall, lengths: Tensor) -> Tensor:
    return call.emit("cumsum", lengths, 0, exclusive=True)


@SEQUENCE_OPS.register("lod_reset")
def _(call: LegacyCall) -> Outputs:
    if call.get("append"):
        raise ValueError("sequences of sequences are not supported")
    if (lengths := call.lengths("Y")) is None:
        offsets = call["Y|target_lod"]
        if not isinstance(offsets, Tensor):
            offsets = call.emit("assign_value", shape=[len(offsets)], dtype=DType.INT32, values=offsets)
        offsets = call.emit("cast", call.emit("flatten", offsets, 0, -1), DType.INT32)
        lengths = offsets[1:] - offsets[:-1]
    return with_lengths(lengths, Out=call.emit("assign", call["X"]))


@SEQUENCE_OPS.register("sequence_expand")
def _(call: LegacyCall) -> Tensor | Outputs:
    """Each row of `X`, or each sequence if it has any, once for each row of the same sequence of `Y`."""
    x, repeats = call["X"], call.sequences("Y")
    if (lengths := call.lengths("X")) is None:
        return repeated(call, x, repeats)
    sources, lengths = (repeated(call, each, repeats) for each in (_starts(call, lengths), lengths))
    shifts = repeated(call, sources - _starts(call, lengths), lengths)
    rows = call.emit("arange", 0, shifts.dims[0], 1, DType.INT32) + shifts
    return with_lengths(lengths, Out=call.emit("gather", x, rows))
