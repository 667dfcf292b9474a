"""Training in several processes, on one machine or many."""

from paddle import _lazy
from paddle.distributed.communication import *
from paddle.distributed.parallel import *
from paddle.distributed.spawning import spawn
from paddlewheel.ranks.job import prepare_to_join as _prepare_to_join

_prepare_to_join()

_HOMES = {
    "auto_parallel": """Partial Placement ProcessMesh ReduceType Replicate Shard get_mesh
        in_auto_parallel_align_mode set_mesh""",
    "checkpoint.loading": "load_merged_state_dict load_state_dict",
    "checkpoint.saving": "save_state_dict",
    "checkpoint.sharded_weight": "ShardedStateDict ShardedWeight build_sharded_state_dict shard_weight",
    "data_parallel": "DataParallel",
    "topology": "ParallelMode",
}
__getattr__ = _lazy.lazy_attributes(
    __name__, {name: f"{__name__}.{home}" for home, names in _HOMES.items() for name in names.split()}
)
