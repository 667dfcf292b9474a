"""The engine's own primitives as functions of pd_ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddlewheel.core.dims import Dims, Extent, broadcast, if_negative, larger, product
from paddlewheel.core.dtypes import DType
from paddlewheel.core.ir import Block
from paddlewheel.core.replay import replay
from paddlewheel.core.tensor import OPS, Tensor, item_of
from paddlewheel.ops.control_flow import loop
from paddlewheel.ops.creation import full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexed import index_dims, take
from paddlewheel.ops.rules import as_type, with_size
from paddlewheel.ops.stacks import append
from paddlewheel.ops.strided import strided_copy
from paddlewheel.ops.views import broadcast_to, concat, move_axis, narrow, raveled, regroup, reshape

_BEFORE_ALL = -(2**31)


def _broadcast_to(x: Tensor, shape: Dims) -> Tensor:
    return x if x.dims == shape else OPS["expand"](x, shape)


def _bounds(dims: Dims, starts: Dims, sizes: Dims, steps: Dims) -> tuple[Any, ...]:
    """The axes that a box does not span, with their starts, ends and steps."""
    cut = [
        (axis, start, if_negative(end := start + size * step, _BEFORE_ALL, end), step)
        for axis, (start, size, step) in enumerate(zip(starts, sizes, steps))
        if (start, size, step) != (0, dims[axis], 1)
    ]
    return tuple(zip(*cut))


def _box(x: Tensor, starts: Dims, sizes: Dims, steps: Dims) -> Tensor:
    if 0 in sizes:
        return full(sizes, 0, x.dtype)
    if not (bounds := _bounds(x.dims, starts, sizes, steps)):
        return x
    if all(step == 1 for step in steps):
        return OPS["slice"](x, *bounds[:3], (1,) * len(bounds[0]), ())
    return OPS["strided_slice"](x, *bounds)


def _replace_box(x: Tensor, part: Tensor, starts: Dims, steps: Dims) -> Tensor:
    if 0 in part.dims:
        return x
    if not (bounds := _bounds(x.dims, starts, part.dims, steps)):
        return part
    return OPS["set_value_with_tensor"](x, part, *bounds[1:], bounds[0], (), ())


def _as_rows(x: Tensor, indices: Sequence[Tensor], axis: int) -> tuple[Tensor, Tensor]:
    """`x` with the indexed axes merged into one, and a list of indices for that one."""
    end = axis + len(indices)
    wrapped = [(as_type(index, DType.INT64) + size) % size for index, size in zip(indices, x.dims[axis:])]
    rows = wrapped[0]
    for index, size in zip(wrapped[1:], x.dims[axis + 1 :]):
        rows = rows * size + index
    return regroup(x, (*x.dims[:axis], product(x.dims[axis:end]), *x.dims[end:])), raveled(rows)


def _take(x: Tensor, indices: Sequence[Tensor], axis: int) -> Tensor:
    return regroup(OPS["gather"](*_as_rows(x, indices, axis), axis), take.definition(x, indices, axis).dims)


def _put(x: Tensor, indices: Sequence[Tensor], values: Tensor, axis: int, combine: str) -> Tensor:
    merged, rows = _as_rows(x, indices, axis)
    dims = with_size(merged.dims, axis, product(index_dims(indices)))
    values = regroup(broadcast_to(values, take.definition(x, indices, axis).dims), dims)
    rows = broadcast_to(regroup(rows, with_size((1,) * len(dims), axis, dims[axis])), dims)
    reduce = {"maximum": "amax", "minimum": "amin"}.get(combine, combine)
    return regroup(OPS["put_along_axis"](merged, rows, values, axis, reduce, True), x.dims)


def _reduction(name: str) -> Callable[[Tensor, tuple[int, ...]], Tensor]:
    """To a pd_op, no axes means all of them."""
    return lambda x, axes: as_type(OPS[name](x, axes, keepdim=True), x.dtype) if axes else x


def _scan(sequences: Sequence[Tensor], carried: Sequence[Tensor], captured: Any, body: Block) -> Any:
    length, count = sequences[0].dims[0], len(body.results) - len(carried)

    def step(time: Extent, state: Sequence[Tensor]) -> list[Tensor]:
        inputs = [regroup(narrow(x, 0, time, 1), x.dims[1:]) for x in sequences]
        return replay(body, [*inputs, *state, *captured])

    def turn(time: Tensor, *state: Tensor) -> list[Tensor]:
        results = step(item_of(time), state[count:])
        return [time + 1 < length, time + 1, *map(append, state, results[:count]), *results[count:]]

    first = step(0, carried)  # outside the loop, to learn the outputs' shapes
    one = full((), 1, DType.INT64)
    _, *final = loop(one < length, [one, *map(raveled, first[:count]), *first[count:]], turn)
    return (*(regroup(y, (length, *like.dims)) for y, like in zip(final[:count], first)), *final[count:])


def _append_record(records: Tensor, flat: Tensor, x: Tensor) -> Tensor:
    return concat([records, *(full((1,), size, DType.INT64) for size in (flat.dims[0], *x.dims))])


def _index_to_write(index: Tensor, length: Tensor) -> Tensor:
    return where(index < 0, index + length, index)


def _last_write(log: Tensor, index: Tensor, length: Tensor) -> Tensor:
    return OPS["max"](where(log == _index_to_write(index, length), iota(log.dims[0]), 0), (), False)


def _joined_places(records: Tensor, log: Tensor, dims: Sequence[Any], axis: int, stacks: bool) -> Any:
    rank, writes, count = len(dims) - stacks, log.dims[0], item_of(OPS["max"](log, (), False)) + 1
    latest = _put(full((count,), 0, DType.INT64), [log], iota(writes), 0, "maximum")
    starts, *columns = OPS["unbind"](take(regroup(records, (writes, rank + 1)), [latest], 0), 1)
    shape = tuple(item_of(narrow(column, 0, 0, 1)) for column in columns)
    sizes = columns[axis] if -rank <= axis < rank else full((count,), 1, DType.INT64)
    if stacks:
        places = regroup(starts, (count, 1)) + iota(product(shape))
        return move_axis(regroup(places, (count, *shape)), 0, axis), sizes
    axis %= rank
    ends, total = OPS["cumsum"](sizes, 0), item_of(OPS["sum"](sizes, ()))
    outer, inner = product(shape[:axis]), product(shape[axis + 1 :])
    borders = _put(full((total + 1,), 0, DType.INT64), [ends], full((), 1, DType.INT64), 0, "add")
    owners = narrow(OPS["cumsum"](borders, 0), 0, 0, total)
    start, size, end = (take(x, [owners], 0) for x in (starts, sizes, ends))
    lines = start + (regroup(iota(outer), (outer, 1)) * size + iota(total) - end + size) * inner
    return regroup(regroup(lines, (outer, total, 1)) + iota(inner), with_size(shape, axis, total)), sizes


def _gcd(x: Tensor, y: Tensor) -> Tensor:
    def turn(a: Tensor, b: Tensor) -> list[Tensor]:
        done = b == 0
        rest = where(done, b, a % where(done, 1, b))
        return [OPS["any"](rest != 0, ()), where(done, a, b), rest]

    state = [broadcast_to(OPS["abs"](each), broadcast(x.dims, y.dims)) for each in (x, y)]
    return loop(OPS["any"](state[1] != 0, ()), state, turn)[0]


def _ldexp(x: Tensor, exponent: Tensor) -> Tensor:
    """In three factors, since the power alone may overflow where the result does not."""
    third = OPS["trunc"](exponent / 3)
    return where(x == 0, x, x * 2.0**third * 2.0**third * 2.0 ** (exponent - 2 * third))


def _adaptive_average(x: Tensor, sizes: Dims) -> Tensor:
    if (rank := len(sizes)) == 1:
        return OPS["squeeze"](_adaptive_average(OPS["unsqueeze"](x, (2,)), (1, *sizes)), (2,))
    settings = False, True, "NCHW" if rank == 2 else "NCDHW", "avg", False, True, "EXPLICIT"
    return OPS[f"pool{rank}d"](x, sizes, (1,) * rank, (0,) * rank, *settings)


def _hypot(x: Tensor, y: Tensor) -> Tensor:
    return OPS["abs"](OPS["complex"](x, y))


def _isin(x: Tensor, test_x: Tensor) -> Tensor:
    return OPS["sum"](as_type(regroup(x, (*x.dims, 1)) == raveled(test_x), DType.INT64), (-1,)) > 0


def _first(x: Tensor, *_: object) -> Tensor:
    return x


EQUIVALENTS: dict[str, Callable[..., Any]] = {
    "adaptive_average": _adaptive_average,
    "append": lambda flat, x: concat([flat, raveled(x)]),
    "append_record": _append_record,
    "box": _box,
    "broadcast_to": _broadcast_to,
    "checked": _first,
    "checked_index": _first,
    "checked_number": _first,
    "checked_mask": _first,
    "checked_probability": _first,
    "custom_gradient": lambda values, *_: values,
    "shown": _first,
    "gammainc": lambda x, y: 1 - OPS["gammaincc"](x, y),
    "gcd": _gcd,
    "hypot": _hypot,
    "index_to_write": _index_to_write,
    "iota": lambda length: OPS["arange"](0, larger(length, 0), 1, DType.INT64),
    "isin": _isin,
    "joined_places": _joined_places,
    "keyed": lambda position, drawn, op, args: op(*args),
    "last_write": _last_write,
    "lcm": lambda x, y: OPS["abs"](x // OPS["maximum"](_gcd(x, y), 1) * y),
    "ldexp": _ldexp,
    "limit_range": lambda x, reach: OPS["maximum"](x, OPS["max"](x, (), False) - reach),
    "main_diagonal": lambda x: OPS["diagonal"](x, 0, -2, -1),
    "matrix_product": lambda x, y: OPS["matmul"](x, y),
    "negative": lambda x: x * -1,
    "normal_quantile": lambda x: OPS["erfinv"](2 * x - 1) * 2**0.5,
    "overwritten": lambda x, value: value,
    "put": _put,
    "ranking": lambda x, count, descending: narrow(
        OPS["argsort"](x, -1, descending, True)[1], x.ndim - 1, 0, count
    ),
    "reduce_max": _reduction("max"),
    "reduce_min": _reduction("min"),
    "reduce_prod": _reduction("prod"),
    "reduce_sum": _reduction("sum"),
    "regroup": lambda x, shape: x if x.dims == shape else reshape(x, shape),
    "replace_box": _replace_box,
    "scan": _scan,
    "shift_left": lambda x, y: OPS["bitwise_left_shift"](x, y, True),
    "shift_right": lambda x, y: OPS["bitwise_right_shift"](x, y, True),
    "signbit": lambda x: OPS["copysign"](full(x.dims, 1, x.dtype), x) < 0,
    "strided": strided_copy,
    "take": _take,
}
