"""The settings of `fleet`."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from typing import Any

from paddle.distributed.topology import CommunicateTopology
from paddlewheel.support.errors import InvalidArgument, Unimplemented


def _off(names: str) -> dict[str, bool]:
    return dict.fromkeys(names.split(), False)


_ABSENT = _off("""a_sync adaptive_localsgd amp asp auto auto_search dgc elastic fp16_allreduce gradient_merge
    heter_ccl_mode lamb lars localsgd pipeline qat recompute semi_auto sharding tensor_parallel""")
"""Switches for static programs and parameter servers."""
_DEFAULTS = {
    "find_unused_parameters": False,
    "fuse_grad_size_in_MB": 32,
    "last_comm_group_size_MB": 1.0,
    "sync_batch_norm": False,
    "hybrid_parallel_order": ["dp", "pp", "sharding", "sep", "cp", "mp"],
    # Hints.
    "fuse_all_reduce_ops": True,
    "fuse_grad_size_in_num": 8,
    "nccl_comm_num": 1,
    "sync_nccl_allreduce": True,
    "sync_param_name": ["embedding", "layer_norm", ".b_"],
    "use_hierarchical_allreduce": False,
    "without_graph_optimization": True,
    "cudnn_exhaustive_search": False,
    "cudnn_batchnorm_spatial_persistent": False,
    "conv_workspace_size_limit": 512,
}
_AXES = {"dp": "data", "pp": "pipe", "sharding": "sharding", "sep": "sep", "cp": "context", "mp": "model"}
_ABSENT_DEGREES = ("sep_degree", "cp_degree", "cp_sharding_degree", "ep_degree", "moe_sharding_degree")
_SECTIONS: dict[str, dict[str, Any]] = {
    "hybrid_configs": {
        "dp_degree": -1,
        **dict.fromkeys(("mp_degree", "pp_degree", "sharding_degree", *_ABSENT_DEGREES), 1),
        "mp_configs": {
            "need_broadcast_data": True,
            "sync_param": True,
            "sync_mode": "broadcast",
            **_off("""sync_grad sync_moment mp_async_allreduce mp_skip_c_identity recompute_allgather
                mp_fused_linear_param_grad_add sp_async_reduce_scatter"""),
        },
        "pp_configs": {
            "sync_mode": "broadcast",
            "use_batch_p2p_comm": True,
            **_off("""delay_scale_loss dp_comm_overlap sharding_comm_overlap enable_timer profiling
                release_gradients overlap_p2p_comm clear_every_step_cache best_unbalanced_scheduler
                enable_offload_queue enable_dynamic_shape use_dualpipev forward_backward_overlap_scheduler
                sync_param sync_moment"""),
        },
        "sharding_configs": {
            "accumulate_steps": 1,
            "comm_buffer_size_MB": 256,
            "fuse_optimizer": True,
            "offload_opt_buffer_size": -1,
            "use_reduce_avg": True,
            **_off("""split_param tensor_fusion comm_overlap release_gradients free_grads_in_comm
                enable_fuse_optimizer_states"""),
        },
        **_off("enable_optimizer_timer split_norm_comm"),
    },
    "pipeline_configs": {
        "micro_batch_size": 1,
        "accumulate_steps": 1,
        "schedule_mode": "1F1B",
        "p2p_cache_shape": True,
        "enable_partial_send_recv": True,
    },
    "tensor_parallel_configs": {"tensor_parallel_degree": 1, "tensor_init_seed": -1},
}


class Section(dict[str, Any]):
    """Settings with fixed names, which are both keys and attributes. A mapping updates an inner section."""

    def __init__(self, defaults: Mapping[str, Any] | None = None) -> None:
        items = (defaults or {}).items()
        super().__init__({name: Section(x) if isinstance(x, dict) else x for name, x in items})

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no setting {name!r}")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self:
            raise Unimplemented(f"`{name}` is not supported", "DistributedStrategy")
        if isinstance(self[name], Section):
            self[name].adopt(value)
        else:
            self[name] = value

    def adopt(self, settings: Mapping[str, Any]) -> None:
        for name, value in settings.items():
            setattr(self, name, value)


class DistributedStrategy:
    """Settings for data, tensor, pipeline and sharded parallelism. Turning on any other is an error."""

    find_unused_parameters: bool
    fuse_grad_size_in_MB: float
    last_comm_group_size_MB: float
    sync_batch_norm: bool
    hybrid_parallel_order: list[str]
    hybrid_configs: Section
    pipeline_configs: Section
    tensor_parallel_configs: Section

    def __init__(self) -> None:
        vars(self).update(copy.deepcopy(_DEFAULTS), **_ABSENT, **Section(_SECTIONS))

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self) or (name in _ABSENT and value):
            raise Unimplemented(f"`{name}` is not supported; see `hybrid_configs`", "DistributedStrategy")
        if name not in _SECTIONS:
            vars(self)[name] = value
            return
        settings = dict(value)
        if name == "hybrid_configs":
            _refuse_absent(settings)
            self.hybrid_parallel_order = list(settings.pop("order", self.hybrid_parallel_order))
        getattr(self, name).adopt(settings)

    def __repr__(self) -> str:
        return f"DistributedStrategy({ {name: getattr(self, name) for name in _SECTIONS} })"


def _refuse_absent(hybrid_configs: Mapping[str, Any]) -> None:
    for name in _ABSENT_DEGREES:
        if (degree := hybrid_configs.get(name, 1)) > 1:
            raise Unimplemented(
                f"`{name}` is {degree}, but there is no segment, context or expert parallelism", "fleet"
            )


def topology_for(strategy: DistributedStrategy, rank_count: int) -> CommunicateTopology:
    """The grid that `strategy` asks for. Data parallelism takes the ranks that are left, unless it is set."""
    configs = strategy.hybrid_configs
    _refuse_absent(configs)
    order = [name for name in strategy.hybrid_parallel_order if name in _AXES]
    degrees = {name: max(configs[f"{name}_degree"], 1) for name in dict.fromkeys([*order, *_AXES])}
    per_copy = math.prod(degrees.values()) // degrees["dp"]
    if configs.dp_degree < 1 or per_copy == degrees["dp"] == 1:
        degrees["dp"] = max(rank_count // per_copy, 1)
    if degrees["dp"] * per_copy != rank_count:
        asked = ", ".join(f"{name}_degree={degree}" for name, degree in degrees.items() if degree > 1)
        raise InvalidArgument(f"the product of {asked} must be the number of ranks, {rank_count}", "fleet")
    return CommunicateTopology([_AXES[name] for name in degrees], list(degrees.values()))
