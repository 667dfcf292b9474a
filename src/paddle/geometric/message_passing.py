"""Messages along edges. Edge `i` runs from node `src_index[i]` to node `dst_index[i]`."""

from __future__ import annotations

from paddle._arguments import as_extent, require_tensor
from paddlewheel.ir.dims import Dims
from paddlewheel.ops.graphs import message_passing as ops
from paddlewheel.ops.rules import require_choice
from paddlewheel.tensor.tensor import Tensor


def _reduction(reduce_op: str, out_size: int | Tensor | None) -> tuple[str, Dims]:
    require_choice(reduce_op, ("sum", "mean", "max", "min"), "reduce_op")
    return reduce_op.upper(), (0 if out_size is None else as_extent(out_size),)


def _as_sum_or_product(function: str, y: Tensor, message_op: str) -> tuple[Tensor, str]:
    """Paddle's ops only add and multiply. Its divisor is offset, so that an edge of weight 0 stays finite."""
    require_choice(message_op, ("add", "sub", "mul", "div"), "message_op")
    require_tensor(function, y, "y")
    if message_op == "div":
        return 1.0 / (y + 1e-12), "MUL"
    return (-y, "ADD") if message_op == "sub" else (y, message_op.upper())


def send_u_recv(
    x: Tensor,
    src_index: Tensor,
    dst_index: Tensor,
    reduce_op: str = "sum",
    out_size: int | Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """For each node, the reduction of the rows of `x` that its edges bring, or 0 if none does.

    There are `out_size` nodes if that is positive, and otherwise as many as `x` has rows.
    """
    return ops.send_u_recv(x, src_index, dst_index, *_reduction(reduce_op, out_size))[0]


def send_ue_recv(
    x: Tensor,
    y: Tensor,
    src_index: Tensor,
    dst_index: Tensor,
    message_op: str = "add",
    reduce_op: str = "sum",
    out_size: int | Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """As `send_u_recv`, after `message_op` has joined each edge's row of `y` to the row that it brings."""
    y, operation = _as_sum_or_product("send_ue_recv", y, message_op)
    return ops.send_ue_recv(x, y, src_index, dst_index, operation, *_reduction(reduce_op, out_size))[0]


def send_uv(
    x: Tensor,
    y: Tensor,
    src_index: Tensor,
    dst_index: Tensor,
    message_op: str = "add",
    name: str | None = None,
) -> Tensor:
    """For each edge, `message_op` of its source's row of `x` and its destination's row of `y`."""
    y, operation = _as_sum_or_product("send_uv", y, message_op)
    return ops.send_uv(x, y, src_index, dst_index, operation)
