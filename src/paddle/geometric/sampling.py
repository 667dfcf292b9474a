"""Sampling neighbours. The edges to node `n` come from the nodes `row[colptr[n] : colptr[n + 1]]`."""

from __future__ import annotations

from paddle._arguments import as_axis
from paddlewheel.ops.graphs import sampling
from paddlewheel.tensor.tensor import Tensor


def sample_neighbors(
    row: Tensor,
    colptr: Tensor,
    input_nodes: Tensor,
    sample_size: int = -1,
    eids: Tensor | None = None,
    return_eids: bool = False,
    perm_buffer: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """Up to `sample_size` neighbours of each node, or all for -1; their counts; and if asked, their `eids`.

    No edge is drawn twice for a node. `perm_buffer` is a tuning hint, and is not used.
    """
    size, with_ids = as_axis(sample_size), bool(return_eids)
    return sampling.graph_sample_neighbors(row, colptr, input_nodes, eids, None, size, with_ids)[
        : 2 + with_ids
    ]


def weighted_sample_neighbors(
    row: Tensor,
    colptr: Tensor,
    edge_weight: Tensor,
    input_nodes: Tensor,
    sample_size: int = -1,
    eids: Tensor | None = None,
    return_eids: bool = False,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """As `sample_neighbors`. Each draw takes one of a node's remaining edges in proportion to its weight."""
    size, with_ids = as_axis(sample_size), bool(return_eids)
    found = sampling.weighted_sample_neighbors(row, colptr, edge_weight, input_nodes, eids, size, with_ids)
    return found[: 2 + with_ids]
