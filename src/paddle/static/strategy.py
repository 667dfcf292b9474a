"""The tuning options of Paddle's graph compiler."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from paddlewheel.support.errors import Unimplemented

__all__ = ["BuildStrategy"]


@dataclass(slots=True)
class BuildStrategy:
    """Hints only: every program is fused and has its memory planned. Any other option is refused."""

    class ReduceStrategy(enum.Enum):
        Reduce = enum.auto()
        AllReduce = enum.auto()

    build_cinn_pass: bool = False
    cache_runtime_context: bool = False
    enable_addto: bool = False
    enable_auto_fusion: bool = False
    enable_inplace: bool = True
    fuse_adamw: bool = False
    fuse_all_optimizer_ops: bool = False
    fuse_all_reduce_ops: bool = False
    fuse_bn_act_ops: bool = False
    fuse_bn_add_act_ops: bool = False
    fuse_broadcast_ops: bool = False
    fuse_dot_product_attention: bool = False
    fuse_elewise_add_act_ops: bool = False
    fuse_gemm_epilogue: bool = False
    fuse_relu_depthwise_conv: bool = False
    fuse_resunit: bool = False
    fused_attention: bool = False
    fused_feedforward: bool = False
    memory_optimize: bool | None = None
    reduce_strategy: ReduceStrategy = ReduceStrategy.AllReduce
    sequential_run: bool = False
    sync_batch_norm: bool = False
    """With one device, a batch norm has seen the whole batch."""

    @property
    def debug_graphviz_path(self) -> str:
        return ""

    @debug_graphviz_path.setter
    def debug_graphviz_path(self, path: str) -> None:
        if path:
            raise Unimplemented("set PADDLEWHEEL_PRINT_IR=1 to see the graph", "debug_graphviz_path")
