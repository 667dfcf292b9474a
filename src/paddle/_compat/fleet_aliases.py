"""The rows of `aliases.py` for collectives and `fleet`."""

from __future__ import annotations

from paddlewheel.support.aliases import Alias, ExtraNames, VirtualModule

_DATA_GENERATORS = "MultiSlotDataGenerator MultiSlotStringDataGenerator"

FLEET_ALIASES: dict[str, Alias] = {
    "paddle.distributed.fleet": ExtraNames(
        {"paddle._compat.fleet_refusals": _DATA_GENERATORS, "paddle.distributed.fleet.collective": "Role"}
    ),
    "paddle.distributed.fleet.base": VirtualModule({}),
    "paddle.distributed.fleet.base.private_helper_function": VirtualModule(
        {"paddle._compat.fleet_refusals": "wait_server_ready"}
    ),
    "paddle.distributed.fleet.base.role_maker": VirtualModule(
        {
            "paddle._compat.fleet_refusals": "PaddleCloudRoleMaker",
            "paddle.distributed.fleet.collective": "Role",
        }
    ),
    "paddle.distributed.fleet.data_generator": VirtualModule(
        {"paddle._compat.fleet_refusals": _DATA_GENERATORS}
    ),
    "paddle.distributed.fleet.dataset": VirtualModule({"paddle._compat.fleet_refusals": "TreeIndex"}),
    "paddle.distributed.fleet.utils.fs": VirtualModule(
        {"paddle._compat.fleet_refusals": "HDFSClient LocalFS"}
    ),
    "paddle.distributed.ps": VirtualModule({}),
    "paddle.distributed.ps.coordinator": VirtualModule({"paddle._compat.fleet_refusals": "FLClient"}),
    "paddle.distributed.fleet.meta_parallel": VirtualModule(
        {"paddle._compat.fleet_refusals": "ColumnParallelLinear RowParallelLinear"}
    ),
    "paddle.distributed.parallel": ExtraNames({"paddle.distributed": "parallel_helper"}),
    "paddle.distributed.parallel_helper": VirtualModule(
        {"paddle.distributed": "_is_parallel_ctx_initialized=is_initialized"}
    ),
    "paddle.incubate.distributed": VirtualModule({}),
    "paddle.incubate.distributed.fleet": VirtualModule({}),
    "paddle.incubate.distributed.fleet.fleet_util": VirtualModule(
        {"paddle._compat.fleet_refusals": "FleetUtil"}
    ),
}
