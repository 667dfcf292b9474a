"""Names for automatic parallelism, RPC and parameter servers. Each refuses when it is used."""

from __future__ import annotations

import enum

from paddle._compat.refusing import NO_SERVERS, refusal, refusing_class

_NOT_AUTOMATIC = (
    "tensors are not distributed automatically; use the parallel layers and optimizers of `fleet`"
)
_NO_RPC = "ranks do not call each other's functions; exchange tensors or objects with `send` and `recv`"
_NO_RESTARTS = "free a group with `destroy_process_group`, and make another with `new_group`"

SplitPoint = enum.Enum("SplitPoint", ["BEGINNING", "END"], start=0)
"""A setting of `parallelize`."""

ColWiseParallel = refusing_class("ColWiseParallel", _NOT_AUTOMATIC)
ContextParallel = refusing_class("ContextParallel", _NOT_AUTOMATIC)
ConvParallel = refusing_class("ConvParallel", _NOT_AUTOMATIC)
DistAttr = refusing_class("DistAttr", _NOT_AUTOMATIC)
DistModel = refusing_class("DistModel", _NOT_AUTOMATIC)
LocalLayer = refusing_class("LocalLayer", _NOT_AUTOMATIC)
PrepareContextParallel = refusing_class("PrepareContextParallel", _NOT_AUTOMATIC)
PrepareLayerInput = refusing_class("PrepareLayerInput", _NOT_AUTOMATIC)
PrepareLayerOutput = refusing_class("PrepareLayerOutput", _NOT_AUTOMATIC)
RowWiseParallel = refusing_class("RowWiseParallel", _NOT_AUTOMATIC)
SequenceParallelBegin = refusing_class("SequenceParallelBegin", _NOT_AUTOMATIC)
SequenceParallelDisable = refusing_class("SequenceParallelDisable", _NOT_AUTOMATIC)
SequenceParallelEnable = refusing_class("SequenceParallelEnable", _NOT_AUTOMATIC)
SequenceParallelEnd = refusing_class("SequenceParallelEnd", _NOT_AUTOMATIC)
ShardingStage1 = refusing_class("ShardingStage1", _NOT_AUTOMATIC)
ShardingStage2 = refusing_class("ShardingStage2", _NOT_AUTOMATIC)
ShardingStage3 = refusing_class("ShardingStage3", _NOT_AUTOMATIC)
Strategy = refusing_class("Strategy", _NOT_AUTOMATIC)
_load_state_dict = refusal("_load_state_dict", _NOT_AUTOMATIC)
_patch_grads_for_step = refusal("_patch_grads_for_step", _NOT_AUTOMATIC)
dtensor_from_fn = refusal("dtensor_from_fn", _NOT_AUTOMATIC)
dtensor_from_local = refusal("dtensor_from_local", _NOT_AUTOMATIC)
fully_shard = refusal("fully_shard", _NOT_AUTOMATIC)
get_rank_to_read_files = refusal("get_rank_to_read_files", _NOT_AUTOMATIC)
enable_auto_dp = refusal("enable_auto_dp", _NOT_AUTOMATIC)
local_map = refusal("local_map", _NOT_AUTOMATIC)
new_pass = refusal("new_pass", _NOT_AUTOMATIC)
parallelize = refusal("parallelize", _NOT_AUTOMATIC)
parallelize_model = refusal("parallelize_model", _NOT_AUTOMATIC)
parallelize_optimizer = refusal("parallelize_optimizer", _NOT_AUTOMATIC)
recompute = refusal("recompute", _NOT_AUTOMATIC)
reshard = refusal("reshard", _NOT_AUTOMATIC)
shard_dataloader = refusal("shard_dataloader", _NOT_AUTOMATIC)
shard_layer = refusal("shard_layer", _NOT_AUTOMATIC)
shard_op = refusal("shard_op", _NOT_AUTOMATIC)
shard_optimizer = refusal("shard_optimizer", _NOT_AUTOMATIC)
shard_scaler = refusal("shard_scaler", _NOT_AUTOMATIC)
shard_seq_load_balance = refusal("shard_seq_load_balance", _NOT_AUTOMATIC)
shard_tensor = refusal("shard_tensor", _NOT_AUTOMATIC)
split = refusal("split", _NOT_AUTOMATIC)
to_distributed = refusal("to_distributed", _NOT_AUTOMATIC)
to_static = refusal("to_static", _NOT_AUTOMATIC)
unshard_dtensor = refusal("unshard_dtensor", _NOT_AUTOMATIC)
PassContext = refusing_class("PassContext", _NOT_AUTOMATIC)
PassManager = refusing_class("PassManager", _NOT_AUTOMATIC)

get_all_worker_infos = refusal("get_all_worker_infos", _NO_RPC)
get_current_worker_info = refusal("get_current_worker_info", _NO_RPC)
get_worker_info = refusal("get_worker_info", _NO_RPC)
init_rpc = refusal("init_rpc", _NO_RPC)
rpc_async = refusal("rpc_async", _NO_RPC)
rpc_sync = refusal("rpc_sync", _NO_RPC)
shutdown = refusal("shutdown", _NO_RPC)

CountFilterEntry = refusing_class("CountFilterEntry", NO_SERVERS)
InMemoryDataset = refusing_class("InMemoryDataset", NO_SERVERS)
ProbabilityEntry = refusing_class("ProbabilityEntry", NO_SERVERS)
QueueDataset = refusing_class("QueueDataset", NO_SERVERS)
ShowClickEntry = refusing_class("ShowClickEntry", NO_SERVERS)
gloo_barrier = refusal("gloo_barrier", NO_SERVERS)
gloo_init_parallel_env = refusal("gloo_init_parallel_env", NO_SERVERS)
gloo_release = refusal("gloo_release", NO_SERVERS)
load_persistables = refusal("load_persistables", NO_SERVERS)
save_persistables = refusal("save_persistables", NO_SERVERS)

restart_process_group = refusal("restart_process_group", _NO_RESTARTS)
shutdown_process_group = refusal("shutdown_process_group", _NO_RESTARTS)
create_nccl_config = refusal("create_nccl_config", "NCCL is tuned through its environment variables")
_coalescing_manager = refusal("_coalescing_manager", "call `isend` and `irecv` without it")
