"""Internal ops, which no file can hold, written in terms of pd_ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddlewheel.formats.sparse import SPARSE_EQUIVALENTS
from paddlewheel.ir.dims import Dims, Extent, broadcast, if_negative, larger, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.control_flow import loop
from paddlewheel.ops.control.stacks import append
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.creation.ranges import arange
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.gather import gather
from paddlewheel.ops.indexing.propagation import through_messages
from paddlewheel.ops.indexing.scatter import put_along_axis
from paddlewheel.ops.indexing.slicing import set_value_with_tensor, slice_, strided_slice
from paddlewheel.ops.indexing.take_put import index_dims, take
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math import arithmetic, complex_numbers, reduction
from paddlewheel.ops.math.arithmetic import maximum
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.math.floating_point import copysign
from paddlewheel.ops.math.logic import bitwise_left_shift, bitwise_right_shift
from paddlewheel.ops.math.reduction import any_
from paddlewheel.ops.math.rounding import trunc
from paddlewheel.ops.math.special import erfinv, gammaincc
from paddlewheel.ops.nn.pooling import pool2d, pool3d
from paddlewheel.ops.rules import with_size
from paddlewheel.ops.search.sorting import argsort
from paddlewheel.ops.shape.concat_split import concat, unbind
from paddlewheel.ops.shape.diagonals import diagonal
from paddlewheel.ops.shape.manipulation import expand, squeeze, unsqueeze
from paddlewheel.ops.shape.strided import strided_copy
from paddlewheel.ops.shape.views import broadcast_to, move_axis, narrow, raveled, reshape, reshape_to
from paddlewheel.recording.replay import replay
from paddlewheel.tensor.tensor import Tensor, item_of

_BEFORE_THE_START = -(2**31)


def _broadcast_to(x: Tensor, shape: Dims) -> Tensor:
    return x if x.dims == shape else expand(x, shape)


def _bounds(dims: Dims, starts: Dims, sizes: Dims, steps: Dims) -> tuple[Any, ...]:
    """The axes that a slice does not cover whole, then their starts, their ends and their steps."""
    cut = [
        (axis, start, if_negative(end := start + size * step, _BEFORE_THE_START, end), step)
        for axis, (start, size, step) in enumerate(zip(starts, sizes, steps))
        if (start, size, step) != (0, dims[axis], 1)
    ]
    return tuple(zip(*cut))


def _extract_slice(x: Tensor, starts: Dims, sizes: Dims, steps: Dims) -> Tensor:
    if 0 in sizes:
        return full(sizes, 0, x.dtype)
    if not (bounds := _bounds(x.dims, starts, sizes, steps)):
        return x
    axes, begins, ends, _ = bounds
    if all(step == 1 for step in steps):
        return slice_(x, axes, begins, ends, (1,) * len(axes), ())
    return strided_slice(x, *bounds)


def _insert_slice(x: Tensor, part: Tensor, starts: Dims, steps: Dims) -> Tensor:
    if 0 in part.dims:
        return x
    if not (bounds := _bounds(x.dims, starts, part.dims, steps)):
        return part
    axes, begins, ends, strides = bounds
    return set_value_with_tensor(x, part, begins, ends, strides, axes, (), ())


def _as_rows(x: Tensor, indices: Sequence[Tensor], axis: int) -> tuple[Tensor, Tensor]:
    """`x` with the indexed axes merged into one, and a list of indices for that one."""
    end = axis + len(indices)
    wrapped = [(as_type(index, DType.INT64) + size) % size for index, size in zip(indices, x.dims[axis:])]
    rows = wrapped[0]
    for index, size in zip(wrapped[1:], x.dims[axis + 1 :]):
        rows = rows * size + index
    return reshape_to(x, (*x.dims[:axis], product(x.dims[axis:end]), *x.dims[end:])), raveled(rows)


def _take(x: Tensor, indices: Sequence[Tensor], axis: int) -> Tensor:
    return reshape_to(gather(*_as_rows(x, indices, axis), axis), take.definition(x, indices, axis).dims)


def _put(x: Tensor, indices: Sequence[Tensor], values: Tensor, axis: int, combine: str) -> Tensor:
    merged, rows = _as_rows(x, indices, axis)
    dims = with_size(merged.dims, axis, product(index_dims(indices)))
    values = reshape_to(broadcast_to(values, take.definition(x, indices, axis).dims), dims)
    rows = broadcast_to(reshape_to(rows, with_size((1,) * len(dims), axis, dims[axis])), dims)
    reduce = {"maximum": "amax", "minimum": "amin"}.get(combine, combine)
    return reshape_to(put_along_axis(merged, rows, values, axis, reduce, True), x.dims)


def _reduction(op: Callable[..., Tensor]) -> Callable[[Tensor, tuple[int, ...]], Tensor]:
    """A reduction that keeps its axes, by way of a pd_op. That one would take empty `axes` for all axes."""
    return lambda x, axes: as_type(op(x, axes, keepdim=True), x.dtype) if axes else x


def _scan(sequences: Sequence[Tensor], carried: Sequence[Tensor], captured: Any, body: Block) -> Any:
    length, count = sequences[0].dims[0], len(body.results) - len(carried)

    def step(time: Extent, state: Sequence[Tensor]) -> list[Tensor]:
        inputs = [reshape_to(narrow(x, 0, time, 1), x.dims[1:]) for x in sequences]
        return replay(body, [*inputs, *state, *captured])

    def loop_body(time: Tensor, *state: Tensor) -> list[Tensor]:
        results = step(item_of(time), state[count:])
        return [time + 1 < length, time + 1, *map(append, state, results[:count]), *results[count:]]

    first = step(0, carried)  # outside the loop, to learn the outputs' shapes
    one = full((), 1, DType.INT64)
    _, *final = loop(one < length, [one, *map(raveled, first[:count]), *first[count:]], loop_body)
    return (*(reshape_to(y, (length, *like.dims)) for y, like in zip(final[:count], first)), *final[count:])


def _append_record(records: Tensor, flat: Tensor, x: Tensor) -> Tensor:
    return concat([records, *(full((1,), size, DType.INT64) for size in (flat.dims[0], *x.dims))])


def _index_to_write(index: Tensor, length: Tensor) -> Tensor:
    return where(index < 0, index + length, index)


def _last_write(log: Tensor, index: Tensor, length: Tensor) -> Tensor:
    return reduction.max(where(log == _index_to_write(index, length), iota(log.dims[0]), 0), (), False)


def _joined_places(records: Tensor, log: Tensor, dims: Sequence[Any], axis: int, stacks: bool) -> Any:
    rank, writes, count = len(dims) - stacks, log.dims[0], item_of(reduction.max(log, (), False)) + 1
    latest = _put(full((count,), 0, DType.INT64), [log], iota(writes), 0, "maximum")
    starts, *columns = unbind(take(reshape_to(records, (writes, rank + 1)), [latest], 0), 1)
    shape = tuple(item_of(narrow(column, 0, 0, 1)) for column in columns)
    sizes = columns[axis] if -rank <= axis < rank else full((count,), 1, DType.INT64)
    if stacks:
        offsets = reshape_to(starts, (count, 1)) + iota(product(shape))
        return move_axis(reshape_to(offsets, (count, *shape)), 0, axis), sizes
    axis %= rank
    ends, total = cumsum(sizes, 0), item_of(reduction.sum(sizes, ()))
    outer, inner = product(shape[:axis]), product(shape[axis + 1 :])
    borders = _put(full((total + 1,), 0, DType.INT64), [ends], full((), 1, DType.INT64), 0, "add")
    owners = narrow(cumsum(borders, 0), 0, 0, total)
    start, size, end = (take(x, [owners], 0) for x in (starts, sizes, ends))
    lines = start + (reshape_to(iota(outer), (outer, 1)) * size + iota(total) - end + size) * inner
    return reshape_to(
        reshape_to(lines, (outer, total, 1)) + iota(inner), with_size(shape, axis, total)
    ), sizes


def _gcd(x: Tensor, y: Tensor) -> Tensor:
    def loop_body(a: Tensor, b: Tensor) -> list[Tensor]:
        done = b == 0
        rest = where(done, b, a % where(done, 1, b))
        return [any_(rest != 0, ()), where(done, a, b), rest]

    state = [broadcast_to(arithmetic.abs(each), broadcast(x.dims, y.dims)) for each in (x, y)]
    return loop(any_(state[1] != 0, ()), state, loop_body)[0]


def _ldexp(x: Tensor, exponent: Tensor) -> Tensor:
    """`x * 2 ** exponent`. The power is split in three, as it may overflow where the result does not."""
    third = trunc(exponent / 3)
    return where(x == 0, x, x * 2.0**third * 2.0**third * 2.0 ** (exponent - 2 * third))


def _adaptive_average(x: Tensor, sizes: Dims) -> Tensor:
    if (rank := len(sizes)) == 1:
        return squeeze(_adaptive_average(unsqueeze(x, (2,)), (1, *sizes)), (2,))
    settings = False, True, "NCHW" if rank == 2 else "NCDHW", "avg", False, True, "EXPLICIT"
    return (pool2d if rank == 2 else pool3d)(x, sizes, (1,) * rank, (0,) * rank, *settings)


def _hypot(x: Tensor, y: Tensor) -> Tensor:
    return arithmetic.abs(complex_numbers.complex(x, y))


def _isin(x: Tensor, test_x: Tensor) -> Tensor:
    return reduction.sum(as_type(reshape_to(x, (*x.dims, 1)) == raveled(test_x), DType.INT64), (-1,)) > 0


def _first(x: Tensor, *_: object) -> Tensor:
    return x


EQUIVALENTS: dict[str, Callable[..., Any]] = {
    **SPARSE_EQUIVALENTS,
    "adaptive_average": _adaptive_average,
    "append": lambda flat, x: concat([flat, raveled(x)]),
    "append_record": _append_record,
    "extract_slice": _extract_slice,
    "broadcast_to": _broadcast_to,
    "checked": _first,
    "checked_index": _first,
    "checked_number": _first,
    "checked_mask": _first,
    "checked_probability": _first,
    "custom_gradient": lambda values, *_: values,
    "debug_callback": _first,
    "gammainc": lambda x, y: 1 - gammaincc(x, y),
    "gcd": _gcd,
    "hypot": _hypot,
    "index_to_write": _index_to_write,
    "iota": lambda length: arange(0, larger(length, 0), 1, DType.INT64),
    "isin": _isin,
    "joined_places": _joined_places,
    "keyed": lambda position, drawn, op, args: op(*args),
    "last_write": _last_write,
    "lcm": lambda x, y: arithmetic.abs(x // maximum(_gcd(x, y), 1) * y),
    "ldexp": _ldexp,
    "limit_range": lambda x, reach: maximum(x, reduction.max(x, (), False) - reach),
    "main_diagonal": lambda x: diagonal(x, 0, -2, -1),
    "matrix_product": lambda x, y: matmul(x, y),
    "negative": lambda x: x * -1,
    "normal_quantile": lambda x: erfinv(2 * x - 1) * 2**0.5,
    "overwritten": lambda x, value: value,
    "propagate": through_messages,
    "put": _put,
    "ranking": lambda x, count, descending: narrow(argsort(x, -1, descending, True)[1], x.ndim - 1, 0, count),
    "reduce_max": _reduction(reduction.max),
    "reduce_min": _reduction(reduction.min),
    "reduce_prod": _reduction(reduction.prod),
    "reduce_sum": _reduction(reduction.sum),
    "reshape_to": lambda x, shape: x if x.dims == shape else reshape(x, shape),
    "insert_slice": _insert_slice,
    "scan": _scan,
    "shift_left": lambda x, y: bitwise_left_shift(x, y, True),
    "shift_right": lambda x, y: bitwise_right_shift(x, y, True),
    "signbit": lambda x: copysign(full(x.dims, 1, x.dtype), x) < 0,
    "strided": strided_copy,
    "take": _take,
}
