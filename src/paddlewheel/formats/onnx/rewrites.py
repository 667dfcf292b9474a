"""Ops that ONNX lacks, in terms of those that it has. A rewrite that gives None leaves its op as it is."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from paddlewheel.formats.onnx.detection import DETECTION_REWRITES
from paddlewheel.formats.onnx.sampling import SAMPLING_REWRITES
from paddlewheel.formats.onnx.selection import count_true, index_scalar, rows, run_numbers, true_positions
from paddlewheel.formats.onnx.windows import WINDOW_REWRITES
from paddlewheel.formats.sparse import SPARSE_EQUIVALENTS
from paddlewheel.ir.dims import Dims, Extent, product, shapes_differ, smaller
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import find, substitute
from paddlewheel.ir.op import Op
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.stacks import append
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.propagation import through_messages
from paddlewheel.ops.indexing.take_put import index_dims, put, take
from paddlewheel.ops.math.arithmetic import abs, sqrt
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.math.logic import isinf, isnan
from paddlewheel.ops.math.reduction import any_, reduce_max, reduce_sum
from paddlewheel.ops.math.rounding import ceil, floor, rint
from paddlewheel.ops.math.transcendental import atan, erf, exp, log, sigmoid
from paddlewheel.ops.search.sorting import ranking
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.sizes import full_int_array
from paddlewheel.ops.shape.strided import strided_copy
from paddlewheel.ops.shape.views import broadcast_to, extract_slice, narrow, raveled, reshape_to
from paddlewheel.ops.signal.spectrogram import limit_range
from paddlewheel.ops.vision.shuffling import temporal_shift
from paddlewheel.tensor.tensor import Tensor, item_of

_SMALL = (DType.BOOL, DType.INT8, DType.UINT8, DType.INT16, DType.UINT16)
_TAKE_ANY_DTYPE = ("assign", "cast", "bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_not")
_COMPUTE = ("matrix_product", "cumsum", "argmax", "argmin", "ranking")


def rewritten(op: Op[..., Any], args: tuple[Any, ...]) -> Any:
    """The op's results by way of other ops, or None."""
    computes = op.scalar_form or op.reduces_with or op.name in _COMPUTE
    if computes and op.name not in _TAKE_ANY_DTYPE and op.type_rule is not None:
        # Runtimes do arithmetic on 32 bits or more.
        kept = int(op is where)
        if any(x.dtype in _SMALL for x in find(Tensor, args[kept:])):
            wide = substitute(Tensor, lambda x: as_type(x, DType.INT32), args[kept:])
            return as_type(op(*args[:kept], *wide), op.type_rule(*args).dtype)
    return _REWRITES[op.name](*args) if op.name in _REWRITES else None


def _is_float(x: Tensor) -> bool:
    return x.dtype.kind is Kind.FLOAT


def _integer_unchanged(x: Tensor) -> Tensor | None:
    return None if _is_float(x) else x


def _false_unless_float(x: Tensor) -> Tensor | None:
    return None if _is_float(x) else full(x.dims, False, DType.BOOL)


def _log1p(x: Tensor) -> Tensor:
    """`log(1 + x)` in Kahan's form, which corrects for the rounding of `1 + x`."""
    u = 1 + x
    return where((u == 1) | (x == math.inf), x, log(u) * (x / (u - 1)))


def _expm1(x: Tensor) -> Tensor:
    """`exp(x) - 1` in Kahan's form, which corrects for the rounding of `exp(x)`."""
    u = exp(x)
    return where(u == 1, x, where(abs(x) < 1, (u - 1) * x / log(u), u - 1))


def _atan2(y: Tensor, x: Tensor) -> Tensor:
    def is_negative(t: Tensor) -> Tensor:  # -0.0 too
        return (t < 0) | (1 / t < 0)

    ratio = where(abs(y) == abs(x), as_type(y != 0, y.dtype), abs(y / x))
    angle = where(is_negative(x), math.pi - atan(ratio), atan(ratio))
    return where(is_negative(y), -angle, angle)


def _floor_divide(x: Tensor, y: Tensor) -> Tensor | None:
    return rint((x - x % y) / y) if _is_float(x) else None


def _flattened(x: Tensor, indices: Sequence[Tensor], axis: int) -> tuple[Tensor, Tensor]:
    """`x` with the indexed axes merged into one, and the index into that axis."""
    end, flat = axis + len(indices), None
    for index, size in zip(indices, x.dims[axis:end]):
        index = as_type(index, DType.INT64)
        index = where(index < 0, index + size, index) if len(indices) > 1 else index
        flat = index if flat is None else flat * size + index
    assert flat is not None
    return reshape_to(x, (*x.dims[:axis], product(x.dims[axis:end]), *x.dims[end:])), flat


def _take(x: Tensor, indices: Sequence[Tensor], axis: int) -> Tensor | None:
    if len(indices) == 1:
        return None
    table, index = _flattened(x, indices, axis)
    return take(table, [index], axis)


def _put(x: Tensor, indices: Sequence[Tensor], values: Tensor, axis: int, combine: str) -> Tensor | None:
    """`put` with a single 1-D index, which is the only form that has a translation."""
    if len(indices) == indices[0].ndim == 1:
        return None
    dims = index_dims(indices)
    table, index = _flattened(x, indices, axis)
    outer, inner = table.dims[:axis], table.dims[axis + 1 :]
    values = reshape_to(broadcast_to(values, (*outer, *dims, *inner)), (*outer, product(dims), *inner))
    return reshape_to(put(table, [reshape_to(index, (product(dims),))], values, axis, combine), x.dims)


def _insert_slice(x: Tensor, part: Tensor, starts: Dims, steps: Dims) -> Tensor:
    cut = [a for a in range(x.ndim) if (starts[a], steps[a], part.dims[a]) != (0, 1, x.dims[a])]
    if not cut:
        return part
    axes = range(cut[0], cut[-1] + 1)
    indices = [positions(part.dims[: axes.stop], axis) * steps[axis] + starts[axis] for axis in axes]
    return put(x, indices, part, axes.start, "assign")


def _masked_select(x: Tensor, mask: Tensor) -> Tensor:
    dims = where(mask, x, x).dims
    x, mask = (raveled(broadcast_to(each, dims)) for each in (x, mask))
    return rows(x, true_positions(mask))


def _frame(x: Tensor, frame_length: Extent, hop_length: int, axis: int) -> Tensor:
    count = (x.dims[axis] - frame_length) // hop_length + 1
    starts, offsets = iota(count) * hop_length, iota(frame_length)
    if axis == 0:
        return take(x, [reshape_to(starts, (count, 1)) + offsets], 0)
    return take(x, [reshape_to(offsets, (frame_length, 1)) + starts], x.ndim - 1)


def _temporal_shift(x: Tensor, seg_num: int, shift_ratio: float, data_format: str) -> Tensor | None:
    knows_channels = isinstance(x.dims[data_format.index("C")], int)
    return temporal_shift.definition(x, seg_num, shift_ratio, data_format) if knows_channels else None


def _wrapped(index: Tensor, length: Tensor) -> Tensor:
    return reshape_to(where(index < 0, index + length, index), ())


def _last_write(log: Tensor, index: Tensor, length: Tensor) -> Tensor:
    return reshape_to(reduce_max(where(log == _wrapped(index, length), iota(log.dims[0]), 0), (0,)), ())


def _joined_places(records: Tensor, log: Tensor, dims: Sequence[Any], axis: int, stacks: bool) -> Any:
    rank, writes, along = len(dims) - stacks, log.dims[0], axis % len(dims)
    count = item_of(reduce_max(log, (0,)) + 1)
    latest = put(full((count,), 0, DType.INT64), [log], iota(writes), 0, "assign")
    entries = rows(reshape_to(records, (writes, rank + 1)), latest)
    starts, *extents = (reshape_to(narrow(entries, 1, column, 1), (count,)) for column in range(rank + 1))
    ones = full((count,), 1, DType.INT64)
    reported = extents[axis] if -rank <= axis < rank else ones
    extents[along:along] = [ones] * stacks
    shape = [item_of(extent) if size is None else size for size, extent in zip(dims, extents)]
    ends = cumsum(extents[along])
    shape[along] = total = item_of(narrow(ends, 0, count - 1, 1))
    owner = run_numbers(extents[along], total)
    size, start, end = (rows(each, owner) for each in (extents[along], starts, ends))
    outer, inner = product(shape[:along]), product(shape[along + 1 :])
    line = reshape_to(iota(outer), (outer, 1)) * size + (iota(total) - end + size)
    offsets = reshape_to(line * inner + start, (outer, total, 1)) + iota(inner)
    return reshape_to(offsets, tuple(shape)), reported


def _searchsorted(sorted_sequence: Tensor, values: Tensor, out_int32: bool, right: bool) -> Tensor:
    *lines, length = sorted_sequence.dims
    bounds, each = reshape_to(sorted_sequence, (*lines, 1, length)), reshape_to(values, (*values.dims, 1))
    counts = count_true((bounds <= each if right else bounds < each) | isnan(each))
    return as_type(reshape_to(counts, values.dims), DType.INT32 if out_int32 else DType.INT64)


def _repeated_positions(repeats: Tensor, output_size: int) -> Tensor:
    total = item_of(reduce_sum(as_type(repeats, DType.INT64), (0,))) if output_size < 0 else output_size
    return run_numbers(repeats, total)


def _ranking(x: Tensor, count: Extent, descending: bool) -> Tensor | None:
    """ONNX's checker refuses a TopK whose count is a constant 0."""
    return full((*x.dims[:-1], 0), 0, DType.INT64) if count == 0 else None


def _distinct(x: Tensor, axis: int) -> tuple[Tensor, ...] | None:
    """For a vector: in sorted order, equal elements form runs."""
    if x.ndim != 1:
        return None
    (count,) = x.dims
    order = ranking(x, count, False)
    ordered, turn = rows(x, order), iota(count)
    is_first = (turn == 0) | (ordered != rows(ordered, turn - 1))
    starts = true_positions(is_first)
    ends = narrow(concat([starts, full((1,), count, DType.INT64)]), 0, 1, starts.dims[0])
    inverse = put(order, [order], cumsum(as_type(is_first, DType.INT64)) - 1, 0, "assign")
    return rows(order, starts), inverse, ends - starts


def _equal_all(x: Tensor, y: Tensor) -> Tensor | None:
    """Unknown sizes are compared as the model runs."""
    if shapes_differ(x.dims, y.dims):
        return None
    common = tuple(map(smaller, x.dims, y.dims))
    first, second = (extract_slice(each, (0,) * x.ndim, common, (1,) * x.ndim) for each in (x, y))
    result = count_true(raveled(first != second)) == 0
    for ours, theirs in zip(x.dims, y.dims):
        result = result & (index_scalar(ours) == index_scalar(theirs))
    return result


def _occurrences(x: Tensor, minlength: Extent) -> Tensor:
    length = item_of(reduce_max(concat([x + 1, full((1,), minlength, x.dtype)]), (0,)))
    return put(full((length,), 0, x.dtype), [x], full((), 1, x.dtype), 0, "add")


_REWRITES: dict[str, Callable[..., Any]] = {
    **WINDOW_REWRITES,
    **DETECTION_REWRITES,
    **SPARSE_EQUIVALENTS,
    **SAMPLING_REWRITES,
    **dict.fromkeys(("assign", "detach", "checked", "checked_mask", "checked_probability"), lambda x, *_: x),
    **dict.fromkeys(("floor", "ceil", "rint"), _integer_unchanged),
    **dict.fromkeys(("isnan", "isinf"), _false_unless_float),
    **dict.fromkeys(("silu", "swish"), lambda x: x * sigmoid(x)),
    "checked_index": lambda index, bound: broadcast_to(index, (index + bound).dims),
    "conj": lambda x: None if x.dtype.kind is Kind.COMPLEX else x,
    "not_equal": lambda x, y: ~(x == y),
    "less_equal": lambda x, y: (x < y) | (x == y),
    "greater_equal": lambda x, y: (x > y) | (x == y),
    "maximum": lambda x, y: None if _is_float(x) else where(x > y, x, y),
    "minimum": lambda x, y: None if _is_float(x) else where(x < y, x, y),
    "isfinite": lambda x: ~(isnan(x) | isinf(x)),
    "trunc": lambda x: where(x < 0, ceil(x), floor(x)),
    "rsqrt": lambda x: 1 / sqrt(x),
    "log2": lambda x: log(x) / math.log(2),
    "log10": lambda x: log(x) / math.log(10),
    "log1p": _log1p,
    "expm1": _expm1,
    "atan2": _atan2,
    "floor_divide": _floor_divide,
    "gelu": lambda x, approximate: None if approximate else x * (erf(x / math.sqrt(2)) + 1) * 0.5,
    "isin": lambda x, test_x: any_(
        reshape_to(x, (*x.dims, 1)) == reshape_to(test_x, (product(test_x.dims),)), (-1,)
    ),
    "main_diagonal": lambda x: take(x, [iota(x.dims[-1])] * 2, x.ndim - 2),
    "limit_range": limit_range.definition,
    "overwritten": lambda x, value: value,
    **dict.fromkeys(("custom_gradient", "debug_callback"), lambda x, *_: x),
    "frame": _frame,
    "strided": strided_copy,
    "box_owners": run_numbers,
    "repeated_positions": _repeated_positions,
    "ranking": _ranking,
    "distinct": _distinct,
    "equal_all": _equal_all,
    "occurrences": _occurrences,
    "searchsorted": _searchsorted,
    "temporal_shift": _temporal_shift,
    "take": _take,
    "propagate": through_messages,
    "put": _put,
    "insert_slice": _insert_slice,
    "masked_select": _masked_select,
    "append_record": lambda records, flat, x: append(
        records, full_int_array(flat.dims + x.dims, DType.INT64)
    ),
    "index_to_write": _wrapped,
    "last_write": _last_write,
    "joined_places": _joined_places,
}
