"""Numbering the nodes of a sampled subgraph from 0."""

from __future__ import annotations

from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import as_index, integer_vector
from paddlewheel.ops.indexing.masks import masked_select
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import maximum
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.search.sets import distinct
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.repetition import repeated_positions
from paddlewheel.ops.shape.views import narrow
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def renumbered(centres: Tensor, others: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The new numbers of both, and the nodes by number: the centres, then the others as they first appear.

    As in Paddle, a centre that is repeated keeps all its places, and goes by the last.
    """
    nodes, count = concat([centres, others], 0), centres.dims[0]
    firsts, groups, _ = distinct(nodes, 0)
    leaders = put(firsts, [narrow(groups, 0, 0, count)], iota(count), 0, "assign")
    leader, place = take(leaders, [groups], 0), iota(nodes.dims[0])
    is_kept = (place < count) | (leader == place)
    numbers = take(cumsum(as_type(is_kept, DType.INT64), 0) - 1, [leader], 0)
    return (
        narrow(numbers, 0, 0, count),
        narrow(numbers, 0, count, others.dims[0]),
        masked_select(nodes, is_kept),
    )


@composite()
def reindex_graph(
    x: Tensor,
    neighbors: Tensor,
    count: Tensor,
    hashtable_value: Tensor | None = None,
    hashtable_index: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The sources and destinations of the edges from `neighbors` to `x`, and the nodes by their new numbers.

    `count` says how many neighbours each node has, and goes through `x` once for each type of edge.
    """
    centres, others, counts = (
        as_index(integer_vector(each, name))
        for each, name in ((x, "x"), (neighbors, "neighbors"), (count, "count"))
    )
    period, length, edges = (full((), each.dims[0], DType.INT64) for each in (centres, counts, others))
    is_whole = where(period > 0, length % maximum(period, 1), length) == 0
    counts = checked(counts, is_whole, "`count` must have an entry for each node of `x`")
    counts = checked(counts, counts >= 0, "`count` must not be negative")
    counts = checked(
        counts, reduction.sum(counts) == edges, "`count` must add up to the number of `neighbors`"
    )
    own, sources, nodes = renumbered(centres, others)
    targets = take(own, [repeated_positions(counts, -1) % maximum(period, 1)], 0)
    return as_type(sources, x.dtype), as_type(targets, x.dtype), as_type(nodes, x.dtype)
