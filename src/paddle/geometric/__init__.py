"""Graph networks: message passing, segment reductions, sampling and reindexing."""

from paddle.geometric.math import segment_max, segment_mean, segment_min, segment_sum
from paddle.geometric.message_passing import send_u_recv, send_ue_recv, send_uv
from paddle.geometric.reindex import reindex_graph, reindex_heter_graph
from paddle.geometric.sampling import sample_neighbors, weighted_sample_neighbors

__all__ = [
    "reindex_graph",
    "reindex_heter_graph",
    "sample_neighbors",
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_sum",
    "send_u_recv",
    "send_ue_recv",
    "send_uv",
    "weighted_sample_neighbors",
]
