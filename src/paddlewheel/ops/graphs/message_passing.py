"""Messages along the edges of a graph. Edge `i` runs from node `src_index[i]` to node `dst_index[i]`."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, broadcast, differ, if_negative
from paddlewheel.ir.dtypes import DType, promote
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.indexing.indices import as_index, checked_index, integer_vector
from paddlewheel.ops.indexing.propagation import EDGE, SOURCE
from paddlewheel.ops.indexing.segments import reduce_messages, require_rows
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_OPERATIONS = {"ADD": "add", "MUL": "multiply"}


def _edges(src_index: Tensor, dst_index: Tensor) -> tuple[Tensor, Tensor]:
    sources, targets = integer_vector(src_index, "src_index"), integer_vector(dst_index, "dst_index")
    if differ(sources.dims[0], targets.dims[0]):
        raise InvalidArgument(f"`src_index` has {sources.dims[0]} edges, but `dst_index` {targets.dims[0]}")
    return sources, targets


def _aligned(x: Tensor, y: Tensor, message_op: str) -> list[Tensor]:
    """Both in one dtype and rank. Their rows broadcast together, and have at least one axis."""
    require_choice(message_op, _OPERATIONS, "message_op")
    require_rows(x)
    require_rows(y, "y")
    rank, dtype = 1 + len(broadcast(x.dims[1:], y.dims[1:]) or (1,)), promote(x.dtype, y.dtype)
    return [
        reshape_to(as_type(each, dtype), (each.dims[0], *(1,) * (rank - each.ndim), *each.dims[1:]))
        for each in (x, y)
    ]


def _received(
    operands: list[Tensor], edges: tuple[Tensor, Tensor], out_size: Dims, how: str, operation: str = "add"
) -> tuple[Tensor, Tensor]:
    count = if_negative(out_size[0] - 1, operands[0].dims[0], out_size[0])
    out, sizes = reduce_messages(operands, (SOURCE + EDGE)[: len(operands)], *edges, count, how, operation)
    return out, as_type(sizes, DType.INT32) if how == "MEAN" else full((0,), 0, DType.INT32)


@composite(widens=True)
def send_u_recv(
    x: Tensor, src_index: Tensor, dst_index: Tensor, reduce_op: str = "SUM", out_size: Dims = (0,)
) -> tuple[Tensor, Tensor]:
    """What each node of a graph receives along the edges, and for the mean from how many.

    There are `out_size` nodes, or as many as `x` has rows if that is not positive.
    """
    require_rows(x)
    return _received([x], _edges(src_index, dst_index), out_size, reduce_op)


@composite(widens=True)
def send_ue_recv(
    x: Tensor,
    y: Tensor,
    src_index: Tensor,
    dst_index: Tensor,
    message_op: str = "ADD",
    reduce_op: str = "SUM",
    out_size: Dims = (0,),
) -> tuple[Tensor, Tensor]:
    """As `send_u_recv`, with each edge's row of `y` added to its message or multiplied into it."""
    operands = _aligned(x, y, message_op)
    return _received(operands, _edges(src_index, dst_index), out_size, reduce_op, _OPERATIONS[message_op])


@composite(widens=True)
def send_uv(x: Tensor, y: Tensor, src_index: Tensor, dst_index: Tensor, message_op: str = "ADD") -> Tensor:
    """For each edge, the sum or the product of its source's row of `x` and its destination's row of `y`."""
    left, right = (
        take(table, [checked_index(as_index(ends), table.dims[0])], 0)
        for table, ends in zip(_aligned(x, y, message_op), _edges(src_index, dst_index))
    )
    return left + right if message_op == "ADD" else left * right
