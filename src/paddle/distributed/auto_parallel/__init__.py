"""Meshes of ranks and placements of tensors on them, as values. No tensor is distributed automatically."""

from paddle.distributed.auto_parallel.placements import Partial, Placement, ReduceType, Replicate, Shard
from paddle.distributed.auto_parallel.process_mesh import ProcessMesh, create_mesh, get_mesh, set_mesh


def in_auto_parallel_align_mode() -> bool:
    """False: the mode makes hand-written parallelism round as automatic parallelism does, which is absent."""
    return False
