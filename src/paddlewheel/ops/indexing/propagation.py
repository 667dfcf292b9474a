"""`propagate`: a lookup, a little arithmetic and a scatter in one primitive, so that no message is stored.

An edge joins a row of `sources` to a row of `targets`. Each operand has a place, a letter that tells which
of its rows an edge reads: that of its source, that of its target, or the edge's own. The gradients are of the
same form with the two ends swapped, so no order of derivative needs a tensor per edge.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.ir.dims import Extent, broadcast, differ, product
from paddlewheel.ir.dtypes import DType, Kind, from_numpy
from paddlewheel.ir.graph import Array, TensorType, Value
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import as_index, checked_index
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.rules import INTEGER, REAL, require_choice, require_kind, require_rank
from paddlewheel.support.errors import InvalidArgument, OutOfRange
from paddlewheel.tensor.dispatch import primitive
from paddlewheel.tensor.tensor import Tensor

SOURCE, TARGET, EDGE = "s", "t", "e"
_SWAPPED = str.maketrans(SOURCE + TARGET, TARGET + SOURCE)
_OPERATORS = {"add": operator.add, "multiply": operator.mul}
_COMBINERS = {"add": np.add, "maximum": np.maximum, "minimum": np.minimum}
_BATCH = 1 << 16  # elements of messages that the array kernel holds at once


class Message(NamedTuple):
    """What an edge sends: the sum or the product of the first `terms` operands.

    Any further operands are a gate, which lets the gradient of an extremum through to the edges that gave it.
    The message is then 0, unless the last of them equals the sum or the product of the others.
    """

    terms: int
    operation: str
    gate: str

    def __call__(self, rows: Sequence[Any], where: Callable[..., Any]) -> Any:
        """On tensors, arrays or a kernel's elements, each with their own `where`."""
        message, gate = reduce(_OPERATORS[self.operation], rows[: self.terms]), rows[self.terms :]
        return where(reduce(_OPERATORS[self.gate], gate[:-1]) == gate[-1], message, 0) if gate else message


def starting_value(combine: str, dtype: DType) -> float:
    """What a row holds before its first message."""
    if combine == "add":
        return 0
    low, high = (-math.inf, math.inf) if dtype.kind is Kind.FLOAT else (dtype.limits.min, dtype.limits.max)
    return low if combine == "maximum" else high


def _cost(out: Value, operands: Sequence[Value], places: str, sources: Value, *_: Any) -> Any:
    return product(out.shape) + 16 * sources.shape[0] * product(out.shape[1:])


@primitive(internal=True, widens=True, cost=_cost, calls=8)
def propagate(
    operands: Sequence[Tensor],
    places: str,
    sources: Tensor,
    targets: Tensor,
    count: Extent,
    combine: str,
    terms: int,
    operation: str = "add",
    gate: str = "add",
) -> TensorType:
    """`count` rows, each of which combines the `Message`s of the edges to it, in the edges' order."""
    require_choice(combine, _COMBINERS, "combine")
    for name, ends in (("sources", sources), ("targets", targets)):
        require_kind(ends, INTEGER, name)
        require_rank(ends, 1, name)
    edges, first = sources.dims[0], operands[0]
    require_kind(first, REAL)
    if differ(edges, targets.dims[0]):
        raise InvalidArgument(f"the edges have {edges} sources, but {targets.dims[0]} destinations")
    for x, place in zip(operands, places, strict=True):
        if x.dtype is not first.dtype or x.ndim != first.ndim or not x.ndim:
            raise InvalidArgument("the operands must have rows, and be of one dtype and rank")
        if place == EDGE and differ(x.dims[0], edges):
            raise InvalidArgument(f"there are {edges} edges, but features for {x.dims[0]}")
    return TensorType((count, *broadcast(*(x.dims[1:] for x in operands))), first.dtype)


def _check_ends(ends: Array, nodes: int, name: str) -> None:
    if len(ends) and (ends.min() < 0 or ends.max() >= nodes):
        edge = np.argmax((ends < 0) | (ends >= nodes))
        raise OutOfRange(f"the {name} of edge {edge} is node {ends[edge]}, but must be in [0, {nodes})")


@propagate.kernel
def _(
    operands: Sequence[Array],
    places: str,
    sources: Array,
    targets: Array,
    count: int,
    combine: str,
    *message: Any,
) -> Array:
    ends = {SOURCE: (sources, "source"), TARGET: (targets, "destination")}
    for place, nodes in (*zip(places, map(len, operands)), (TARGET, count)):
        if place != EDGE:
            _check_ends(ends[place][0], nodes, ends[place][1])
    shape, dtype = np.broadcast_shapes(*(x.shape[1:] for x in operands)), operands[0].dtype
    out, width = np.full((count, *shape), starting_value(combine, from_numpy(dtype)), dtype), math.prod(shape)
    step = _BATCH // (width + 1) + 1
    for batch in (slice(start, start + step) for start in range(0, len(targets), step)):
        rows = [x[batch if place == EDGE else ends[place][0][batch]] for x, place in zip(operands, places)]
        # With one flat index, `ufunc.at` takes its fast path.
        flat = targets[batch, None].astype(np.intp) * width + np.arange(width)
        _COMBINERS[combine].at(out.ravel(), flat.ravel(), Message(*message)(rows, np.where).ravel())
    return out


def _messages(
    operands: Sequence[Tensor], places: str, sources: Tensor, targets: Tensor, message: Message
) -> Tensor:
    ends = {SOURCE: sources, TARGET: targets}
    rows = [
        x if place == EDGE else take(x, [checked_index(as_index(ends[place]), x.dims[0])], 0)
        for x, place in zip(operands, places)
    ]
    return message(rows, where)


def through_messages(
    operands: Sequence[Tensor],
    places: str,
    sources: Tensor,
    targets: Tensor,
    count: Extent,
    combine: str,
    *message: Any,
) -> Tensor:
    """`propagate` by way of a tensor per edge, for files and back ends that have nothing like it."""
    messages = _messages(operands, places, sources, targets, Message(*message))
    start = full((count, *messages.dims[1:]), starting_value(combine, messages.dtype), messages.dtype)
    return put(start, [checked_index(as_index(targets), count)], messages, 0, combine)


@propagate.gradient
def _(
    g: Tensor,
    out: Tensor,
    operands: Sequence[Tensor],
    places: str,
    sources: Tensor,
    targets: Tensor,
    count: Extent,
    combine: str,
    terms: int,
    operation: str,
    gate: str,
) -> list[list[Tensor | None]]:
    """As in Paddle, each of the edges that tie for an extremum gets the whole gradient."""
    placed = list(zip(operands, places))
    gates = placed[terms:]
    if combine != "add":
        gates, gate = [*placed, (out, TARGET)], operation

    def gradient(number: int) -> Tensor:
        others = placed[:number] + placed[number + 1 : terms] if operation == "multiply" else []
        tensors, letters = zip((g, TARGET), *others, *gates)
        at, message = "".join(letters), Message(1 + len(others), "multiply", gate)
        x, place = placed[number]
        if place == EDGE:  # the lookups fuse with the sum over the axes that `x` is broadcast along
            return _messages(tensors, at, sources, targets, message)
        if place == TARGET:
            return propagate(tensors, at, sources, targets, x.dims[0], "add", *message)
        return propagate(tensors, at.translate(_SWAPPED), targets, sources, x.dims[0], "add", *message)

    return [[gradient(number) if number < terms else None for number in range(len(operands))]]
