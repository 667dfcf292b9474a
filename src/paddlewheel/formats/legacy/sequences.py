"""Translations of the legacy ops that set or read sequence offsets (LoD).

In Paddle 1 a tensor may hold sequences end to end along its first axis, and carry the offsets at which they
start. Here every tensor is dense: the reader keeps the sequences' lengths in a tensor of their own.
"""

from __future__ import annotations

from paddlewheel.formats.legacy.call import LegacyCall, Outputs, RewriteTable, with_lengths
from paddlewheel.ir.dims import Extent, larger, product, smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type, assign
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.masks import masked_select
from paddlewheel.ops.indexing.segments import per_row, reduce_segments
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import clip, maximum, sqrt
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.math.transcendental import exp
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.repetition import repeat_interleave_with_tensor_index
from paddlewheel.ops.shape.views import extract_slice, move_axis, raveled, reshape_to
from paddlewheel.tensor.tensor import Tensor, item_of

SEQUENCE_OPS = RewriteTable()


def repeated(x: Tensor, repeats: Tensor) -> Tensor:
    """Each row of `x`, as many times as `repeats` says."""
    return repeat_interleave_with_tensor_index(x, repeats, 0)


def _starts(lengths: Tensor) -> Tensor:
    return cumsum(as_type(lengths, DType.INT64), 0, False, True)


class Sequences:
    """Where the sequences lie in `rows` rows."""

    def __init__(self, lengths: Tensor, rows: Extent) -> None:
        fit = reduction.sum(lengths) == full((), rows, DType.INT64)
        self.lengths = checked(
            as_type(lengths, DType.INT64), fit, "the offsets must end at the number of rows"
        )
        self.count, self.starts = lengths.dims[0], _starts(self.lengths)
        self.owners = reshape_to(repeated(iota(self.count), self.lengths), (rows,))
        """For each row, the sequence that it belongs to."""
        self.steps = iota(rows) - self.of_rows(self.starts)
        """For each row, its position in its sequence."""

    @classmethod
    def of(cls, call: LegacyCall, slot: str) -> Sequences:
        return cls(call.sequences(slot), call[slot].dims[0])

    def of_rows(self, x: Tensor) -> Tensor:
        """For each row, what `x` has for its sequence."""
        return take(x, [self.owners], 0)

    def padded(self, x: Tensor) -> Tensor:
        """The rows as `[sequence, step, ...]`. The padding repeats other rows."""
        longest = item_of(reduction.max(self.lengths))
        return _rows_at(x, reshape_to(self.starts, (self.count, 1)) + iota(longest))

    def packed(self, x: Tensor) -> Tensor:
        """The inverse of `padded`."""
        return take(x, [self.owners, self.steps], 0)

    def reversed(self, x: Tensor) -> Tensor:
        """The rows of each sequence from last to first."""
        return take(x, [self.of_rows(self.starts + self.lengths - 1) - self.steps], 0)


def _rows_at(x: Tensor, places: Tensor) -> Tensor:
    """The rows at `places`, or the nearest ones that exist."""
    return take(x, [clip(places, 0, full((), x.dims[0] - 1, DType.INT64))], 0)


def or_minus_one(rows: Tensor) -> Tensor:
    """A matrix; or if it has no rows `[[-1]]`, which callers test for."""
    total, width = rows.dims
    padded = concat([rows, full((1, width), -1, rows.dtype)], 0)
    return extract_slice(padded, (0, 0), (larger(total, 1), 1 + (width - 1) * smaller(total, 1)), (1, 1))


@SEQUENCE_OPS.register("lod_reset")
def _(call: LegacyCall) -> Outputs:
    if call.get("append"):
        raise ValueError("sequences of sequences are not supported")
    if (lengths := call.lengths("Y")) is None:
        offsets = call["Y|target_lod"]
        if not isinstance(offsets, Tensor):
            offsets = call.emit("assign_value", shape=[len(offsets)], dtype=DType.INT32, values=offsets)
        offsets = as_type(raveled(offsets), DType.INT32)
        lengths = offsets[1:] - offsets[:-1]
    return with_lengths(lengths, Out=assign(call["X"]))


@SEQUENCE_OPS.register("sequence_expand")
def _(call: LegacyCall) -> Outputs:
    """Each row of `X`, or each sequence if it has any, once for each row of the same sequence of `Y`."""
    x, repeats = call["X"], call.sequences("Y")
    if (lengths := call.lengths("X")) is None:
        return with_lengths(None, Out=repeated(x, repeats))
    sources, lengths = repeated(_starts(lengths), repeats), repeated(lengths, repeats)
    shifts = repeated(sources - _starts(lengths), lengths)
    return with_lengths(lengths, Out=take(x, [iota(shifts.dims[0]) + shifts], 0))


@SEQUENCE_OPS.register("sequence_pool")
def _(call: LegacyCall) -> Outputs:
    x, sequences, how = call["X"], Sequences.of(call, "X"), call.get("pooltype", "AVERAGE")
    lengths = per_row(sequences.lengths, x)
    if how in ("FIRST", "LAST"):
        out = _rows_at(x, sequences.starts + (sequences.lengths - 1 if how == "LAST" else 0))
    else:
        combined = {"AVERAGE": "MEAN", "SQRT": "SUM"}.get(how, how)
        out, _ = reduce_segments(x, sequences.owners, sequences.count, combined)
        if how == "SQRT":
            out = out / sqrt(as_type(maximum(lengths, 1), x.dtype))
    return with_lengths(None, Out=where(lengths > 0, out, call.get("pad_value", 0.0)))


@SEQUENCE_OPS.register("sequence_softmax")
def _(call: LegacyCall) -> Tensor:
    x, sequences = call["X"], Sequences.of(call, "X")

    def over_sequence(values: Tensor, how: str) -> Tensor:
        return sequences.of_rows(reduce_segments(values, sequences.owners, sequences.count, how)[0])

    weights = exp(x - over_sequence(x, "MAX"))
    return weights / over_sequence(weights, "SUM")


@SEQUENCE_OPS.register("sequence_conv")
def _(call: LegacyCall) -> Tensor:
    """A convolution along each sequence, which is padded with zeros."""
    if call.get("paddingTrainable") or call.get("contextStride", 1) != 1:
        raise ValueError("learnt padding and strides are not supported")
    x, sequences = call["X"], Sequences.of(call, "X")
    (rows, features), taps = x.dims, call["contextLength"]
    shifts = iota(taps) + call.get("contextStart", 0)
    steps = per_row(sequences.steps, x) + shifts
    is_inside = (steps >= 0) & (steps < per_row(sequences.of_rows(sequences.lengths), x))
    windows = where(reshape_to(is_inside, (rows, taps, 1)), _rows_at(x, per_row(iota(rows), x) + shifts), 0)
    return matmul(reshape_to(windows, (rows, taps * features)), call["Filter"])


@SEQUENCE_OPS.register("im2sequence")
def _(call: LegacyCall) -> Outputs:
    """Each image as a sequence of its patches."""
    if "Y" in call.op.inputs:
        raise ValueError("a size for each image is not supported")
    window = call["kernels"], call.get("strides", (1, 1)), call.get("paddings", (0, 0, 0, 0)), (1, 1)
    patches = move_axis(call.emit("unfold", call["X"], *window), 1, 2)
    images, count, size = patches.dims
    return with_lengths(full((images,), count, DType.INT32), Out=reshape_to(patches, (images * count, size)))


@SEQUENCE_OPS.register("ctc_align")
def _(call: LegacyCall) -> Outputs:
    """The labels without blanks and repeats: end to end, or in padded rows if `InputLength` is given."""
    x, given = call["Input"], call.get("InputLength")
    labels, rows = raveled(x), product(x.dims)
    if given is None:
        sequences = Sequences(call.sequences("Input"), rows)
    else:
        sequences = Sequences(full(x.dims[:1], x.dims[1], DType.INT32), rows)
    is_kept = labels != call.get("blank", 0)
    if call.get("merge_repeated", True):
        is_kept = is_kept & ((sequences.steps == 0) | (labels != _rows_at(labels, iota(rows) - 1)))
    if given is not None:
        is_kept = is_kept & (sequences.steps < sequences.of_rows(raveled(given)))
    lengths, _ = reduce_segments(as_type(is_kept, DType.INT32), sequences.owners, sequences.count, "SUM")
    if given is None:
        kept = masked_select(labels, is_kept)
        return with_lengths(lengths, Output=or_minus_one(reshape_to(kept, (*kept.dims, 1))))
    _, order = call.record("argsort", as_type(~reshape_to(is_kept, x.dims), DType.INT32))
    lengths = per_row(as_type(lengths, x.dtype), x)
    out = where(iota(x.dims[1]) < lengths, call.emit("index_sample", x, order), call.get("padding_value", 0))
    return {"Output": out, "OutputLength": lengths}
