"""Numbering the nodes of a sampled subgraph from 0. The buffers are tuning hints, and are not used."""

from __future__ import annotations

from collections.abc import Sequence

from paddle.tensor.manipulation import concat
from paddlewheel.ops.graphs import reindexing
from paddlewheel.tensor.tensor import Tensor


def reindex_graph(
    x: Tensor,
    neighbors: Tensor,
    count: Tensor,
    value_buffer: Tensor | None = None,
    index_buffer: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The new numbers of each edge's source and destination, and the old ids of the nodes, `x` first.

    Node `x[i]` has the next `count[i]` of `neighbors`.
    """
    return reindexing.reindex_graph(x, neighbors, count)


def reindex_heter_graph(
    x: Tensor,
    neighbors: Sequence[Tensor],
    count: Sequence[Tensor],
    value_buffer: Tensor | None = None,
    index_buffer: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """As `reindex_graph`, with neighbours and counts for each type of edge, and one numbering for all."""
    return reindexing.reindex_graph(x, concat(neighbors), concat(count))
