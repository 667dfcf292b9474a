"""Helpers of training toolkits."""

from paddle.distributed.fleet.utils import (
    hybrid_parallel_util,
    mix_precision_utils,
    sequence_parallel_utils,
    timer_helper,
)
from paddle.distributed.fleet.utils.recomputation import recompute
