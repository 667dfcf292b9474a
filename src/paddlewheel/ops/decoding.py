"""Reading the result of a beam search."""

from __future__ import annotations

from paddlewheel.core.dims import shapes_differ
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.op import composite
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.creation import iota, positions
from paddlewheel.ops.gather import as_index, checked_index
from paddlewheel.ops.indexed import take
from paddlewheel.ops.rules import INTEGER, require_kind
from paddlewheel.ops.scan import Tensors, scan
from paddlewheel.ops.views import broadcast_to, regroup


@composite()
def gather_tree(ids: Tensor, parents: Tensor) -> Tensor:
    require_kind(ids, INTEGER, "ids")
    if ids.ndim != 3 or shapes_differ(ids.dims, parents.dims):
        raise InvalidArgument(
            f"`ids` and `parents` must have one shape [time, batch, beams], "
            f"but have {list(ids.dims)} and {list(parents.dims)}"
        )
    _, batch, width = ids.dims

    def trace_back(steps: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        places = [positions((batch, width), 0), checked_index(carried[0], width)]
        return [take(steps[0], places, 0)], [take(steps[1], places, 0)]

    last = broadcast_to(iota(width), (batch, width))
    (sequences,), _ = scan(trace_back, [ids, as_index(parents, "parents")], [last], reverse=True)
    return regroup(sequences, ids.dims)
