"""The earlier names and signatures of `paddle.geometric`'s functions, and sampling over several hops."""

from __future__ import annotations

from collections.abc import Sequence

from paddle import geometric
from paddle._arguments import as_axes
from paddlewheel.ops.graphs import sampling
from paddlewheel.tensor.tensor import Tensor


def graph_send_recv(
    x: Tensor,
    src_index: Tensor,
    dst_index: Tensor,
    pool_type: str = "sum",
    out_size: int | Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """See `geometric.send_u_recv`."""
    return geometric.send_u_recv(x, src_index, dst_index, pool_type, out_size)


def graph_reindex(
    x: Tensor,
    neighbors: Tensor,
    count: Tensor,
    value_buffer: Tensor | None = None,
    index_buffer: Tensor | None = None,
    flag_buffer_hashtable: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """See `geometric.reindex_graph`."""
    return geometric.reindex_graph(x, neighbors, count)


def graph_sample_neighbors(
    row: Tensor,
    colptr: Tensor,
    input_nodes: Tensor,
    eids: Tensor | None = None,
    perm_buffer: Tensor | None = None,
    sample_size: int = -1,
    return_eids: bool = False,
    flag_perm_buffer: bool = False,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """See `geometric.sample_neighbors`."""
    return geometric.sample_neighbors(row, colptr, input_nodes, sample_size, eids, return_eids)


def graph_khop_sampler(
    row: Tensor,
    colptr: Tensor,
    input_nodes: Tensor,
    sample_sizes: Sequence[int],
    sorted_eids: Tensor | None = None,
    return_eids: bool = False,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """A subgraph around `input_nodes`, with up to `sample_sizes[i]` neighbours for each node of hop `i`.

    Gives its edges' sources and destinations in new numbers, the old ids of its nodes, the new numbers of
    `input_nodes`, and if asked the ids of its edges.
    """
    sizes, with_ids = as_axes(sample_sizes), bool(return_eids)
    return sampling.graph_khop_sampler(row, colptr, input_nodes, sorted_eids, sizes, with_ids)[: 4 + with_ids]
