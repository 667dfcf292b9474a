"""The rows of `aliases.py` for sharded checkpoints and automatic parallelism."""

from __future__ import annotations

from paddlewheel.support.aliases import Alias, ExtraNames, SameModule, VirtualModule

_REFUSALS = "paddle._compat.auto_parallel_refusals"
_AUTO = "paddle.distributed.auto_parallel"
_CHECKPOINT = "paddle.distributed.checkpoint"
_FLEX = "paddle.distributed.flex_checkpoint"

_LOADING = VirtualModule(
    {
        f"{_CHECKPOINT}.loading": "load_merged_state_dict load_state_dict",
        _REFUSALS: "_load_state_dict get_rank_to_read_files",
    }
)
_SAVING = VirtualModule(
    {
        f"{_CHECKPOINT}.metadata": "dedup_key_in_dict",
        f"{_CHECKPOINT}.saving": "clear_async_save_task_queue save_state_dict",
    }
)
_UTILS = VirtualModule(
    {f"{_CHECKPOINT}.metadata": "merge_state_dict_metadata", f"{_CHECKPOINT}.nesting": "flatten_state_dict"}
)

AUTO_PARALLEL_ALIASES: dict[str, Alias] = {
    "paddle.distributed": ExtraNames(
        {
            _REFUSALS: """ColWiseParallel ContextParallel ConvParallel CountFilterEntry DistAttr DistModel
                InMemoryDataset LocalLayer PrepareContextParallel PrepareLayerInput PrepareLayerOutput
                ProbabilityEntry QueueDataset RowWiseParallel SequenceParallelBegin SequenceParallelDisable
                SequenceParallelEnable SequenceParallelEnd ShardingStage1 ShardingStage2 ShardingStage3
                ShowClickEntry SplitPoint Strategy create_nccl_config dtensor_from_fn enable_auto_dp
                gloo_barrier gloo_init_parallel_env gloo_release local_map parallelize reshard
                restart_process_group shard_dataloader shard_layer shard_op shard_optimizer shard_scaler
                shard_tensor shutdown_process_group split to_distributed to_static unshard_dtensor"""
        }
    ),
    f"{_AUTO}._utils": VirtualModule({_REFUSALS: "_patch_grads_for_step"}),
    f"{_AUTO}.api": VirtualModule({_REFUSALS: "dtensor_from_local reshard shard_tensor unshard_dtensor"}),
    f"{_AUTO}.interface": VirtualModule({_REFUSALS: "recompute shard_op shard_tensor"}),
    f"{_AUTO}.intermediate": VirtualModule({}),
    f"{_AUTO}.intermediate.parallelize": VirtualModule(
        {_REFUSALS: "parallelize parallelize_model parallelize_optimizer"}
    ),
    f"{_AUTO}.local_layer": VirtualModule({_REFUSALS: "LocalLayer"}),
    f"{_AUTO}.ring_attention": VirtualModule({_REFUSALS: "shard_seq_load_balance"}),
    f"{_CHECKPOINT}.load_state_dict": _LOADING,
    f"{_CHECKPOINT}.save_state_dict": _SAVING,
    f"{_CHECKPOINT}.utils": _UTILS,
    "paddle.distributed.communication.batch_isend_irecv": VirtualModule({_REFUSALS: "_coalescing_manager"}),
    "paddle.distributed.fleet.auto": VirtualModule(
        {
            _AUTO: "ProcessMesh create_mesh get_mesh set_mesh",
            _REFUSALS: "Strategy recompute shard_op shard_tensor",
        }
    ),
    "paddle.distributed.fleet.recompute": SameModule("paddle._compat.recompute"),
    _FLEX: VirtualModule({}),
    f"{_FLEX}.dcp": VirtualModule({}),
    f"{_FLEX}.dcp.full_param": VirtualModule({f"{_CHECKPOINT}.gathering": "full_param"}),
    f"{_FLEX}.dcp.load_state_dict": _LOADING,
    f"{_FLEX}.dcp.metadata": SameModule(f"{_CHECKPOINT}.metadata"),
    f"{_FLEX}.dcp.save_state_dict": _SAVING,
    f"{_FLEX}.dcp.sharded_weight": SameModule(f"{_CHECKPOINT}.sharded_weight"),
    f"{_FLEX}.dcp.utils": _UTILS,
    "paddle.distributed.fsdp": VirtualModule({}),
    "paddle.distributed.fsdp.fully_shard": VirtualModule({_REFUSALS: "fully_shard"}),
    "paddle.distributed.io": VirtualModule({_REFUSALS: "load_persistables save_persistables"}),
    "paddle.distributed.passes": VirtualModule({_REFUSALS: "PassContext PassManager new_pass"}),
    "paddle.distributed.rpc": VirtualModule(
        {
            _REFUSALS: """get_all_worker_infos get_current_worker_info get_worker_info init_rpc rpc_async
                rpc_sync shutdown"""
        }
    ),
}
