"""The rows of `aliases.py` for collectives and `fleet`."""

from __future__ import annotations

from paddlewheel.support.aliases import Alias, ExtraNames, SameModule, VirtualModule

_DATA_GENERATORS = "MultiSlotDataGenerator MultiSlotStringDataGenerator"
_FLEET, _SHARDING = "paddle.distributed.fleet", "paddle.distributed.sharding"
_META, _REFUSALS = f"{_FLEET}.meta_parallel", "paddle._compat.fleet_refusals"
_OPTIMIZERS = {
    "paddle.distributed.clipping": "HybridParallelClipGrad",
    f"{_FLEET}.hybrid_optimizer": "HybridParallelOptimizer",
    f"{_SHARDING}.optimizers": "DygraphShardingOptimizer DygraphShardingOptimizerV2",
}

FLEET_ALIASES: dict[str, Alias] = {
    _FLEET: ExtraNames(
        {
            _REFUSALS: f"{_DATA_GENERATORS} UserDefinedRoleMaker UtilBase",
            f"{_FLEET}.collective": """Role nranks=worker_num rank=worker_index rank_in_node=local_rank
                world_size=worker_num""",
        }
    ),
    f"{_FLEET}.base": VirtualModule({}),
    f"{_FLEET}.base.private_helper_function": VirtualModule({_REFUSALS: "wait_server_ready"}),
    f"{_FLEET}.base.role_maker": VirtualModule(
        {
            _REFUSALS: "UserDefinedRoleMaker",
            f"{_FLEET}.collective": "PaddleCloudRoleMaker Role",
        }
    ),
    f"{_FLEET}.data_generator": VirtualModule({_REFUSALS: _DATA_GENERATORS}),
    f"{_FLEET}.dataset": VirtualModule({_REFUSALS: "TreeIndex"}),
    f"{_FLEET}.utils": ExtraNames({_REFUSALS: "DistributedInfer HDFSClient LocalFS"}),
    f"{_FLEET}.utils.fs": VirtualModule({_REFUSALS: "HDFSClient LocalFS"}),
    "paddle.distributed.ps": VirtualModule({}),
    "paddle.distributed.ps.coordinator": VirtualModule({_REFUSALS: "FLClient"}),
    "paddle.distributed.collective": VirtualModule(
        {
            "paddle.distributed.communication": "*",
            "paddle.distributed.communication.group": "Group _get_global_group=get_group",
            "paddle.distributed.fleet.layers.mpu.mp_ops": """_c_concat _c_identity _c_lookup_table
                _c_softmax_with_cross_entropy _c_split _mp_allreduce""",
        }
    ),
    "paddle.distributed.communication.group": ExtraNames(
        {"paddle.distributed.communication": "_get_global_group=get_group barrier wait"}
    ),
    "paddle.distributed.communication.reduce": VirtualModule(
        {
            "paddle.distributed.communication": "ReduceOp reduce",
            "paddle.distributed.communication.collectives": "_get_reduce_op",
        }
    ),
    "paddle.distributed.stream": SameModule("paddle.distributed.communication.stream"),
    f"{_FLEET}.base.distributed_strategy": VirtualModule({_FLEET: "DistributedStrategy"}),
    f"{_FLEET}.base.topology": SameModule("paddle.distributed.topology"),
    "paddle.distributed.topology": ExtraNames({_REFUSALS: "EPHybridCommunicateGroup"}),
    f"{_FLEET}.meta_optimizers": VirtualModule(_OPTIMIZERS),
    f"{_FLEET}.meta_optimizers.dygraph_optimizer": VirtualModule(_OPTIMIZERS),
    f"{_FLEET}.meta_optimizers.dygraph_optimizer.dygraph_sharding_optimizer": VirtualModule(_OPTIMIZERS),
    f"{_FLEET}.meta_optimizers.dygraph_optimizer.hybrid_parallel_optimizer": VirtualModule(_OPTIMIZERS),
    _META: ExtraNames(
        {
            _REFUSALS: "LayerSpec ScheduleChunk ScheduleNode build_spec_layer",
            _META: "PipelineParallelWithInterleave=PipelineParallel",
        }
    ),
    f"{_META}.parallel_layers": VirtualModule({_META: "*"}),
    f"{_META}.parallel_layers.mp_layers": SameModule(f"{_FLEET}.layers.mpu.mp_layers"),
    f"{_META}.parallel_layers.pp_layers": VirtualModule(
        {
            _META: "LayerDesc LocalSharedLayerDesc SharedLayerDesc",
            f"{_META}.pipeline_layer": "PipelineLayer PipelineLayerChunk",
        }
    ),
    f"{_META}.parallel_layers.random": SameModule(f"{_FLEET}.layers.mpu.random"),
    f"{_META}.sharding": VirtualModule({}),
    f"{_META}.sharding.group_sharded_optimizer_stage2": VirtualModule(
        {f"{_SHARDING}.optimizers": "GroupShardedOptimizerStage2"}
    ),
    f"{_META}.sharding.group_sharded_stage2": VirtualModule(
        {f"{_SHARDING}.group_sharded": "GroupShardedStage2"}
    ),
    f"{_META}.sharding.group_sharded_stage3": VirtualModule(
        {f"{_SHARDING}.group_sharded": "GroupShardedStage3"}
    ),
    f"{_META}.sharding.group_sharded_utils": VirtualModule({_FLEET: "GroupShardedScaler=distributed_scaler"}),
    f"{_META}.zero_bubble_utils": VirtualModule({_REFUSALS: "EventStore WeightGradStore"}),
    f"{_FLEET}.model": VirtualModule({_FLEET: "distributed_model", _META: "PipelineParallel"}),
    f"{_FLEET}.utils.log_util": VirtualModule({f"{_FLEET}.utils.timer_helper": "logger"}),
    f"{_FLEET}.utils.timer_helper": ExtraNames({f"{_FLEET}.utils.timer_helper": "_GPUEventTimer=_Timer"}),
    "paddle.distributed.parallel": ExtraNames(
        {
            "paddle.distributed": "parallel_helper",
            "paddle.distributed.data_parallel": "DataParallel sync_params_buffers",
        }
    ),
    "paddle.distributed.parallel_helper": VirtualModule(
        {"paddle.distributed": "_is_parallel_ctx_initialized=is_initialized"}
    ),
    "paddle.incubate.distributed": VirtualModule({}),
    "paddle.incubate.distributed.fleet": VirtualModule({}),
    "paddle.incubate.distributed.fleet.fleet_util": VirtualModule({_REFUSALS: "FleetUtil"}),
}
