"""Names of `fleet` that toolkits import for work that paddlewheel does not do. Each refuses on use."""

from __future__ import annotations

from paddle._compat.refusing import NO_SERVERS, refusal, refusing_class

FLClient = refusing_class("FLClient", NO_SERVERS)
FleetUtil = refusing_class("FleetUtil", NO_SERVERS)
HDFSClient = refusing_class("HDFSClient", NO_SERVERS)
LocalFS = refusing_class("LocalFS", NO_SERVERS)
MultiSlotDataGenerator = refusing_class("MultiSlotDataGenerator", NO_SERVERS)
MultiSlotStringDataGenerator = refusing_class("MultiSlotStringDataGenerator", NO_SERVERS)
DistributedInfer = refusing_class("DistributedInfer", NO_SERVERS)
UserDefinedRoleMaker = refusing_class("UserDefinedRoleMaker", NO_SERVERS)
UtilBase = refusing_class("UtilBase", NO_SERVERS)
TreeIndex = refusing_class("TreeIndex", NO_SERVERS)
wait_server_ready = refusal("wait_server_ready", NO_SERVERS)


_NO_SPECS = "it belongs to PaddleFleet's models; describe layers with LayerDesc"
_NO_SCHEDULES = "it belongs to schedules that overlap GPU work; use the 1F1B schedule"
_NO_EXPERTS = "there is no expert or context parallelism"

LayerSpec = refusing_class("LayerSpec", _NO_SPECS)
build_spec_layer = refusal("build_spec_layer", _NO_SPECS)
EventStore = refusing_class("EventStore", _NO_SCHEDULES)
ScheduleChunk = refusing_class("ScheduleChunk", _NO_SCHEDULES)
ScheduleNode = refusing_class("ScheduleNode", _NO_SCHEDULES)
WeightGradStore = refusing_class("WeightGradStore", _NO_SCHEDULES)
EPHybridCommunicateGroup = refusing_class("EPHybridCommunicateGroup", _NO_EXPERTS)
