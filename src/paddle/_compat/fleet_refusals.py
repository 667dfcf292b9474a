"""Names of `fleet` that toolkits import for work that paddlewheel does not do. Each refuses when it is used."""

from __future__ import annotations

from paddle._compat.refusing import refusal, refusing_class

_NO_SERVERS = "it is part of training with parameter servers; use paddle.io.DataLoader and DataParallel"

FLClient = refusing_class("FLClient", _NO_SERVERS)
FleetUtil = refusing_class("FleetUtil", _NO_SERVERS)
HDFSClient = refusing_class("HDFSClient", _NO_SERVERS)
LocalFS = refusing_class("LocalFS", _NO_SERVERS)
MultiSlotDataGenerator = refusing_class("MultiSlotDataGenerator", _NO_SERVERS)
MultiSlotStringDataGenerator = refusing_class("MultiSlotStringDataGenerator", _NO_SERVERS)
PaddleCloudRoleMaker = refusing_class("PaddleCloudRoleMaker", _NO_SERVERS)
TreeIndex = refusing_class("TreeIndex", _NO_SERVERS)
wait_server_ready = refusal("wait_server_ready", _NO_SERVERS)

_NO_TENSOR_PARALLELISM = "x"
ColumnParallelLinear = refusing_class("ColumnParallelLinear", _NO_TENSOR_PARALLELISM)
RowParallelLinear = refusing_class("RowParallelLinear", _NO_TENSOR_PARALLELISM)
