"""Reading the result of a beam search."""

from __future__ import annotations

from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ops.control.scan import Tensors, scan
from paddlewheel.ops.creation.constants import iota, positions
from paddlewheel.ops.indexing.indices import as_index, checked_index
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.rules import INTEGER, require_kind
from paddlewheel.ops.shape.views import broadcast_to, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite()
def gather_tree(ids: Tensor, parents: Tensor) -> Tensor:
    """The whole sequence of each final beam, found by following `parents` back from the last step."""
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
    return reshape_to(sequences, ids.dims)
