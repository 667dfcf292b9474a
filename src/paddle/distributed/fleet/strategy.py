"""The settings of `fleet`."""

from __future__ import annotations

from typing import Any

from paddlewheel.support.errors import Unimplemented

_ABSENT = """a_sync adaptive_localsgd amp asp auto auto_search dgc elastic fp16_allreduce gradient_merge
    heter_ccl_mode lamb lars localsgd pipeline qat recompute semi_auto sharding tensor_parallel""".split()  # noqa: SIM905
_ABSENT_DEGREES = ("mp_degree", "pp_degree", "sharding_degree", "sep_degree")
_DEFAULTS = {
    "find_unused_parameters": False,
    "fuse_grad_size_in_MB": 32,
    "last_comm_group_size_MB": 1.0,
    "sync_batch_norm": False,
    # Hints.
    "fuse_all_reduce_ops": True,
    "fuse_grad_size_in_num": 8,
    "nccl_comm_num": 1,
    "sync_nccl_allreduce": True,
    "use_hierarchical_allreduce": False,
    "without_graph_optimization": True,
    "cudnn_exhaustive_search": False,
    "cudnn_batchnorm_spatial_persistent": False,
    "conv_workspace_size_limit": 512,
}


class DistributedStrategy:
    """Settings for data parallelism. Turning on any other strategy is an error that names it."""

    find_unused_parameters: bool
    fuse_grad_size_in_MB: float
    last_comm_group_size_MB: float
    sync_batch_norm: bool
    hybrid_configs: dict[str, Any]

    def __init__(self) -> None:
        vars(self).update(_DEFAULTS, **dict.fromkeys(_ABSENT, False))
        vars(self)["hybrid_configs"] = {"dp_degree": -1, **dict.fromkeys(_ABSENT_DEGREES, 1)}

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "hybrid_configs":
            value = {**self.hybrid_configs, **value}
            require_data_parallel(value)
        elif name not in vars(self) or (name in _ABSENT and value):
            raise Unimplemented(f"`{name}` is not supported; only data parallelism is", "DistributedStrategy")
        vars(self)[name] = value


def require_data_parallel(hybrid_configs: dict[str, Any]) -> None:
    for name, degree in hybrid_configs.items():
        if name.endswith("_degree") and name != "dp_degree" and degree not in (1, -1):
            raise Unimplemented(f"`{name}` is {degree}, but only data parallelism is supported", "fleet")
